package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/parse"
)

type parseCommand struct {
	JSON    bool     `help:"Print a line of JSON for each file."`
	Explain bool     `xor:"reading" help:"Say on standard error which rules read each line, and why a line was dropped."`
	Modules []string `name:"module" placeholder:"PREFIX" help:"A prefix of the project's own import paths. By default it is guessed."`
	sourceFlag
	failuresFlag
	Files []string `arg:"" optional:"" name:"file" help:"A log or paste, or a zip or tar of them, gzipped or not. With none, or with -, standard input is read."`
}

func (*parseCommand) Help() string {
	return `The status is 0 if a crash was found, 1 if none was, and 2 on an error.

Examples:

    dejapanic parse crash.txt
    dejapanic parse --explain crash.txt
    dejapanic parse --source ~/src/shelf crash.txt
    kubectl logs --previous api-0 | dejapanic parse --json`
}

// Run goes on past a file that cannot be read, as grep does.
func (c *parseCommand) Run() error {
	if err := c.openSource(context.Background()); err != nil {
		return err
	}
	write := c.writeSummary
	if c.JSON {
		write = c.writeJSON
	}
	found, failed := false, false
	for _, name := range inputNames(c.Files) {
		crashes, err := c.parseFile(name, write)
		if err != nil {
			say("%v", err)
		}
		found, failed = found || crashes > 0, failed || err != nil
	}
	switch {
	case failed:
		return exitError
	case !found:
		return exitNoCrash
	}
	return nil
}

// parseFile writes what each log in a file holds, and returns the number of their crashes. Of an
// archive it leaves out the logs that hold nothing, and writes what was skipped under its own name.
func (c *parseCommand) parseFile(name string, write func(io.Writer, string, *parse.Report) error) (crashes int, err error) {
	written := false
	skipped, err := eachLog(name, func(path string, log io.Reader) error {
		report, err := c.read(log)
		if err != nil || path != name && len(report.Crashes) == 0 && report.Language == "" {
			return err
		}
		crashes, written = crashes+len(report.Crashes), true
		return write(os.Stdout, path, report)
	})
	if len(skipped) > 0 || !written && err == nil {
		err = cmp.Or(err, write(os.Stdout, name, &parse.Report{Warnings: skipped}))
	}
	return crashes, err
}

func (c *parseCommand) read(log io.Reader) (*parse.Report, error) {
	if c.Explain {
		return explain(os.Stderr, log)
	}
	return c.parse(log)
}

// explain reads a log, and writes a line for each of the reader's decisions.
func explain(w io.Writer, log io.Reader) (*parse.Report, error) {
	out := bufio.NewWriter(w)
	defer out.Flush()
	return parse.Explain(log, func(step parse.Step) {
		if step.Line == "" {
			fmt.Fprintf(out, "%-8s  %s\n", step.Stage, step.Rule)
		} else {
			fmt.Fprintf(out, "%-8s  %-36s | %s\n", step.Stage, step.Rule, step.Line)
		}
	})
}

type parsedFile struct {
	File     string        `json:"file"`
	Crashes  []parsedCrash `json:"crashes"`
	Language string        `json:"language,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
}

type parsedCrash struct {
	Kind          parse.Kind    `json:"kind"`
	Message       string        `json:"message"`
	Site          *parsedSite   `json:"site"`
	Frames        []parse.Frame `json:"frames"`
	Previous      []parse.Frame `json:"previous,omitempty"`
	Goroutines    int           `json:"goroutines"`
	Signature     string        `json:"signature"`
	Version       string        `json:"version"`
	Truncated     bool          `json:"truncated"`
	Incomplete    bool          `json:"incomplete"`
	Test          string        `json:"test,omitempty"`
	Package       string        `json:"package,omitempty"`
	FuzzInput     string        `json:"fuzz_input,omitempty"`
	PassedOnRetry bool          `json:"passed_on_retry,omitempty"`
	Signal        string        `json:"signal,omitempty"`
	FaultAddress  string        `json:"fault_address,omitempty"`
	GoVersion     string        `json:"go_version,omitempty"`
	OS            string        `json:"os,omitempty"`
	Arch          string        `json:"arch,omitempty"`
	// Dependencies maps the modules in the failing goroutine to their versions.
	Dependencies map[string]string `json:"dependencies,omitempty"`
	// Releases holds the tags that fit, and SourceNote says what did not. Both need --source.
	Releases   []string `json:"releases,omitzero"`
	SourceNote string   `json:"source_note,omitempty"`
}

type parsedSite struct {
	parse.Frame
	Code string `json:"code,omitempty"`
	// Nil names the receiver and arguments that were nil.
	Nil []string `json:"nil,omitempty"`
}

func (c *parseCommand) writeJSON(w io.Writer, name string, report *parse.Report) error {
	file := parsedFile{File: name, Crashes: []parsedCrash{}, Language: report.Language, Warnings: report.Warnings}
	for i := range report.Crashes {
		crash := &report.Crashes[i]
		signature := cluster.NewFingerprint(crash).Signature()
		seen := c.sourceOf(name, crash) // it may name frames, which the signature must not depend on
		parsed := parsedCrash{
			Kind: crash.Kind, Message: crash.Message, Frames: append([]parse.Frame{}, crash.Frames...), Previous: crash.Previous,
			Goroutines: crash.GoroutineCount(), Signature: signature, Version: crash.VersionOf(c.Modules),
			Truncated: crash.Truncated, Incomplete: crash.Incomplete(), Test: crash.Test,
			Package: crash.TestPackage(), FuzzInput: crash.FuzzInput, PassedOnRetry: crash.PassedOnRetry,
			Signal: crash.Signal, FaultAddress: crash.FaultAddress, GoVersion: crash.GoVersion, OS: crash.OS, Arch: crash.Arch,
			Dependencies: dependencyVersions(crash, c.modulesOf(crash)),
		}
		parsed.Releases, parsed.SourceNote = seen.releases, seen.note
		if site := crash.Site(c.Modules); site >= 0 {
			parsed.Site = &parsedSite{Frame: crash.Frames[site], Code: seen.code, Nil: seen.nils}
		}
		file.Crashes = append(file.Crashes, parsed)
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(file)
}

func (c *parseCommand) sourceOf(name string, crash *parse.Crash) sourceFacts {
	return c.lookUp(context.Background(), name, crash, cluster.NewFingerprint(crash), cluster.Options{Modules: c.Modules})
}

func (c *parseCommand) modulesOf(crash *parse.Crash) []string {
	if len(c.Modules) > 0 {
		return c.Modules
	}
	return crash.Modules()
}

func dependencyVersions(crash *parse.Crash, modules []string) map[string]string {
	versions := map[string]string{}
	for _, frame := range crash.Frames {
		if module, version := frame.Module(); version != "" && !frame.Own(modules) {
			versions[module] = version
		}
	}
	return versions
}
