package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/klauspost/readahead"
	"github.com/mattn/go-isatty"

	"github.com/dejapanic/dejapanic/internal/archive"
	"github.com/dejapanic/dejapanic/parse"
)

// stdinName stands for standard input among a command's files.
const stdinName = "-"

// inputBuffer is large enough that a long log costs few system calls, and still fits the processor's cache.
const inputBuffer = 128 << 10

// inputNames returns the files to read: standard input if none is named.
func inputNames(files []string) []string {
	if len(files) == 0 {
		return []string{stdinName}
	}
	return files
}

var stdin = bufio.NewReaderSize(os.Stdin, inputBuffer)

// stdinHasLog reports whether standard input is no keyboard, and has something to read.
func stdinHasLog() bool {
	if isatty.IsTerminal(os.Stdin.Fd()) {
		return false
	}
	_, err := stdin.Peek(1)
	return err == nil
}

// eachLog opens a file, a folder, or standard input for "-", and reads each log in it. The
// path of one that is in no archive or folder is the name. It returns what was skipped.
func eachLog(name string, read func(path string, log io.Reader) error) (warnings []string, err error) {
	opener := archive.Opener{Visit: read}
	switch {
	case name == stdinName:
		if isatty.IsTerminal(os.Stdin.Fd()) {
			say("reading standard input: paste the log and press Ctrl-D, or press Ctrl-C and name a file")
		}
		err = opener.Open(context.Background(), name, stdin)
	case isFolder(name):
		err = opener.OpenFolder(context.Background(), name, os.DirFS(name))
	default:
		err = openFile(&opener, name)
	}
	if errors.Is(err, archive.ErrTooManyFiles) {
		err = fmt.Errorf("%w: name a part of it", err)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", displayName(name), err)
	}
	return opener.Warnings(), err
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return name != stdinName && err == nil && info.IsDir()
}

func openFile(opener *archive.Opener, name string) error {
	file, err := os.Open(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("no such file or folder: check its path")
	case errors.Is(err, fs.ErrPermission):
		return errors.New("permission denied: pipe it in from a user who may read it")
	case err != nil:
		return err
	}
	defer file.Close()
	// The system's copying takes as long as the search for crashes, so another processor does it.
	ahead, err := readahead.NewReaderSize(file, 4, inputBuffer)
	if err != nil {
		return err
	}
	defer ahead.Close()
	return opener.Open(context.Background(), name, ahead)
}

// quietLogs names the logs of an archive or a folder that hold no crash.
type quietLogs struct {
	named []string
	count int
}

func (q *quietLogs) add(path string) {
	const maxNamed = 10
	if q.count++; q.count <= maxNamed {
		q.named = append(q.named, displayName(path))
	}
}

func (q *quietLogs) say() {
	if more := q.count - len(q.named); more > 0 {
		say("no Go crash found in %s and %d more", strings.Join(q.named, ", "), more)
	} else if q.count > 0 {
		say("no Go crash found in %s", strings.Join(q.named, ", "))
	}
}

// whatToSend follows the news that a log has no crash.
const whatToSend = "give it the program's standard error, from the line with \"panic:\" or \"fatal error:\" on"

func sayWarnings(path string, warnings []string) {
	for _, warning := range warnings {
		say("%s: %s", path, warning)
	}
}

type failuresFlag struct {
	Failures bool `env:"DEJAPANIC_FAILURES" xor:"reading" help:"Also take failed tests that have no stack, as kind failure."`
}

// parse reads one log for a command that needs no server.
func (f failuresFlag) parse(log io.Reader) (*parse.Report, error) {
	logs := parse.Logs{Failures: f.Failures}
	err := logs.Add(log)
	return logs.Report(), err
}
