package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/memindex"
	"github.com/dejapanic/dejapanic/internal/copies"
	"github.com/dejapanic/dejapanic/parse"
)

type groupCommand struct {
	JSON    bool     `help:"Print a line of JSON for each crash."`
	Modules []string `name:"module" placeholder:"PREFIX" help:"An import path prefix of the project's own code. Guessed if not given."`
	Helpers []string `name:"helper" placeholder:"FUNC" help:"A function that fails on behalf of its callers, such as must.OK."`
	sourceFlag
	baselineFlag
	failuresFlag
	Files []string `arg:"" optional:"" name:"file" help:"One project's logs or pastes, or a folder, zip or tar of them. Standard input if none, or for -."`
}

func (*groupCommand) Help() string {
	return `The status is 0 if a crash was found, 1 if none was, and 2 on an error.

Examples:

    dejapanic group logs/
    dejapanic group --json --module github.com/acme/shelf old.txt new.txt
    dejapanic group --source ~/src/shelf logs/*.txt`
}

// A groupedCrash is a crash with its place among the others.
type groupedCrash struct {
	file        string
	index       int
	fingerprint *cluster.Fingerprint
	match       cluster.Match
	similar     []cluster.Match
	hints       []string
}

// Run goes on past a file that cannot be read, as grep does.
func (c *groupCommand) Run() error {
	ctx := context.Background()
	if err := c.openSource(ctx); err != nil {
		return err
	}
	if err := c.hangs.openBaseline(c.Baseline); err != nil {
		return err
	}
	crashes, failed := c.read(ctx)
	if err := groupCrashes(ctx, crashes, c.options()); err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	if !c.JSON {
		writeClusters(out, crashes, c.options())
		defer c.suggestSource("groups by the statement at fault, which is much more exact")
	} else if err := writeGroupJSON(out, crashes); err != nil {
		return err
	}
	switch err := out.Flush(); {
	case err != nil:
		return err
	case failed:
		return exitError
	case len(crashes) == 0:
		return exitNoCrash
	}
	return nil
}

func (c *groupCommand) options() cluster.Options {
	return cluster.Options{Modules: c.Modules, Helpers: c.Helpers}
}

// read keeps of each crash only what grouping needs, so that memory follows the largest file.
func (c *groupCommand) read(ctx context.Context) (crashes []groupedCrash, failed bool) {
	for _, file := range inputNames(c.Files) {
		before := len(crashes)
		var quiet quietLogs
		skipped, err := eachLog(file, func(path string, log io.Reader) error {
			report, err := c.parse(log)
			if err == nil {
				sayWarnings(path, report.Warnings)
				if path != file && len(report.Crashes) == 0 {
					quiet.add(path)
				}
				crashes = append(crashes, c.crashesOf(ctx, path, report)...)
			}
			return err
		})
		quiet.say()
		sayWarnings(file, skipped)
		if err != nil {
			say("%v", err)
			failed = true
		} else if len(crashes) == before && !c.JSON {
			say("%s: no Go crash found: %s", displayName(file), whatToSend)
		}
	}
	return crashes, failed
}

func (c *groupCommand) crashesOf(ctx context.Context, file string, report *parse.Report) (crashes []groupedCrash) {
	for i := range report.Crashes {
		crash := groupedCrash{file: file, index: i, fingerprint: cluster.NewFingerprint(&report.Crashes[i])}
		seen := c.lookUp(ctx, file, &report.Crashes[i], crash.fingerprint, c.options())
		crash.fingerprint.Statements = seen.statements
		seen.hangOptions.Earlier = nil // a dump's cluster must not depend on the order of the files
		crash.fingerprint.Explain(&report.Crashes[i], seen.hangOptions)
		if !c.JSON {
			crash.hints = append(seen.hints(), diagnosisHints(cluster.Diagnose(&report.Crashes[i], c.options()))...)
		}
		crashes = append(crashes, crash)
	}
	return crashes
}

func groupCrashes(ctx context.Context, crashes []groupedCrash, opts cluster.Options) (err error) {
	var index memindex.Index
	for _, hasStatement := range []bool{true, false} { // so that the stacks alone decide last
		for i := range crashes {
			if crashes[i].hasStatement() != hasStatement {
				continue
			}
			if crashes[i].match, err = index.Add(ctx, crashes[i].fingerprint, opts); err != nil {
				return err
			}
		}
	}
	// Only now can a crash be told of similar ones that came after it.
	for i := range crashes {
		crashes[i].similar, err = index.Similar(ctx, crashes[i].fingerprint, opts)
		if err != nil {
			return err
		}
	}
	numberInOrder(crashes)
	return nil
}

