package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/dejapanic/dejapanic/store"
)

type exportCommand struct {
	databaseFlag
	File string `arg:"" optional:"" default:"-" help:"Where to write, gzipped if it ends in .gz. Standard output by default."`
}

func (*exportCommand) Help() string {
	return `The export is of one moment, and the server can stay up. It holds private
projects and webhook secrets, so guard it like the database.

Examples:

    dejapanic export backup.jsonl.gz
    dejapanic export --db dejapanic.db | dejapanic restore --db postgres://db.example.com/crashes`
}

func (c *exportCommand) Run() error {
	if c.File == "-" {
		return c.write(os.Stdout)
	}
	if same, err := os.Stat(c.File); err == nil {
		if db, err := os.Stat(c.DB); err == nil && os.SameFile(same, db) {
			return errors.New("that file is the database itself: name another to export to")
		}
	}
	// An export that fails must not replace last night's good one.
	partial, err := os.CreateTemp(filepath.Dir(c.File), filepath.Base(c.File)+".partial-")
	if err != nil {
		return fmt.Errorf("cannot write %s (%w): name a file in a folder that you may write", c.File, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(c.write(partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), c.File)
}

func (c *exportCommand) write(w io.Writer) error {
	ctx := context.Background()
	if err := c.checkExists(); err != nil {
		return err
	}
	db, err := store.OpenToExport(c.DB)
	if err != nil {
		return err
	}
	defer db.Close()
	buffered := bufio.NewWriter(w)
	if !strings.HasSuffix(c.File, ".gz") {
		return errors.Join(db.Export(ctx, buffered), buffered.Flush())
	}
	zipped := gzip.NewWriter(buffered)
	return errors.Join(db.Export(ctx, zipped), zipped.Close(), buffered.Flush())
}
