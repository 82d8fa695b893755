package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/parse"
)

// baselineFlag is shared by the commands that can tell a hang from what is always there.
type baselineFlag struct {
	Baseline string `placeholder:"FILE" help:"A goroutine dump of the program in good health. Its waits are no hang."`
}

// A hangReader explains a command's dumps in the order in which they were given.
type hangReader struct {
	baseline *parse.Crash
	last     *parse.Crash
}

// openBaseline takes the last dump in the file, if one was named.
func (r *hangReader) openBaseline(name string) error {
	if name == "" {
		return nil
	}
	_, err := eachLog(name, func(_ string, log io.Reader) error {
		report, err := parse.Read(log)
		if err != nil {
			return err
		}
		for i := range report.Crashes {
			if hang.Is(report.Crashes[i].Kind) {
				r.baseline = &report.Crashes[i]
			}
		}
		return nil
	})
	if err == nil && r.baseline == nil {
		return fmt.Errorf("the baseline %s holds no goroutine dump: take one from /debug/pprof/goroutine?debug=2 while the program is healthy", displayName(name))
	}
	return err
}

// next returns the options for the next crash. A dump is compared with the one before it, if that is of the same process.
func (r *hangReader) next(c *parse.Crash, modules []string, code *hang.Code) hang.Options {
	opts := hang.Options{Modules: modules, Code: code, Baseline: r.baseline}
	if r.last != nil && hang.SameProcess(r.last, c) {
		opts.Earlier = r.last
	}
	if c.Kind == parse.KindDump {
		r.last = c
	}
	return opts
}

// summariseHang prints a hang's explanation for a person.
func summariseHang(w io.Writer, h *hang.Hang) {
	fmt.Fprintf(w, "  %s\n\n", ci.Line(h.Summary))
	for _, block := range [][]string{h.Picture(), pileUpLines(h.Record())} {
		for _, line := range block {
			fmt.Fprintf(w, "    %s\n", ci.Line(strings.ReplaceAll(line, "`", "")))
		}
		if len(block) > 0 {
			fmt.Fprintln(w)
		}
	}
}

func pileUpLines(r *hang.Record) (lines []string) {
	for _, pile := range r.PileUps {
		lines = append(lines, pile.Line())
	}
	return lines
}

// sayHowToDump is for a log with no crash in it, as a hung program's is.
func sayHowToDump(w io.Writer) {
	fmt.Fprintln(w, "\nIf the program hangs, take a dump of its goroutines:")
	for _, way := range hang.Ways {
		fmt.Fprintf(w, "  %-20s %s\n  %-20s %s\n", way.Of, way.Command, "", asideStyle.Sprint(way.Note))
	}
}
