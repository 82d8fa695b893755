package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/dejapanic/dejapanic/web"
)

// greet says where the server and its data are, and how to get a first crash in.
func (c *serveCommand) greet(ctx context.Context, s *web.Server, config web.Config) error {
	fmt.Println("dejapanic is listening on", config.ListenURL)
	fmt.Println(c.whereDataIs())
	address := cmp.Or(config.BaseURL, config.ListenURL)
	if config.AdminToken == "" {
		browser, browserErr := s.Auth.NewSignInCode(ctx)
		terminal, terminalErr := s.Auth.NewSignInCode(ctx)
		if err := cmp.Or(browserErr, terminalErr); err != nil {
			return err
		}
		fmt.Printf("\nOpen this link to sign in as the administrator. It works once.\n\n    %s\n\n", address+linkPath+browser)
		address += linkPath + terminal
	} else if len(config.AdminToken) < 16 {
		slog.Warn("the administrator's token is short enough to guess: use at least 16 random characters")
	}
	projects, err := s.Store.Projects(ctx)
	if err != nil || len(projects) > 0 {
		return err
	}
	if config.AdminToken != "" {
		fmt.Printf("\nSign in at %s/signin with the administrator's token.\n", address)
	}
	fmt.Printf("Then paste a crash there. Or send the first from another terminal, which creates its project:\n\n"+
		"    dejapanic login %q\n    dejapanic submit --project owner/repo crash.log\n\n", address)
	return nil
}

// whereDataIs never repeats a connection string, which may hold a password.
func (c *serveCommand) whereDataIs() string {
	if c.Demo {
		return "Its data is a sample, and is thrown away when it stops."
	}
	if !c.isFile() {
		return "Its data is in the PostgreSQL database that --db names."
	}
	path, _ := filepath.Abs(c.DB) // the file has just been opened
	return "Its data is in " + path
}
