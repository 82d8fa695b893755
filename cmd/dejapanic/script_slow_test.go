//go:build slow

package main

import "testing"

// These scripts build the standard library again, for the race detector or the fuzzer, or run very many tests.
func TestSlowScripts(t *testing.T) { runScripts(t, "testdata/slow") }
