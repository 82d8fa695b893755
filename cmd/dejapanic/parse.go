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
	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/parse"
)

type parseCommand struct {
	JSON    bool     `help:"Print a line of JSON for each file."`
	Explain bool     `xor:"reading" help:"Say on standard error which rules read each line, and why a line was dropped."`
	Modules []string `name:"module" placeholder:"PREFIX" help:"A prefix of the project's own import paths. By default it is guessed."`
	sourceFlag
	failuresFlag
	Files []string `arg:"" optional:"" name:"file" help:"A log or paste, or a folder, zip or tar of them, gzipped or not. With none, or with -, standard input is read."`
}

func (*parseCommand) Help() string {
	return `The status is 0 if a crash was found, 1 if none was, and 2 on an error.

Examples:

    dejapanic parse crash.txt
    dejapanic parse logs/
    dejapanic parse --explain crash.txt
    dejapanic parse --source ~/src/shelf crash.txt
    kubectl logs --previous api-0 | dejapanic parse --json`
}

func (c *parseCommand) Run() error {
	if err := c.openSource(context.Background()); err != nil {
		return err
	}
	write := c.writeSummary
	if c.JSON {
		write = c.writeJSON
	}
	err := reportFiles(c.Files, c.read, write)
	if !c.JSON {
		c.suggestSource("shows the failing line and the releases that fit")
	}
	return err
}

type (
	logReader    func(log io.Reader) (*parse.Report, error)
	reportWriter func(w io.Writer, name string, report *parse.Report) error
)

// reportFiles goes on past a file that cannot be read, as grep does.
func reportFiles(files []string, read logReader, write reportWriter) error {
	found, failed := false, false
	for _, name := range inputNames(files) {
		crashes, err := reportFile(name, read, write)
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

// reportFile writes what each log in a file holds, and returns the number of their crashes. Of an archive
// or a folder it only names the logs that hold nothing, and writes what was skipped under its own name.
func reportFile(name string, read logReader, write reportWriter) (crashes int, err error) {
	written := false
	var quiet quietLogs
	skipped, err := eachLog(name, func(path string, log io.Reader) error {
		report, err := read(log)
		if err != nil {
			return err
		}
		if path != name && len(report.Crashes) == 0 && report.Language == "" {
			quiet.add(path)
			return nil
		}
		crashes, written = crashes+len(report.Crashes), true
		return write(os.Stdout, path, report)
	})
	quiet.say()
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

type parsedFile[Crash any] struct {
	File     string   `json:"file"`
	Crashes  []Crash  `json:"crashes"`
	Language string   `json:"language,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func newParsedFile[Crash any](name string, report *parse.Report) parsedFile[Crash] {
	return parsedFile[Crash]{File: name, Crashes: []Crash{}, Language: report.Language, Warnings: report.Warnings}
}

func (f parsedFile[Crash]) write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(f)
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
	// Releases holds the tags that fit, and SourceNote says what did not. Both need the source.
	Releases   []string `json:"releases,omitzero"`
	SourceNote string   `json:"source_note,omitempty"`
	// Hang is null for any other kind of crash.
	Hang *hang.Record `json:"hang"`
}

type parsedSite struct {
	parse.Frame
	Code string `json:"code,omitempty"`
	// Nil names the receiver and arguments that were nil.
	Nil []string `json:"nil,omitempty"`
}

func (c *parseCommand) writeJSON(w io.Writer, name string, report *parse.Report) error {
	file := newParsedFile[parsedCrash](name, report)
	for i := range report.Crashes {
		crash := &report.Crashes[i]
		fingerprint := cluster.NewFingerprint(crash) // before the source names any frames, which the signature must not depend on
		file.Crashes = append(file.Crashes, newParsedCrash(crash, fingerprint, c.Modules, c.sourceOf(name, crash)))
	}
	return file.write(w)
}

func newParsedCrash(crash *parse.Crash, f *cluster.Fingerprint, modules []string, seen sourceFacts) parsedCrash {
	parsed := parsedCrash{
		Kind: crash.Kind, Message: crash.Message, Frames: append([]parse.Frame{}, seen.hang.Leading(crash).Frames...), Previous: crash.Previous,
		Goroutines: crash.GoroutineCount(), Signature: f.Signature(), Version: crash.VersionOf(modules),
		Truncated: crash.Truncated, Incomplete: crash.Incomplete(), Test: crash.Test,
		Package: crash.TestPackage(), FuzzInput: crash.FuzzInput, PassedOnRetry: crash.PassedOnRetry,
		Signal: crash.Signal, FaultAddress: crash.FaultAddress, GoVersion: crash.GoVersion, OS: crash.OS, Arch: crash.Arch,
		Dependencies: dependencyVersions(crash, modulesOf(crash, modules)),
	}
	parsed.Releases, parsed.SourceNote = seen.releases, seen.note
	parsed.Hang = seen.hang.Record()
	if site := seen.siteOf(crash, modules); site != nil {
		parsed.Site = &parsedSite{Frame: *site, Code: seen.code, Nil: seen.nils}
	}
	return parsed
}

func (c *parseCommand) sourceOf(name string, crash *parse.Crash) sourceFacts {
	return c.lookUp(context.Background(), name, crash, cluster.NewFingerprint(crash), cluster.Options{Modules: c.Modules})
}

// modulesOf returns the modules that were given, or else a guess.
func modulesOf(crash *parse.Crash, given []string) []string {
	if len(given) > 0 {
		return given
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
