package parse_test

import (
	"fmt"
	"testing"
)

func TestEachGoroutineOfAHangKeepsItsArguments(t *testing.T) {
	const goroutine = "\ngoroutine %d [select]:\nmain.wait(...)\n\t/src/main.go:4\nmain.serve(%s)\n\t/src/main.go:9 +0x1d\ncreated by main.main in goroutine 1\n\t/src/main.go:20 +0x2f\n"
	text := "SIGQUIT: quit\n"
	for id, arguments := range []string{"0x1, 0x2", "0x3?, 0x4", "{0x5, {0x6, 0x7}}, 0x8"} {
		text += fmt.Sprintf(goroutine, id+2, arguments)
	}
	got := ""
	for _, g := range readOne(t, text).Goroutines {
		for _, m := range g.Members {
			got += fmt.Sprintf("%d of %d: %d %d %d; ", m.ID, m.Parent, m.Arguments.At(0, 0), m.Arguments.At(1, 0), m.Arguments.At(1, 1))
		}
	}
	if want := "2 of 1: 0 1 2; 3 of 1: 0 0 4; 4 of 1: 0 0 8; "; got != want {
		t.Errorf("got %s", got)
	}
}
