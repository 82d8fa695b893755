//go:build unix && slow

package main

import (
	"testing"

	"github.com/alecthomas/kong"
)

func TestExamplesInHelp(t *testing.T) {
	t.Parallel()
	texts := map[string]string{}
	check(t, kong.Visit(newParser().Model, func(node kong.Visitable, next kong.Next) error {
		if command, ok := node.(*kong.Node); ok && command.Type == kong.CommandNode {
			if texts[command.Path()] = command.Detail; !shownCommand.MatchString(command.Detail) {
				t.Errorf("the help of %s has no example", command.Path())
			}
		}
		return next(nil)
	}))
	runShown(t, texts)
}
