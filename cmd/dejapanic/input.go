package main

import (
	"fmt"
	"os"

	"github.com/dejapanic/dejapanic/parse"
)

// stdinName stands for standard input among a command's files.
const stdinName = "-"

// inputNames returns the files to read: standard input if none is named.
func inputNames(files []string) []string {
	if len(files) == 0 {
		return []string{stdinName}
	}
	return files
}

// readInput reads the crashes in a file, or in standard input for "-".
func readInput(name string) (*parse.Report, error) {
	if name == stdinName {
		return parse.Read(os.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	report, err := parse.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return report, nil
}
