package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/internal/copies"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/parse"
)

// summaryBuckets is how many kinds of other goroutine a summary lists.
const summaryBuckets = 10

// These are plain when standard output is no terminal, or NO_COLOR is set.
var (
	failureStyle = color.New(color.FgRed, color.Bold)
	siteStyle    = color.New(color.FgYellow, color.Bold)
	ownStyle     = color.New(color.FgCyan)
	asideStyle   = color.New(color.Faint)
)

// writeSummary prints a report for a person. What it prints of a crash holds no
// escape codes, since parse.Read drops them.
func (c *parseCommand) writeSummary(w io.Writer, name string, report *parse.Report) error {
	out := bufio.NewWriter(w)
	sayNoCrash(out, name, report)
	name = displayName(name)
	for _, alike := range copies.Count(report.Crashes, copyKey) {
		crash := &alike.First
		asideStyle.Fprintf(out, "%s: crash %d of %d%s\n", name, alike.Index+1, len(report.Crashes), andMoreLikeIt(alike.Count))
		summariseCrash(out, crash, modulesOf(crash, c.Modules), c.sourceOf(name, crash))
	}
	for _, warning := range report.Warnings {
		fmt.Fprintf(out, "%s: warning: %s\n", name, warning)
	}
	return out.Flush()
}

func displayName(file string) string {
	if file == stdinName {
		return "standard input"
	}
	if strings.ContainsFunc(file, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(file)
	}
	return file
}

func sayNoCrash(w io.Writer, name string, report *parse.Report) {
	switch {
	case report.Language != "":
		fmt.Fprintf(w, "%s: this is a %s trace, not a Go crash\n", displayName(name), report.Language)
	case len(report.Crashes) == 0 && len(report.Warnings) == 0:
		fmt.Fprintf(w, "%s: no Go crash found: %s\n", displayName(name), whatToSend)
		sayHowToDump(w)
	}
}

// copyKey is equal for crashes that a person need see only one of.
func copyKey(c parse.Crash) [4]string {
	site := ""
	if i := c.Site(nil); i >= 0 {
		site = shortPlace(c.Frames[i])
	}
	if c.Kind == parse.KindDump { // a later dump shows what grew
		site += " " + strconv.Itoa(c.GoroutineCount())
	}
	return [...]string{cluster.NewFingerprint(&c).Signature(), site, c.Version, c.Test}
}

func andMoreLikeIt(count int) string {
	if count == 1 {
		return ""
	}
	return fmt.Sprintf(", and %d more like it", count-1)
}

func summariseCrash(w io.Writer, crash *parse.Crash, modules []string, seen sourceFacts) {
	headline := strings.TrimSuffix(string(crash.Kind)+": "+crash.Message, ": ")
	fmt.Fprintln(w, failureStyle.Sprint(strings.ReplaceAll(headline, "\n", "\n  ")))
	all := crash.Goroutines
	crash = seen.hang.Leading(crash)
	site, siteText := -1, ""
	if at := seen.siteOf(crash, modules); at != nil {
		site = slices.IndexFunc(crash.Frames, func(f parse.Frame) bool { return f.Func == at.Func && f.Line == at.Line })
	}
	if site >= 0 {
		siteText = siteStyle.Sprint(crash.Frames[site].Name()) + " at " + shortPlace(crash.Frames[site])
	}
	for _, fact := range [][2]string{
		{"site", siteText}, {"code", ci.Line(seen.code)}, {"nil", strings.Join(seen.nils, ", ")},
		{"test", crash.Test}, {"package", crash.TestPackage()}, {"rerun", phrase.Rerun(crash.TestPackage(), crash.FuzzInput)},
		{"version", crash.VersionOf(modules)}, {"matches", ci.Line(seen.match)},
		{"signal", crash.Signal + " " + crash.FaultAddress},
		{"built", crash.GoVersion + " " + strings.Trim(crash.OS+"/"+crash.Arch, "/")},
	} {
		if value := strings.TrimSpace(fact[1]); value != "" {
			fmt.Fprintf(w, "  %-8s %s\n", fact[0], value)
		}
	}
	fmt.Fprintln(w)
	if seen.hang != nil {
		summariseHang(w, seen.hang)
	}
	summariseFrames(w, crash.Frames, site, modules)
	if crash.Truncated {
		asideStyle.Fprintln(w, "    (the stack is cut here)")
	}
	if len(crash.Previous) > 0 {
		fmt.Fprintln(w, "\n  previous access:")
		summariseFrames(w, crash.Previous, -1, modules)
	} else if len(all) > 1 && seen.hang != nil {
		fmt.Fprintf(w, "\n  all goroutines (%d):\n", crash.GoroutineCount())
		summariseGoroutines(w, all, modules)
	} else if len(all) > 1 {
		fmt.Fprintf(w, "\n  other goroutines (%d):\n", crash.GoroutineCount()-1)
		summariseGoroutines(w, all[1:], modules)
	}
	fmt.Fprintln(w)
}

// summariseFrames marks the site with > and the project's other frames with *.
func summariseFrames(w io.Writer, frames []parse.Frame, site int, modules []string) {
	width := 0
	for _, frame := range frames {
		width = min(max(width, len(frame.Name())), 60)
	}
	for i := 0; i < len(frames); {
		frame, mark, style := frames[i], " ", asideStyle
		if i == site {
			mark, style = ">", siteStyle
		} else if frame.Own(modules) {
			mark, style = "*", ownStyle
		}
		fmt.Fprint(w, style.Sprintf("  %s %-*s", mark, width, frame.Name()), "  ", shortPlace(frame))
		start := i
		for i++; i < len(frames) && frames[i].Func == frame.Func && frames[i].Line == frame.Line; {
			i++
		}
		if i-start > 1 {
			fmt.Fprintf(w, "  (%d times)", i-start)
		}
		fmt.Fprintln(w)
	}
}

func summariseGoroutines(w io.Writer, goroutines []parse.Goroutine, modules []string) {
	goroutines = slices.SortedStableFunc(slices.Values(goroutines), func(a, b parse.Goroutine) int { return cmp.Compare(b.Count, a.Count) })
	for _, g := range goroutines[:min(len(goroutines), summaryBuckets)] {
		state := cmp.Or(g.State, "waiting")
		if g.Wait > 0 {
			state += fmt.Sprintf(", up to %.0f minutes", g.Wait.Minutes())
		}
		fmt.Fprintf(w, "  %6d  [%s]", g.Count, state)
		if len(g.Frames) > 0 {
			frame := g.Frames[max(0, (&parse.Crash{Frames: g.Frames}).Site(modules))]
			fmt.Fprintf(w, " in %s at %s", frame.Name(), shortPlace(frame))
		}
		fmt.Fprintln(w)
	}
	if more := len(goroutines) - summaryBuckets; more > 0 {
		asideStyle.Fprintf(w, "          and %d more stacks\n", more)
	}
}

func shortPlace(frame parse.Frame) string {
	if frame.File == "" {
		return "an unknown line"
	}
	return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
}
