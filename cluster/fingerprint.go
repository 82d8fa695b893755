// Package cluster decides which crashes are one bug, and says why. It merges
// only when sure, and reports the doubtful as similar. It uses no database,
// network or file system.
package cluster

import (
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/internal/headline"
	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/parse"
)

// Options holds a project's settings.
type Options struct {
	// Modules lists the project's own module prefixes. Empty means a guess for each crash.
	Modules []string
	// Helpers lists functions that fail on behalf of their callers, by full or
	// short name, as in "must.OK". A final "*" stands for any ending.
	Helpers []string
}

// Fingerprint is all that grouping needs of a crash. It depends on no [Options]
// and holds no secrets. Its JSON encoding is a stored format.
type Fingerprint struct {
	Kind parse.Kind `json:"kind"`
	// Message is the start of the crash's message.
	Message string `json:"message,omitempty"`
	// Stacks is never empty. It holds the failing goroutine, or both accesses of
	// a race, or a hang's waits with the foremost first.
	Stacks []Stack `json:"stacks"`
	// Modules is the guess at the program's own, for when Options name none.
	Modules []string `json:"modules,omitempty"`
	// Version and Commit name the build that crashed, as its report states them.
	Version string `json:"version,omitempty"`
	Commit  string `json:"commit,omitempty"`
	// SeenIn may list, for a representative, all the versions in which its crash was
	// seen. A function that is in one build with another was not renamed to it.
	SeenIn       []string `json:"-"`
	FaultAddress string   `json:"fault_address,omitempty"`
	Truncated    bool     `json:"truncated,omitempty"`
	// Incomplete is [parse.Crash.Incomplete]. Such a crash joins no cluster.
	Incomplete bool `json:"incomplete,omitempty"`
	// Statements describes the line of [Fingerprint.StatementFrame], where the project's
	// source was at hand. It holds several if the builds that fit disagree.
	Statements []statement.Statement `json:"statements,omitempty"`
	// Idle says that nothing in a dump looks stuck. Stacks then holds its idle waits.
	Idle bool `json:"idle,omitempty"`
	// Explained is set by [Fingerprint.Explain].
	Explained *Explained `json:"explained,omitempty"`
}

// maxModules bounds the guess. A program's own code is rarely in more than two.
const maxModules = 16

// NewFingerprint returns the fingerprint of a crash.
func NewFingerprint(c *parse.Crash) *Fingerprint {
	f := &Fingerprint{
		Kind: c.Kind, Message: messageStart(c.Message), Modules: c.Modules(),
		Version: c.Version, FaultAddress: c.FaultAddress, Truncated: c.Truncated, Incomplete: c.Incomplete(),
	}
	f.Modules = slices.Clone(f.Modules[:min(len(f.Modules), maxModules)])
	switch {
	case f.family() == hung:
		h := hang.Explain(c, hang.Options{})
		f.Stacks, f.Idle = hangStacks(c, h), h.Verdict == hang.Healthy
	case f.family() == race:
		f.Stacks = []Stack{newStack(c.Kind, c.Frames), newStack(c.Kind, c.Previous)}
	case f.Incomplete && programStart(c.Kind, c.Frames) >= 0: // those frames are a recover handler's
		f.Stacks = []Stack{machineryStack(c.Frames)}
	case f.failure().Class == headline.Overflow:
		f.Stacks = []Stack{cycleStack(c.Frames)}
	default:
		f.Stacks = []Stack{newStack(c.Kind, c.Frames)}
	}
	redactPaths(f.Stacks)
	return f
}

func redactPaths(stacks []Stack) {
	for _, s := range stacks {
		for i := range s.Frames {
			s.Frames[i].File = redact.String(s.Frames[i].File)
		}
	}
}

// messageStart returns the line that names the failure. Later lines are mostly
// data, unless the first only leads up to them.
func messageStart(message string) string {
	// Redaction sees more than is kept, so that the cut cannot disguise a secret.
	const read, kept = 8 << 10, 1 << 10
	message = redact.String(strings.TrimSpace(clip(message, read)))
	first, rest, _ := strings.Cut(message, "\n")
	first = strings.TrimSpace(first)
	if strings.HasSuffix(first, ":") {
		second, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
		first = strings.TrimSpace(first + " " + second)
	}
	return strings.Clone(clip(first, kept))
}

// clip cuts text to at most limit bytes of valid UTF-8.
func clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(limit, len(text))], "")
}

// A family holds the kinds under which one bug can show.
type family string

const (
	failed family = "failure"
	race   family = "race"
	hung   family = "hang"
	test   family = "test" // it failed with no stack
)

func (f *Fingerprint) family() family {
	switch f.Kind {
	case parse.KindRace:
		return race
	case parse.KindDeadlock, parse.KindDump, parse.KindTimeout:
		return hung
	case parse.KindFailure:
		return test
	default:
		return failed
	}
}

func (f *Fingerprint) failure() headline.Failure {
	switch family := f.family(); family {
	case failed:
		return headline.Of(f.Message, f.Kind == parse.KindFatal || f.Kind == parse.KindSignal)
	case test:
		return headline.OfTest(f.Message)
	default:
		return headline.Failure{Class: headline.Common, Text: string(family)}
	}
}

// first returns the foremost stack. A fingerprint not made by NewFingerprint may have none.
func (f *Fingerprint) first() Stack {
	if len(f.Stacks) == 0 {
		return Stack{}
	}
	return f.Stacks[0]
}

// Site returns the crash's site, past any helpers, or nil if it has none. The
// site of a hang is where it is stuck, and a dump with nothing stuck has none.
func (f *Fingerprint) Site(opts Options) *parse.Frame {
	f = f.explained()
	if f.Idle {
		return nil
	}
	return f.Named(site(f.first().pastMachinery(), opts.orModules(f.Modules)))
}

// Named gives a frame that showed only its file and line the function that the source has there.
func (f *Fingerprint) Named(frame *parse.Frame) *parse.Frame {
	if frame == nil || len(f.Statements) != 1 {
		return frame
	}
	s := f.Statements[0]
	if s.Symbol == "" || !frame.Unnamed() || s.Line != frame.Line {
		return frame
	}
	return &parse.Frame{Func: s.Symbol, File: frame.File, Line: frame.Line}
}

func site(frames []parse.Frame, opts Options) *parse.Frame {
	for _, candidates := range [][]parse.Frame{slices.DeleteFunc(slices.Clone(frames), opts.helper), slices.Clone(frames)} {
		crash := parse.Crash{Frames: candidates}
		if i := crash.Site(opts.Modules); i >= 0 {
			return &candidates[i]
		}
	}
	return nil
}

// orModules returns the options with the guessed modules, if they name no modules.
func (o Options) orModules(guesses ...[]string) Options {
	if len(o.Modules) == 0 {
		o.Modules = slices.Concat(guesses...)
	}
	return o
}

func (o Options) helper(f parse.Frame) bool {
	if len(o.Helpers) == 0 {
		return false
	}
	s := newStep(&f)
	names := []string{f.Func, f.Name(), strings.ReplaceAll(f.Name(), "[...]", ""), s.name, s.PackageName() + "." + s.name, s.Package + "." + s.name}
	return slices.ContainsFunc(o.Helpers, func(helper string) bool {
		prefix, open := strings.CutSuffix(helper, "*")
		return slices.ContainsFunc(names, func(name string) bool { return name == helper || open && strings.HasPrefix(name, prefix) })
	})
}
