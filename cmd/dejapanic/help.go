package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

const description = `Have we seen this crash before? Start with one of these:

    dejapanic crash.log
    dejapanic run -- go test ./...
    dejapanic serve

Set NO_COLOR for plain output.`

type helpCommand struct {
	Command []string `arg:"" optional:"" predictor:"command" help:"The command, such as run or token create."`
}

func (*helpCommand) Help() string {
	return `Examples:

    dejapanic help run`
}

func (c *helpCommand) Run(parser *kong.Kong) error {
	_, err := parser.Parse(append(c.Command, "--help")) // which prints it, and exits
	return withUsageHint(err)
}

// withCommand supplies the command that arguments with none mean.
func withCommand(parser *kong.Kong, args []string) []string {
	switch {
	case len(args) == 0 && !stdinHasLog():
		return []string{"help"}
	case len(args) > 0 && args[0] == "--version": // not a flag, since commands have their own --version
		return []string{"version"}
	case meansInspect(parser, args):
		return append([]string{"inspect"}, args...)
	}
	return args
}

// meansInspect reports whether the arguments name no command, and start with a file or a flag. A mistyped command is neither.
func meansInspect(parser *kong.Kong, args []string) bool {
	if len(args) == 0 {
		return true
	}
	isCommand := func(arg string) bool { return slices.Contains(commandNames(parser), arg) }
	switch first := args[0]; {
	case isCommand(first) || first == "--help" || first == "-h":
		return false
	case strings.HasPrefix(first, "--"):
		return !slices.ContainsFunc(args, isCommand)
	default:
		_, err := os.Stat(first)
		return err == nil || first == stdinName || strings.ContainsAny(first, `./\`)
	}
}

func commandNames(parser *kong.Kong) (names []string) {
	for _, command := range parser.Model.Children {
		names = append(names, command.Name)
	}
	return names
}

// withUsageHint adds to a mistake in the arguments where to read about them.
func withUsageHint(err error) error {
	mistake, ok := errors.AsType[*kong.ParseError](err)
	if !ok {
		return err
	}
	if mistake.Context == nil || mistake.Context.Selected() == nil {
		return fmt.Errorf("%w (a command or a file comes first: dejapanic help lists the commands)", err)
	}
	return fmt.Errorf("%w (dejapanic help %s has its flags and examples)", err, mistake.Context.Selected().Path())
}
