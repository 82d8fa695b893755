package cluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/internal/headline"
	"github.com/dejapanic/dejapanic/parse"
)

const maxTitleMessage = 80

// Title names the crash for people, as in "nil pointer dereference in store.(*Cache).Get".
func (f *Fingerprint) Title(opts Options) string {
	f, opts = f.explained(), opts.orModules(f.Modules)
	if f.Idle {
		return "goroutine dump with nothing stuck"
	}
	what, where := f.what(), f.place(opts)
	if where == "" || f.failure().Class == headline.Innocent {
		return what
	}
	if f.family() == race && len(f.Stacks) == 2 {
		if other := f.Stacks[1].place(opts); other != "" && other != where {
			return what + " between " + min(where, other) + " and " + max(where, other)
		}
	}
	return what + " in " + where
}

// what names the failure without its place.
func (f *Fingerprint) what() string {
	switch f.Kind {
	case parse.KindRace:
		return "data race"
	case parse.KindDeadlock:
		return "deadlock"
	case parse.KindTimeout:
		return "test timeout"
	case parse.KindDump:
		return "hang"
	}
	if failure := f.failure(); failure.Class != headline.Custom {
		return cmp.Or(failure.Title, failure.Text)
	}
	message := strings.Join(strings.Fields(f.Message), " ")
	switch {
	case message == "":
		return string(f.Kind)
	case len(message) > maxTitleMessage:
		return clip(message, maxTitleMessage) + "…"
	}
	return message
}

// OtherNames returns the words that people use for a hang, whichever its title has. They tell nothing of the source.
func (f *Fingerprint) OtherNames() string {
	switch {
	case f.family() != hung || f.Idle:
		return ""
	case slices.ContainsFunc(f.Stacks, func(s Stack) bool { return s.Wait == hang.ForLock }):
		return "hang deadlock"
	}
	return "hang"
}

// place is that of the first stack, under the name that the source has given it, if any.
func (f *Fingerprint) place(opts Options) string {
	if frame := f.Named(f.first().placeFrame(opts)); frame != nil {
		return frame.Name()
	}
	return ""
}

// place names the function that best tells a stack from others: its site, past
// any assertion, or else its innermost function.
func (s Stack) place(opts Options) string {
	if frame := s.placeFrame(opts); frame != nil {
		return frame.Name()
	}
	return ""
}

func (s Stack) placeFrame(opts Options) *parse.Frame {
	steps := s.steps(opts)
	var frames []parse.Frame
	for _, step := range steps {
		if len(frames) > 0 || !step.standard && !step.Assertion() {
			frames = append(frames, *step.frame)
		}
	}
	if frame := site(frames, opts); frame != nil {
		return frame
	}
	if len(steps) > 0 && !steps[0].Runtime() {
		return steps[0].frame
	}
	return nil
}
