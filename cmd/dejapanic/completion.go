package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/logins"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return `Examples:

    echo 'source <(dejapanic completion bash)' >> ~/.bashrc
    dejapanic completion fish > ~/.config/fish/completions/dejapanic.fish`
}

// Run prints a hook by which the shell asks this program, with the line so far in COMP_LINE.
func (c *completionCommand) Run() error {
	_, err := fmt.Println(map[string]string{
		"bash": "complete -o default -C dejapanic dejapanic",
		"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C dejapanic dejapanic",
		"fish": "complete -c dejapanic -a '(env COMP_LINE=(commandline -cp) dejapanic)'",
	}[c.Shell])
	return err
}

// predictors offer the values of the flags that name them in a tag. A flag with an enum needs none, and the shell offers files.
func predictors(parser *kong.Kong) map[string]complete.Predictor {
	return map[string]complete.Predictor{
		"command": complete.PredictSet(commandNames(parser)...),
		"folder":  complete.PredictDirs("*"),
		"level":   complete.PredictSet("debug", "info", "warn", "error"),
		"status":  complete.PredictSet("open", "resolved", "ignored"),
		"sort":    complete.PredictSet("last_seen", "first_seen", "count"),
		"kind":    complete.PredictSet("panic", "fatal", "signal", "race", "timeout", "deadlock", "dump", "trace", "failure"),
		"view": complete.PredictSet("new", "spikes", "regressions", "growing", "quiet", "unlinked", "closed-but-happening",
			"probably-fixed", "duplicates"),
		"server": complete.PredictFunc(func(complete.Args) []string {
			known, _ := logins.Read() // a damaged file offers nothing
			return slices.Sorted(maps.Keys(known.Tokens))
		}),
		"project": complete.PredictFunc(func(complete.Args) []string { return strings.Fields(gitJob().Project) }),
	}
}
