package main

import "runtime/debug"

// release is set by make dist. go install records the module's version instead.
var release string

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok {
		return info.Main.Version
	}
	return release
}