// numberInOrder numbers the clusters in the order of their first files.
func numberInOrder(crashes []groupedCrash) {
	numbers := map[int64]int64{0: 0}
	for _, crash := range crashes {
		if _, ok := numbers[crash.match.Cluster]; !ok {
			numbers[crash.match.Cluster] = int64(len(numbers))
		}
	}
	for i := range crashes {
		crash := &crashes[i]
		crash.match.Cluster = numbers[crash.match.Cluster]
		for k, match := range crash.similar {
			crash.similar[k].Cluster = numbers[match.Cluster]
		}
	}
}

func (c groupedCrash) hasStatement() bool { return len(c.fingerprint.Statements) > 0 }

func writeGroupJSON(out io.Writer, crashes []groupedCrash) error {
	type line struct {
		File    string  `json:"file"`
		Index   int     `json:"index"`
		Cluster *int64  `json:"cluster"`
		Similar []int64 `json:"similar"`
	}
	encoder := json.NewEncoder(out)
	for _, crash := range crashes {
		next := line{File: crash.file, Index: crash.index, Similar: []int64{}}
		if crash.match.Cluster != 0 {
			next.Cluster = &crash.match.Cluster
		}
		for _, match := range crash.similar {
			next.Similar = append(next.Similar, match.Cluster)
		}
		if err := encoder.Encode(next); err != nil {
			return err
		}
	}
	return nil
}

// writeClusters prints the clusters in the order they were found, then the incomplete crashes.
func writeClusters(out io.Writer, crashes []groupedCrash, opts cluster.Options) {
	members := map[int64][]groupedCrash{}
	var clusters int64
	for _, hasStatement := range []bool{true, false} { // as they were placed, since a reason speaks of the earlier ones
		for _, crash := range crashes {
			if crash.hasStatement() == hasStatement {
				members[crash.match.Cluster] = append(members[crash.match.Cluster], crash)
				clusters = max(clusters, crash.match.Cluster)
			}
		}
	}
	printAround := func(crash groupedCrash) {
		const maxSimilar = 3
		for _, hint := range crash.hints {
			printLine(out, "  %s", hint)
		}
		for _, match := range crash.similar[:min(len(crash.similar), maxSimilar)] {
			printLine(out, "  Similar to cluster %d (%.2f). %s", match.Cluster, match.Score, match.Reason)
		}
		printLine(out, "")
	}
	for id := int64(1); id <= clusters; id++ {
		first := members[id][0]
		printLine(out, "Cluster %d: %s", id, first.fingerprint.Title(opts))
		distinct := copies.Count(members[id], groupedCrash.copyKey)
		printLine(out, "  %s%s", first.label(), andMoreLikeIt(distinct[0].Count))
		for _, alike := range distinct[1:] {
			crash := alike.First
			printLine(out, "  %s%s  %s", crash.label(), andMoreLikeIt(alike.Count), crash.match.Reason)
			if len(first.hints) == 0 {
				first.hints = crash.hints
			}
		}
		printAround(first)
	}
	for _, crash := range members[0] {
		printLine(out, "Incomplete: %s", crash.fingerprint.Title(opts))
		printLine(out, "  %s  %s", crash.label(), crash.match.Reason)
		printAround(crash)
	}
	printLine(out, "Crashes: %d. Clusters: %d. Incomplete: %d.", len(crashes), clusters, len(members[0]))
}

func (c groupedCrash) copyKey() [3]string {
	return [...]string{c.file, c.fingerprint.Signature(), c.fingerprint.Version}
}

func (c groupedCrash) label() string {
	label := c.file
	if c.index > 0 {
		label += fmt.Sprintf(", crash %d", c.index+1)
	}
	if c.fingerprint.Version != "" {
		label += " (" + c.fingerprint.Version + ")"
	}
	return label
}

func diagnosisHints(d cluster.Diagnosis) (hints []string) {
	if d.Innocent != "" {
		hints = append(hints, d.Innocent)
	}
	for _, s := range d.Suspects {
		hints = append(hints, fmt.Sprintf("Suspect: goroutine %d in %s. %s", s.Goroutine.ID, s.Frame.Name(), s.Reason))
	}
	if u := d.Upstream; u != nil {
		module := u.Module
		if u.Version != "" {
			module += " " + u.Version
		}
		hints = append(hints, fmt.Sprintf("Upstream: %s is in the dependency %s.", u.Frame.Name(), module))
	}
	return hints
}
