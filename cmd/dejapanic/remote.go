package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
)

// serverFlags are shared by the commands that call a server.
type serverFlags struct {
	Server  string        `env:"DEJAPANIC_SERVER" placeholder:"URL" help:"The server's address."`
	Project string        `env:"DEJAPANIC_PROJECT" placeholder:"OWNER/REPO" help:"By default, the CI job's or git's."`
	Token   string        `env:"DEJAPANIC_TOKEN" placeholder:"TOKEN" help:"A project's token, a maintainer's GitHub token or the administrator's."`
	Timeout time.Duration `env:"DEJAPANIC_TIMEOUT" default:"20s" help:"How long to keep trying a server that is down or slow."`
	JSON    bool          `env:"DEJAPANIC_JSON" help:"Print lines of JSON, as the API gives it."`
}

func (f *serverFlags) client() (*client.Client, error) {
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
		return fmt.Errorf("%q is not a project's name: set --project to owner/repo", name)
	}
	return nil
}
