// Package rule is a maintainer's own rules: which crashes they catch, and what
// becomes of those. It is pure.
package rule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/parse"
)

// Action is what a rule does with a crash.
type Action string

// The actions.
const (
	Group  Action = "group"  // put it in the rule's cluster
	Ignore Action = "ignore" // the same, and that cluster is ignored
	Drop   Action = "drop"   // count it, and store nothing
)

// Conditions must all hold. Each but Kind and Labels is a piece of text, in any letter case; an empty one always holds.
type Conditions struct {
	Kind    parse.Kind `json:"kind,omitempty"`
	Message string     `json:"message,omitempty"`
	// Function and File hold for any frame of the failing stack.
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Test     string `json:"test,omitempty"`
	// Labels hold for a trusted crash that has just these values.
	Labels label.Set `json:"labels,omitempty"`
}

// Rule is one of a project's.
type Rule struct {
	ID int64
	Conditions
	Action Action
	// ClusterID is 0 for Drop, and until a rule that was given no cluster has caught a crash.
	ClusterID int64
	Caught    int64
	Actor     string
	CreatedAt time.Time
}

const maxConditionBytes = 300

// Check trims a rule's conditions, and says what is wrong with it, if anything.
func (r *Rule) Check() error {
	for _, text := range []*string{&r.Message, &r.Function, &r.File, &r.Test} {
		*text = strings.TrimSpace(*text)
		if len(*text) > maxConditionBytes || !utf8.ValidString(*text) || strings.ContainsFunc(*text, unicode.IsControl) {
			return fmt.Errorf("a condition is one line of at most %d bytes", maxConditionBytes)
		}
	}
	switch {
	case r.Conditions == Conditions{}:
		return errors.New("a rule needs a condition: a kind, a label, or part of a message, function, file or test")
	case r.Kind != "" && !slices.Contains(Kinds, r.Kind):
		return fmt.Errorf("the kind is one of %v", Kinds)
	case !slices.Contains([]Action{Group, Ignore, Drop}, r.Action):
		return errors.New("the action is group, ignore or drop")
	case r.Action == Drop && r.ClusterID != 0:
		return errors.New("a rule that drops crashes has no cluster")
	}
	return nil
}

// Kinds lists the kinds of crash.
var Kinds = []parse.Kind{
	parse.KindPanic, parse.KindFatal, parse.KindSignal, parse.KindRace, parse.KindTimeout, parse.KindDeadlock, parse.KindDump, parse.KindTrace,
	parse.KindFailure,
}

// String says what the conditions ask for.
func (c Conditions) String() string {
	var parts []string
	if c.Kind != "" {
		parts = append(parts, "the kind is "+string(c.Kind))
	}
	for _, field := range [][2]string{{"the message", c.Message}, {"a function", c.Function}, {"a file", c.File}, {"the test", c.Test}} {
		if field[1] != "" {
			parts = append(parts, field[0]+" holds “"+field[1]+"”")
		}
	}
	for key, value := range c.Labels.All() {
		parts = append(parts, "the label "+key+" is “"+value+"”")
	}
	return strings.Join(parts, " and ")
}

// Public returns the conditions as anyone may see them, without the values that name a project's machines.
func (c Conditions) Public() Conditions {
	c.Labels = c.Labels.Masked("…", "")
	return c
}

// Name is whom a cluster's history names for what the rule did.
func (r *Rule) Name() string { return fmt.Sprint("rule ", r.ID) }

// IsName reports whether an actor in a history is a rule.
func IsName(actor string) bool { return strings.HasPrefix(actor, "rule ") }

// Reason says why a crash is in the rule's cluster.
func (r *Rule) Reason() string { return fmt.Sprintf("Rule %d puts it here: %s.", r.ID, r.Public()) }

const signatureMark = "/rule"

// Sign returns the signature of a crash that the rule has caught. It is one of its
// own, since other crashes with the same stack may have another message or test.
func (r *Rule) Sign(signature string) string {
	return signature + signatureMark + strconv.FormatInt(r.ID, 10)
}

// Signed reports whether a signature is that of crashes which a rule has caught.
func Signed(signature string) bool { return strings.Contains(signature, signatureMark) }
