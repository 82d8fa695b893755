package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/dejapanic/dejapanic/store"
)

// databaseFlag is shared by the commands that open the database themselves.
type databaseFlag struct {
	DB string `name:"db" env:"DEJAPANIC_DB" default:"dejapanic.db" help:"A SQLite file, or a postgres:// URL."`
}

// isFile is false for a connection string too, which the store refuses without repeating its password.
func (f databaseFlag) isFile() bool {
	return !strings.Contains(f.DB, "://") && !strings.Contains(f.DB, "=")
}

// checkFolder says plainly what SQLite would call error 14.
func (f databaseFlag) checkFolder() error {
	if f.isFile() && (isFolder(f.DB) || !isFolder(filepath.Dir(f.DB))) {
		return fmt.Errorf("there can be no database at %s: give --db a file in a folder that exists", f.DB)
	}
	return nil
}

// checkExists keeps a mistyped path from becoming a new, empty database.
func (f databaseFlag) checkExists() error {
	if _, err := os.Stat(f.DB); err != nil && f.isFile() {
		return fmt.Errorf("%w: name the server's database with --db", err)
	}
	return nil
}

// projectsFlags choose the projects that a command works through.
type projectsFlags struct {
	databaseFlag
	Project string `placeholder:"OWNER/REPO" predictor:"project" help:"Only this project."`
}

// eachProject opens the database with open, and calls do on the chosen projects.
func (f projectsFlags) eachProject(open func(context.Context, string) (*store.DB, error), do func(context.Context, *store.DB, *store.Project) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	if err := f.checkExists(); err != nil {
		return err
	}
	db, err := open(ctx, f.DB)
	if err != nil {
		return err
	}
	defer db.Close()
	if f.Project != "" {
		p, err := db.Project(ctx, f.Project)
		if errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("the database has no project %s: check --project and --db", f.Project)
		}
		if err != nil {
			return err
		}
		return do(ctx, db, p)
	}
	projects, err := db.Projects(ctx)
	for _, p := range projects {
		if err := do(ctx, db, p); err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	return err
}
