// Command dejapanic reads Go crashes, groups them across versions and links
// them to GitHub issues.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

// commands lists the subcommands. Each has a file of its own.
type commands struct {
	Inspect inspectCommand `cmd:"" group:"With no server" help:"Tell all about a crash: its code, its build and its fix. \"dejapanic FILE\" does the same."`
	Run     runCommand     `cmd:"" set:"project_help=By default, the CI job's or git's. With --follow it must be given." group:"With no server" help:"Run a command, and sum up its crashes if it fails. With a server, submit them."`
	Parse   parseCommand   `cmd:"" group:"With no server" help:"Read the crashes in logs or pastes."`
	Group   groupCommand   `cmd:"" group:"With no server" help:"Group the crashes in logs or pastes by bug."`
	Dupes   dupesCommand   `cmd:"" group:"With no server" help:"Find the issues of a GitHub repository that are one crash."`

	Login    loginCommand    `cmd:"" group:"With a server" help:"Sign in to a server, and remember it."`
	Logout   logoutCommand   `cmd:"" group:"With a server" help:"Sign out of a server."`
	Submit   submitCommand   `cmd:"" set:"project_help=By default, the CI job's or git's. With --follow it must be given." group:"With a server" help:"Submit the crashes in logs."`
	Match    matchCommand    `cmd:"" group:"With a server" help:"Look up the crashes in logs, and store nothing."`
	Clusters clustersCommand `cmd:"" group:"With a server" help:"List or search the clusters of one project, or of all."`
	Show     showCommand     `cmd:"" group:"With a server" help:"Show one cluster."`
	Resolve  resolveCommand  `cmd:"" group:"With a server" help:"Resolve a cluster."`
	Ignore   ignoreCommand   `cmd:"" group:"With a server" help:"Ignore a cluster, perhaps for a while."`
	Reopen   reopenCommand   `cmd:"" group:"With a server" help:"Reopen a cluster."`
	Link     linkCommand     `cmd:"" group:"With a server" help:"Link a cluster to an issue."`
	File     fileCommand     `cmd:"" group:"With a server" help:"File a GitHub issue about a cluster."`
	Merge    mergeCommand    `cmd:"" group:"With a server" help:"Merge a cluster into another, or undo that."`
	Token    tokenCommand    `cmd:"" group:"With a server" help:"Manage a project's tokens for CI."`

	Serve   serveCommand   `cmd:"" group:"To operate one" help:"Run the web service."`
	Regroup regroupCommand `cmd:"" group:"To operate one" help:"Group the stored crashes again, under the current rules."`
	Redact  redactCommand  `cmd:"" group:"To operate one" help:"Take secrets out of what is stored, by the current rules."`
	Export  exportCommand  `cmd:"" group:"To operate one" help:"Write the whole database to a file."`
	Restore restoreCommand `cmd:"" group:"To operate one" help:"Load an export into an empty database."`

	Help       helpCommand       `cmd:"" help:"Show a command's flags and examples, as does --help."`
	Completion completionCommand `cmd:"" help:"Print the line that turns on a shell's completion."`
	Version    versionCommand    `cmd:"" help:"Print the version, as does --version."`
}

// exitStatus ends the program with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Statuses follow grep.
const (
	exitNoCrash exitStatus = 1
	exitError   exitStatus = 2
)

func newParser() *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("dejapanic"),
		kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
}

// parseArgs takes an empty variable as not set: that is how CI systems and Compose
// pass a setting that was left out. The command that run starts still inherits it.
func parseArgs(parser *kong.Kong, args []string) (*kong.Context, error) {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); value == "" && strings.HasPrefix(name, "DEJAPANIC_") {
			_ = os.Unsetenv(name)     // the name came from the environment, so it is valid
			defer os.Setenv(name, "") //nolint:errcheck // likewise
		}
	}
	return parser.Parse(args)
}

func main() {
	parser := newParser()
	kongplete.Complete(parser, kongplete.WithPredictors(predictors(parser)))
	command, err := parseArgs(parser, withCommand(parser, os.Args[1:]))
	if err != nil {
		err = withUsageHint(err)
	} else {
		err = command.Run(parser)
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		say("%v", err)
		os.Exit(int(exitError))
	}
}
