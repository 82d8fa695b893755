package cluster

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/internal/headline"
	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// Diagnosis is what a crash's own text suggests about its cause.
type Diagnosis struct {
	Suspects []Suspect // the other side of a map race, the likeliest first
	PileUps  []PileUp  // a hang's waits, the foremost first
	Innocent string    // why the frames may not be the cause, if so
	Upstream *Upstream // the dependency that the failure is inside, if any
}

// PileUp is the goroutines of a hang that wait in one function.
type PileUp struct {
	Count  int
	State  string
	Wait   time.Duration // the longest
	Frame  parse.Frame
	Reason string
}

// Upstream is a dependency, and its innermost frame.
type Upstream struct {
	Module  string
	Version string // empty if the path does not tell
	Frame   parse.Frame
}

// Diagnose looks through all the goroutines of a crash for its cause.
func Diagnose(c *parse.Crash, opts Options) Diagnosis {
	f := NewFingerprint(c)
	opts = opts.orModules(f.Modules)
	var d Diagnosis
	switch failure := f.failure(); {
	case failure.Class == headline.Innocent:
		return Diagnosis{Innocent: failure.Why}
	case failure.Class == headline.MapRace:
		d.Suspects = suspects(c, opts)
	case f.family() == hang:
		d.PileUps = pileUps(c, opts)
	}
	d.Upstream = upstream(f.first(), opts)
	return d
}

func upstream(s Stack, opts Options) *Upstream {
	steps := s.steps(opts)
	i := slices.IndexFunc(steps, inProgram)
	if i < 0 || steps[i].own {
		return nil
	}
	frame := *steps[i].frame
	module, version := frame.Module()
	if module == "" {
		if len(opts.Modules) == 0 { // nothing says that it is not the project's own
			return nil
		}
		module = frame.Package()
	}
	return &Upstream{Module: module, Version: version, Frame: frame}
}

// pileUps lists the foremost wait, then those that may hold it up, then the rest.
func pileUps(c *parse.Crash, opts Options) []PileUp {
	const maxPileUps = 10
	all := waits(c)
	if len(all) == 0 {
		return nil
	}
	foremost := all[0]
	var holding, others []*wait
	for _, w := range all[1:] {
		if w.holder {
			holding = append(holding, w)
		} else if !w.idle {
			others = append(others, w)
		}
	}
	if foremost.idle && c.Kind == parse.KindDump { // a healthy program
		return nil
	}
	listed := slices.Concat([]*wait{foremost}, holding, others)
	var ranked []PileUp
	for _, w := range listed[:min(len(listed), maxPileUps)] {
		if frame := site(w.goroutine.Frames, opts); frame != nil {
			ranked = append(ranked, PileUp{w.count, w.goroutine.State, w.longest, *frame, w.reason(foremost.at)})
		}
	}
	return ranked
}

func (w *wait) reason(locked symbol.Symbol) string {
	reason := "Waiting for " + w.what
	if w.what == forNothing {
		reason = "Still running"
	}
	if address := w.address(); address != 0 {
		reason += fmt.Sprintf(" (%#x)", address)
	}
	switch {
	case w.longest < time.Minute:
	case w.shortest < w.longest:
		reason += fmt.Sprintf(", the longest for %.0f min", w.longest.Minutes())
	default:
		reason += fmt.Sprintf(", for %.0f min", w.longest.Minutes())
	}
	switch {
	case !w.holder:
		return reason + "."
	case locked.Receiver == "":
		return reason + ". It is inside package " + locked.PackageName() + ", so it may hold the lock that the others wait for."
	}
	return reason + ". It is inside a method of " + locked.Receiver + ", so it may hold the lock that the others wait for."
}

// address returns the lock or channel waited for, or 0 if the dump does not show it.
func (w *wait) address() uint64 {
	for _, f := range w.goroutine.Frames {
		shows := f.Func == "runtime.chansend" || f.Func == "runtime.chanrecv" || strings.HasSuffix(f.Func, "sync.(*Mutex).lockSlow")
		if shows && len(f.Args) > 0 {
			return f.Args[0]
		}
	}
	return 0
}
