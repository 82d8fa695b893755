package main

import (
	"bufio"
	"context"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dejapanic/dejapanic/store"
)

type restoreCommand struct {
	databaseFlag
	File *os.File `arg:"" optional:"" default:"-" help:"An export, plain or gzipped. Standard input by default."`
}

func (*restoreCommand) Help() string {
	return `The database must be empty, and may be of the other kind. Start the server afterwards.

Examples:

    dejapanic restore --db restored.db backup.jsonl.gz`
}

func (c *restoreCommand) Run() (err error) {
	defer c.File.Close()
	buffered := bufio.NewReader(c.File)
	var export io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		if export, err = gzip.NewReader(buffered); err != nil {
			return err
		}
	}
	// PowerShell's ">" saves an export as UTF-16.
	return store.Restore(context.Background(), c.DB, transform.NewReader(export, unicode.BOMOverride(transform.Nop)))
}
