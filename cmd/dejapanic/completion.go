package main

import "fmt"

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
