package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/logins"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// loginPatience is short, since a person is waiting.
const loginPatience = 10 * time.Second

// linkPath comes between a server's address and a one-time code.
const linkPath = "/signin/link?code="

type loginCommand struct {
	Address string `arg:"" optional:"" name:"url" env:"DEJAPANIC_SERVER" predictor:"server" help:"The server's address, or the one-time link that it printed. By default, that of the last login."`
	Token   string `env:"DEJAPANIC_TOKEN" placeholder:"TOKEN" help:"Remember this token. Without it, one is read from standard input."`
	Browser bool   `help:"Print a one-time link that signs in a browser. The command line must be signed in as the administrator."`
}

func (*loginCommand) Help() string {
	return `It names a page of the server that gives you a token, and asks for that. Any other token
will do too. Later commands use this server and token, unless a flag or a variable names others.

Examples:

    dejapanic login https://crashes.example.com`
}

func (c *loginCommand) Run() error {
	if c.Browser {
		return c.linkBrowser()
	}
	known, err := logins.Read()
	if err != nil {
		return err
	}
	given := cmp.Or(c.Address, known.Server, known.SignedOut)
	if given == "" {
		return errors.New("name the server, as in: dejapanic login http://127.0.0.1:8080. dejapanic serve starts one")
	}
	named, code, _ := strings.Cut(given, linkPath)
	address, err := client.ParseAddress(named)
	if err != nil {
		return err
	}
	session, err := c.signIn(address.String(), code)
	if err != nil {
		return err
	}
	replaced := known.Tokens[address.String()]
	known.Add(address.String(), session.Token)
	if err := known.Write(); err != nil {
		return fmt.Errorf("the sign-in cannot be remembered (%w): set DEJAPANIC_SERVER and DEJAPANIC_TOKEN instead", err)
	}
	if replaced != "" && replaced != session.Token {
		_ = endSession(address.String(), replaced) // it has most likely ended already
	}
	printLine(os.Stdout, "Signed in to %s as %s. Next:", address.Redacted(), session.Name)
	fmt.Println("\n    dejapanic submit --project owner/repo crash.log\n    dejapanic run --project owner/repo -- go test ./...")
	if session.Link != "" {
		fmt.Print("\nThat link is used up. This one signs in a browser, once:\n\n")
		printLine(os.Stdout, "    %s", session.Link)
	}
	return nil
}

func (c *loginCommand) linkBrowser() error {
	flags := serverFlags{Server: c.Address, Token: c.Token, Timeout: loginPatience}
	server, err := flags.client()
	if err != nil {
		return err
	}
	if flags.Token == "" {
		return fmt.Errorf("the command line is not signed in to %s: each start of the server prints a link", server.Address())
	}
	var session wire.Session
	if err := server.Try(context.Background(), client.Request{Method: http.MethodPost, Path: "/session/link"}, &session); err != nil {
		return err
	}
	fmt.Print("This link signs in a browser, once. dejapanic logout signs that browser out too.\n\n")
	printLine(os.Stdout, "    %s", session.Link)
	return nil
}

func (c *loginCommand) signIn(address, code string) (session wire.Session, err error) {
	if code != "" {
		err := callSession(address, "", client.Request{Method: http.MethodPost, JSON: map[string]string{"code": code}}, &session)
		if _, down := errors.AsType[*client.UnavailableError](err); err == nil || down {
			return session, err
		}
		// A browser has most likely had the link, and can pass its sign-in on.
	}
	token := c.Token
	if token == "" {
		// A wrong address should show before anyone goes to fetch a token.
		if err := callSession(address, "", client.Request{Method: http.MethodGet}, &session); err != nil {
			return session, err
		}
		if token, err = askToken(address, code != ""); err != nil {
			return session, err
		}
	}
	err = callSession(address, token, client.Request{Method: http.MethodGet}, &session)
	session.Token = strings.TrimSpace(token)
	return session, err
}

func askToken(address string, linkUsed bool) (token string, err error) {
	page := address + "/signin/terminal"
	if term.IsTerminal(int(os.Stdin.Fd())) {
		if linkUsed {
			fmt.Fprint(os.Stderr, "That link has been used, or is over a day old. ")
		}
		fmt.Fprintf(os.Stderr, "Open this page in a browser that is signed in:\n\n    %s\n\n", page)
		token, err = readSecret("Paste its token here: ")
	} else {
		token, err = bufio.NewReader(os.Stdin).ReadString('\n')
	}
	if strings.TrimSpace(token) != "" {
		return token, nil
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	if linkUsed {
		return "", fmt.Errorf("that link has been used, or is over a day old: open %s in a browser that is signed in, "+
			"and give its token to dejapanic login %s --token. Each start of the server prints a new link", page, address)
	}
	return "", fmt.Errorf("no token was given: get one at %s, and give it on standard input or with --token", page)
}

// readSecret does not echo. Ctrl-C is read as a key, so that the terminal is always restored.
func readSecret(prompt string) (string, error) {
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, before) //nolint:errcheck // nothing more can be done for it
	return term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "").ReadPassword(prompt)
}

func callSession(address, token string, request client.Request, answer any) error {
	server, err := client.New(address, token, loginPatience)
	if err != nil {
		return err
	}
	request.Path = "/session"
	return server.Try(context.Background(), request, answer)
}

func endSession(address, token string) error {
	return callSession(address, token, client.Request{Method: http.MethodDelete}, nil)
}

type logoutCommand struct {
	Address string `arg:"" optional:"" name:"url" predictor:"server" help:"The server's address. By default, that of the last login."`
}

func (*logoutCommand) Help() string {
	return `A token from the server's sign-in page stops working. Any other is only forgotten.

Examples:

    dejapanic logout`
}

func (c *logoutCommand) Run() error {
	known, err := logins.Read()
	if err != nil {
		return err
	}
	if c.Address == "" && known.Server == "" {
		fmt.Println("You are signed in to no default server.")
		return nil
	}
	address, err := client.ParseAddress(cmp.Or(c.Address, known.Server))
	if err != nil {
		return err
	}
	token := known.Tokens[address.String()]
	if token == "" {
		printLine(os.Stdout, "You are not signed in to %s.", address.Redacted())
		return nil
	}
	known.Remove(address.String())
	if err := known.Write(); err != nil {
		return err
	}
	if down, ok := errors.AsType[*client.UnavailableError](endSession(address.String(), token)); ok {
		say("warning: the token is forgotten here, but the server could not be told: %v", down)
	}
	printLine(os.Stdout, "Signed out of %s.", address.Redacted())
	return nil
}
