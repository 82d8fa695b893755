package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mattn/go-isatty"
	"github.com/schollz/progressbar/v3"

	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
)

type regroupCommand struct {
	projectsFlags
	DryRun bool `help:"Say what would change, by regrouping a temporary copy of the database."`
}

func (*regroupCommand) Help() string {
	return `Run it after an upgrade that changes the signature scheme, or after changing a
project's modules or helpers. Ids, links, statuses, merges and splits are kept.
The server can stay up.

Examples:

    dejapanic regroup --dry-run
    dejapanic regroup --db dejapanic.db --project acme/shelf`
}

func (c *regroupCommand) Run() error {
	if !c.DryRun {
		return c.eachProject(store.Open, c.regroup)
	}
	dir, err := os.MkdirTemp("", "dejapanic-regroup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return c.eachProject(func(ctx context.Context, source string) (*store.DB, error) {
		return store.OpenCopy(ctx, source, filepath.Join(dir, "copy.db"))
	}, c.regroup)
}

func (c *regroupCommand) regroup(ctx context.Context, db *store.DB, p *store.Project) error {
	total, err := db.CountReports(ctx, p.ID)
	if err != nil {
		return err
	}
	bar := progressbar.NewOptions64(max(total, 1),
		progressbar.OptionSetDescription(p.Name), progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(isatty.IsTerminal(os.Stderr.Fd())))
	result, err := maintain.New(db, nil).Regroup(ctx, p, func(reports int) {
		_ = bar.Add(reports) // posts meanwhile may overfill it
	})
	_ = bar.Finish()
	if err != nil {
		return err
	}
	for _, move := range result.Moves {
		printLine(os.Stdout, "%s", move)
	}
	fmt.Printf("%s: read %s again; %d got another signature; %s moved", p.Name,
		phrase.Count(result.Crashes, "crash"), result.Resigned, phrase.Count(len(result.Moves), "signature"))
	if result.Unread > 0 {
		fmt.Printf("; %s without text stayed as before", phrase.Count(result.Unread, "crash"))
	}
	if c.DryRun {
		fmt.Print(" (dry run: nothing was changed)")
	}
	fmt.Println()
	return nil
}
