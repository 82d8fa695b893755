package parse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// headlinePrefixes holds what the runtime prints before each kind's message.
var headlinePrefixes = map[Kind]string{
	KindPanic:    "panic: ",
	KindTimeout:  "panic: ",
	KindFatal:    "fatal error: ",
	KindDeadlock: "fatal error: ",
	KindFailure:  "test failed: ",
}

const (
	raceHeadline = "WARNING: DATA RACE"
	raceMessage  = "data race"
	// These follow a number of goroutines that are not written out.
	copiesWords      = " more goroutines with this stack, waiting up to "
	countedOnlyWords = " more goroutines with other stacks..."
)

// Dump returns the repaired crash in the runtime's own layout. Goroutines with
// one stack are written once, with their count and their numbers.
func (c *Crash) Dump() string {
	var out strings.Builder
	c.writeHead(&out)
	for i := range c.allGoroutines() {
		if out.Len() > 0 {
			out.WriteByte('\n')
		}
		c.writeGoroutine(&out, i, c.Kind == KindTrace && c.Message != "")
	}
	return out.String()
}

func (c *Crash) writeHead(out *strings.Builder) {
	if headline := c.printedHeadline(); headline != "" {
		out.WriteString(headline + "\n")
	}
	if c.Signal != "" && c.FaultAddress != "" {
		fmt.Fprintf(out, "[signal %s addr=%s]\n", c.Signal, c.FaultAddress)
	}
}

// allGoroutines returns the goroutines, or builds them for a crash that was given only frames.
func (c *Crash) allGoroutines() []Goroutine {
	if len(c.Goroutines) > 0 || len(c.Frames) == 0 {
		return c.Goroutines
	}
	if c.Kind == KindRace && len(c.Previous) > 0 {
		return []Goroutine{{State: "write", Frames: c.Frames}, {State: "previous write", Frames: c.Previous}}
	}
	return []Goroutine{{Frames: c.Frames, CreatedBy: c.CreatedBy}}
}

func (c *Crash) writeGoroutine(out *strings.Builder, i int, logged bool) {
	g := &c.allGoroutines()[i]
	wait := g.Wait
	if len(g.Members) > 0 {
		wait = g.Members[0].Wait
	}
	switch {
	case c.Kind == KindRace && g.State != "":
		fmt.Fprintf(out, "%s at 0x0 by goroutine %d:\n", strings.ToUpper(g.State[:1])+g.State[1:], g.ID)
	case wait > 0:
		fmt.Fprintf(out, "goroutine %d [%s, %d minutes]:\n", g.ID, g.State, wait/time.Minute)
	case i > 0 && c.Kind != KindTrace || g.State != "":
		fmt.Fprintf(out, "goroutine %d [%s]:\n", g.ID, cmp.Or(g.State, "unknown"))
	}
	g.writeStack(out, logged && g.State == "")
}

// printedHeadline returns the headline as the runtime or the tool printed it.
func (c *Crash) printedHeadline() string {
	switch {
	case isProfile(c.Message):
		return fmt.Sprintf("%s: total %d", c.Message, c.GoroutineCount())
	case c.Kind == KindSignal && strings.HasPrefix(c.Message, "unexpected signal"):
		return headlinePrefixes[KindFatal] + c.Message
	}
	for _, line := range []string{c.headline(), "panic: " + c.Message, c.Message + ":"} {
		if h, _ := readHeadline(line); h.kind == c.Kind {
			return line
		}
	}
	return c.headline()
}

// headline returns the headline as a Report's Text has it.
func (c *Crash) headline() string {
	if c.Kind == KindRace {
		return raceHeadline
	}
	return headlinePrefixes[c.Kind] + strings.ReplaceAll(c.Message, "\n", "\n\t")
}

// writeStack writes bare names for a logger's stack, which has no arguments.
func (g *Goroutine) writeStack(out *strings.Builder, bare bool) {
	withArguments := slices.ContainsFunc(g.Frames, func(f Frame) bool { return len(f.Args) > 0 })
	for _, f := range g.Frames {
		words := make([]string, len(f.Args))
		for i, word := range f.Args {
			words[i] = fmt.Sprintf("%#x", word)
			if word == 0 && f.Zero&(1<<i) == 0 {
				words[i] += "?"
			}
		}
		if f.Args == nil && withArguments {
			words = []string{"..."}
		}
		out.WriteString(f.Func)
		if !bare {
			fmt.Fprintf(out, "(%s)", strings.Join(words, ", "))
		}
		fmt.Fprintf(out, "\n\t%s:%d\n", cmp.Or(f.File, "??"), f.Line)
	}
	if f := g.CreatedBy; f != nil {
		fmt.Fprintf(out, "created by %s\n\t%s:%d\n", f.Func, cmp.Or(f.File, "??"), f.Line)
	}
	if g.Count > 1 {
		out.WriteString(copiesLine(g.Count-1, g.Wait))
		writeMembers(out, g.Members[min(1, len(g.Members)):])
	}
}

func copiesLine(count int, wait time.Duration) string {
	return fmt.Sprintf("...%d%s%d minutes...\n", count, copiesWords, wait/time.Minute)
}

// Dump is like [Crash.Dump] for the i-th crash, but writes each goroutine that the report
// has kept, with its own number and arguments.
func (r *Report) Dump(i int) string {
	c := &r.Crashes[i]
	hasOthers := slices.ContainsFunc(c.Goroutines[min(1, len(c.Goroutines)):], func(g Goroutine) bool { return len(g.Members) > 0 })
	_, below, _ := strings.Cut(r.Parts[i], "\n"+factsMark)
	if _, stacks, found := strings.Cut(below, "\n\n"); hasOthers && found {
		var out strings.Builder
		c.writeHead(&out)
		out.WriteByte('\n')
		for line := range strings.Lines(strings.TrimLeft(stacks, "\n")) {
			if !strings.HasPrefix(line, "⋮") {
				out.WriteString(line)
			}
		}
		return out.String()
	}
	return c.Dump()
}
