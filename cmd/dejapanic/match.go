package main

type matchCommand struct{ logFlags }

func (*matchCommand) Help() string {
	return `It gives the verdicts that submit would, and stores nothing. A public project needs no token.

Examples:

    dejapanic match --server https://crashes.example.com --project acme/shelf crash.txt`
}

func (c *matchCommand) Run() error { return c.sendLogs("/match", false) }
