package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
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
	case len(args) > 0 && args[0] == "clusters":
		return withSearchText(args)
	case meansInspect(parser, args):
		return append([]string{"inspect"}, args...)
	}
	return args
}

// dashedText matches a pasted line that only starts like a flag, as "--- FAIL: TestTotal" does.
var dashedText = regexp.MustCompile(`^(?:---|-[^=\s]*\s)`)

// withSearchText puts a space before such a line, which makes it a word to search for.
func withSearchText(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if dashedText.MatchString(arg) {
			args[i] = " " + arg
		}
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

// otherNames holds the commands that people look for under another name.
var otherNames = map[string]string{
	"search": "clusters", "find": "clusters", "list": "clusters", "ls": "clusters", "get": "show", "view": "show",
	"send": "submit", "upload": "submit", "follow": "submit --follow", "tail": "submit --follow", "watch": "run --follow",
	"close": "resolve", "mute": "ignore", "signin": "login", "signout": "logout", "start": "serve", "backup": "export",
}

// withUsageHint adds to a mistake in the arguments where to read about them.
func withUsageHint(err error) error {
	mistake, ok := errors.AsType[*kong.ParseError](err)
	if !ok {
		return err
	}
	err = errors.New(strings.Replace(err.Error(), "a valid 64 bit int", "a number", 1))
	if mistake.Context == nil || mistake.Context.Selected() == nil {
		if mistake.Context != nil && len(mistake.Context.Args) > 0 {
			if name := mistake.Context.Args[0]; otherNames[name] != "" {
				return fmt.Errorf("there is no command %s: use dejapanic %s", name, otherNames[name])
			}
		}
		return fmt.Errorf("%w (a command or a file comes first: dejapanic help lists the commands)", err)
	}
	return fmt.Errorf("%w (dejapanic help %s has its flags and examples)", err, mistake.Context.Selected().Path())
}
