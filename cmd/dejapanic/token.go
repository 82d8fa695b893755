package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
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
	var notice string
	request := client.Request{Method: http.MethodPost, Project: project, Path: "/tokens", JSON: body, Notice: &notice}
	if err := server.Call(context.Background(), request, &token); err != nil {
		return err
	}
	sayNotice(notice)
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
	Which string `arg:"" name:"id" help:"The token's number, from token list, or its name if no other has that."`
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
	id, err := strconv.ParseInt(c.Which, 10, 64)
	if err != nil {
		if id, err = tokenNamed(server, project, c.Which); err != nil {
			return err
		}
	}
	if err := server.Call(context.Background(), client.Request{Method: http.MethodDelete, Project: project, Path: fmt.Sprint("/tokens/", id)}, nil); err != nil {
		return err
	}
	say("revoked token %d of %s", id, project)
	return nil
}

func tokenNamed(server *client.Client, project, name string) (id int64, err error) {
	var found []string
	request := client.Request{Project: project, Path: "/tokens", Query: url.Values{}}
	_, err = client.Each(context.Background(), server, request, 0, func(token wire.Token) error {
		if token.Name == name {
			id, found = token.ID, append(found, fmt.Sprintf("%d (made %s UTC)", token.ID, token.CreatedAt.UTC().Format(time.DateTime)))
		}
		return nil
	})
	switch {
	case err != nil:
		return 0, err
	case len(found) == 0:
		return 0, fmt.Errorf("%s has no token of that name: dejapanic token list has their numbers and names", project)
	case len(found) > 1:
		return 0, fmt.Errorf("%d tokens are named %s, so give the number of one: %s", len(found), name, strings.Join(found, ", "))
	}
	return id, nil
}
