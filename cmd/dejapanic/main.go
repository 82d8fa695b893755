// Command dejapanic reads Go crashes, groups them across versions and links
// them to GitHub issues.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/alecthomas/kong"
)

// commands lists the subcommands. Each has a file of its own.
type commands struct {
	Serve serveCommand `cmd:"" help:"Run the web service."`

	Parse parseCommand `cmd:"" help:"Read the crashes in logs or pastes."`

	Group groupCommand `cmd:"" help:"Group the crashes in logs or pastes by bug."`

	Dupes dupesCommand `cmd:"" help:"Find the issues of a GitHub repository that are one crash."`

	Regroup regroupCommand `cmd:"" help:"Group the stored crashes again, under the current rules."`
	Export  exportCommand  `cmd:"" help:"Write the whole database to a file."`
	Restore restoreCommand `cmd:"" help:"Load an export into an empty database."`
}

// exitStatus ends the program with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Statuses follow grep.
const (
	exitNoCrash exitStatus = 1
	exitError   exitStatus = 2
)

func main() {
	parser := kong.Must(&commands{},
		kong.Name("dejapanic"),
		kong.Description("Have we seen this crash before?"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
	command, err := parser.Parse(os.Args[1:])
	if err == nil {
		err = command.Run()
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "dejapanic:", err)
		os.Exit(int(exitError))
	}
}
