package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
)

// printLine keeps a file's name or a log's text from acting on the terminal.
func printLine(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, ci.Line(fmt.Sprintf(format, args...)))
}

// say prints one line on standard error.
func say(format string, args ...any) { printLine(os.Stderr, "dejapanic: "+format, args...) }

func printJSON(value any) error {
	line, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Println(ci.JSONLine(line))
	}
	return err
}

// sayNotice passes on what a server has said beside its answer, if anything.
func sayNotice(notice string) {
	if notice != "" {
		say("%s", notice)
	}
}
