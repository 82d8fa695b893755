//go:build slow

package main

import "testing"

// These scripts build the standard library again, for the race detector or the fuzzer, or build or wait for many tests.
func TestSlowScripts(t *testing.T) {
	check(t, build())
	inSuite(t, "build", "-ldflags=-w", "-o", binFolder, "gotest.tools/gotestsum")
	runScripts(t, "testdata/slow")
}
