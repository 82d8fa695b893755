package rule

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/parse"
)

// Set is some rules, ready to be tried in order.
type Set []folded

type folded struct {
	*Rule
	lower Conditions
}

// NewSet prepares rules.
func NewSet(rules ...*Rule) (set Set) {
	for _, r := range rules {
		lower := r.Conditions
		for _, text := range []*string{&lower.Message, &lower.Function, &lower.File, &lower.Test} {
			*text = strings.ToLower(*text)
		}
		set = append(set, folded{r, lower})
	}
	return set
}

// Crash is what a rule may ask about.
type Crash struct {
	Kind          parse.Kind
	Message, Test string
	Frames        []parse.Frame
	Labels        label.Set
	// Partial says which of these hold only some of what the crash had, since the rest was not kept.
	Partial Partial
}

// Partial names parts of a [Crash]. A label that was not kept has an empty value, or an empty key.
type Partial struct{ Message, Test, Frames, Labels bool }

// An outcome is what a condition says of a crash. The lowest of a rule's counts.
type outcome int

const (
	fails outcome = iota
	unknown
	holds
)

func outcomeOf(found, partial bool) outcome {
	switch {
	case found:
		return holds
	case partial:
		return unknown
	}
	return fails
}

// Catch returns the first rule whose conditions may hold for a crash, or nil. sure is false if that
// turns on something that was not kept.
func (set Set) Catch(crash Crash) (r *Rule, sure bool) {
	if len(set) == 0 {
		return nil, true
	}
	var functions, files strings.Builder
	for _, f := range crash.Frames {
		functions.WriteString(f.Func + "\n" + f.Name() + "\n")
		files.WriteString(f.File + "\n")
	}
	lower := Conditions{
		Message: strings.ToLower(crash.Message), Test: strings.ToLower(crash.Test),
		Function: strings.ToLower(functions.String()), File: strings.ToLower(files.String()),
	}
	for _, r := range set {
		c := &r.lower
		all := min(
			outcomeOf(c.Kind == "" || c.Kind == crash.Kind, false),
			outcomeOf(strings.Contains(lower.Message, c.Message), crash.Partial.Message),
			outcomeOf(strings.Contains(lower.Test, c.Test), crash.Partial.Test),
			outcomeOf(strings.Contains(lower.Function, c.Function), crash.Partial.Frames),
			outcomeOf(strings.Contains(lower.File, c.File), crash.Partial.Frames),
			crash.hasLabels(c.Labels),
		)
		if all != fails {
			return r.Rule, all == holds
		}
	}
	return nil, true
}

func (crash Crash) hasLabels(wanted label.Set) outcome {
	all := holds
	for key, value := range wanted.All() {
		has := crash.Labels.Get(key)
		all = min(all, outcomeOf(has == value, has == "" && crash.Partial.Labels))
	}
	return all
}

// MayNameFrames reports whether a crash's text has what any of the rules ask of its frames. If not, it need not be read.
func (set Set) MayNameFrames(text []byte) bool {
	lower := bytes.ToLower(text)
	return slices.ContainsFunc(set, func(r folded) bool {
		// A name's last word is spelt the same in every form of log.
		function := r.lower.Function[strings.LastIndexAny(r.lower.Function, "./()*[] ")+1:]
		file := r.lower.File[strings.LastIndexAny(r.lower.File, `/\ `)+1:]
		return r.Function+r.File != "" && bytes.Contains(lower, []byte(function)) && bytes.Contains(lower, []byte(file))
	})
}
