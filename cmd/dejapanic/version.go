package main

import (
	"fmt"
	"runtime/debug"
)

// release is set by GoReleaser. go install records the module's version instead.
var release string

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok {
		return info.Main.Version
	}
	return release
}

type versionCommand struct{}

func (versionCommand) Help() string {
	return `Examples:

    dejapanic --version`
}

func (versionCommand) Run() error {
	_, err := fmt.Println("dejapanic", buildVersion())
	return err
}
