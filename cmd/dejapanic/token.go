package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

type tokenCommand struct {
	Create tokenCreateCommand `cmd:"" help:"Make a token that can only submit to one project, or only read it."`
	List   tokenListCommand   `cmd:"" help:"List a project's tokens."`
	Revoke tokenRevokeCommand `cmd:"" help:"Revoke a token."`
}

func (*tokenCommand) Help() string {
	return `These are for a maintainer or the administrator, after dejapanic login or with --token. A project's settings page does the same.

Examples:

    dejapanic token create --project acme/shelf`
}

type tokenCreateCommand struct {
	serverFlags
	Name     string `default:"ci" help:"What it is for."`
	ReadOnly bool   `help:"Let it read the project, and not submit."`
}

func (*tokenCreateCommand) Help() string {
	return `The token is printed once. The server keeps only its hash. --json also gives the DSN for Sentry's SDK.

Examples:

    dejapanic token create --project acme/shelf --name nightly`
}

func (c *tokenCreateCommand) Run() error {
	server, project, err := c.connect()
	if err != nil {
		return err
	}
	var token wire.Token
	body := map[string]any{"name": c.Name}
	if c.ReadOnly { // an older server refuses the field
		body["read_only"] = true
	}
	request := client.Request{Method: http.MethodPost, Project: project, Path: "/tokens", JSON: body}
	if err := server.Call(context.Background(), request, &token); err != nil {
		return err
	}
	sayNotice(token.Notice)
	if c.JSON {
		return printJSON(token)
	}
	say("made token %d for %s; it is not shown again", token.ID, project)
	fmt.Println(ci.Line(token.Token))
	return nil
}

type tokenListCommand struct{ serverFlags }

func (*tokenListCommand) Help() string {
	return `Examples:

    dejapanic token list --project acme/shelf`
}

func (c *tokenListCommand) Run() error {
	server, project, err := c.connect()
	if err != nil {
		return err
	}
	request := client.Request{Project: project, Path: "/tokens", Query: url.Values{}}
	_, err = client.Each(context.Background(), server, request, 0, func(token wire.Token) error {
		if c.JSON {
			return printJSON(token)
		}
		_, err := fmt.Printf("%d\t%s\t%s\n", token.ID, token.CreatedAt.Format(time.DateOnly), ci.Line(token.Name))
		return err
	})
	return err
}

type tokenRevokeCommand struct {
	serverFlags
	ID int64 `arg:"" help:"The token's number, from token list."`
}

func (*tokenRevokeCommand) Help() string {
	return `Examples:

    dejapanic token revoke --project acme/shelf 3`
}

func (c *tokenRevokeCommand) Run() error {
	server, project, err := c.connect()
	if err != nil {
		return err
	}
	return server.Call(context.Background(), client.Request{Method: http.MethodDelete, Project: project, Path: fmt.Sprint("/tokens/", c.ID)}, nil)
}
