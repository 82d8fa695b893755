package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/logins"
)

// serverFlags are shared by the commands that call a server.
type serverFlags struct {
	Server  string        `env:"DEJAPANIC_SERVER" placeholder:"URL" predictor:"server" help:"The server's address. By default, that of the last login."`
	Project string        `env:"DEJAPANIC_PROJECT" placeholder:"OWNER/REPO" predictor:"project" help:"${project_help=By default, the CI job's or git's.}"`
	Token   string        `env:"DEJAPANIC_TOKEN" placeholder:"TOKEN" help:"A project's token, a maintainer's GitHub token or the administrator's. By default, that of your login to this server."`
	Timeout time.Duration `env:"DEJAPANIC_TIMEOUT" default:"20s" help:"How long to keep trying a server that is down or slow."`
	JSON    bool          `env:"DEJAPANIC_JSON" help:"Print lines of JSON, as the API gives it."`
}

// recall fills in what flags and variables have left out. A remembered token goes only to its own server.
func (f *serverFlags) recall() error {
	if f.Server != "" && f.Token != "" {
		return nil
	}
	known, err := logins.Read()
	if err != nil && f.Server == "" {
		return err
	}
	f.Server = cmp.Or(f.Server, known.Server)
	address, err := client.ParseAddress(f.Server)
	if err != nil {
		return err
	}
	f.Token = cmp.Or(f.Token, known.Tokens[address.String()])
	return nil
}

func (f *serverFlags) client() (*client.Client, error) {
	if err := f.recall(); err != nil {
		return nil, err
	}
	return client.New(f.Server, f.Token, f.Timeout)
}

// connect is client, for a command that needs a project too.
func (f *serverFlags) connect() (server *client.Client, project string, err error) {
	if server, err = f.client(); err != nil {
		return nil, "", err
	}
	project = f.Project
	if project == "" {
		project = ci.FromEnvironment().Or(ci.FromGit()).Project
	}
	return server, project, checkProject(project)
}

func checkProject(name string) error {
	if name == "" {
		return errors.New("no project is named, and git has no remote here: set --project or DEJAPANIC_PROJECT to owner/repo")
	}
	if owner, repo, _ := strings.Cut(name, "/"); owner == "" || repo == "" || strings.Contains(repo, "/") {
		return fmt.Errorf("%q is not a project's name: set --project to owner/repo, such as acme/shelf", name)
	}
	return nil
}

// serverless reports whether nothing names a server.
func (f *serverFlags) serverless() bool { return errors.Is(f.recall(), client.ErrNoServer) }
