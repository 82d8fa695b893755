package main

import (
	"context"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dejapanic/dejapanic/store"
)

type restoreCommand struct {
	databaseFlag
	File string `arg:"" optional:"" default:"-" help:"An export, plain or gzipped. Standard input by default."`
}

func (*restoreCommand) Help() string {
	return `The database must be empty, and may be of the other kind. Start the server afterwards.

Examples:

    dejapanic restore --db restored.db backup.jsonl.gz`
}

func (c *restoreCommand) Run() error {
	if isFolder(c.File) {
		return fmt.Errorf("%s is a folder: name the one export to load", c.File)
	}
	if err := c.checkFolder(); err != nil {
		return err
	}
	_, err := eachLog(c.File, func(_ string, export io.Reader) error {
		// PowerShell's ">" saves an export as UTF-16.
		return store.Restore(context.Background(), c.DB, transform.NewReader(export, unicode.BOMOverride(transform.Nop)))
	})
	return err
}
