package main

import (
	"context"
	"fmt"

	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
)

type redactCommand struct{ projectsFlags }

func (*redactCommand) Help() string {
	return `Run it after an upgrade, since each release knows more kinds of secret. It cannot
be undone. Clusters stay as they are, and the server can stay up.

Examples:

    dejapanic redact --db dejapanic.db`
}

func (c *redactCommand) Run() error {
	return c.eachProject(store.Open, func(ctx context.Context, db *store.DB, p *store.Project) error {
		done, err := maintain.New(db, nil).Redact(ctx, p.ID)
		if err == nil {
			fmt.Printf("%s: took secrets out of %d of %s, and out of %s\n", p.Name, done.Changed, phrase.Count(done.Reports, "report"), phrase.Count(done.Others, "other text"))
		}
		return err
	})
}
