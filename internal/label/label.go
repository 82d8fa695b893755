// Package label holds what a report says of where it ran, such as its environment, host or pod.
package label

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/internal/redact"
)

// The limits of one set. Sentry's tags fit them.
const (
	MaxLabels     = 20
	MaxKeyBytes   = 64
	MaxValueBytes = 200
)

// The keys that every source of labels agrees on.
const (
	Environment = "environment"
	Service     = "service"
	Host        = "host"
	Namespace   = "namespace"
	Pod         = "pod"
	Container   = "container"
	Region      = "region"
	Trace       = "trace_id"
)

// Set is labels within the limits and without secrets: a line KEY=VALUE for each, in the order of their keys.
type Set string

var plainKey = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.:/-]*$`)

// Parse reads labels that a person wrote as KEY=VALUE, and refuses any that is past a limit.
// An empty value, as from an unset variable, is no label.
func Parse(pairs []string) (Set, error) {
	var b Builder
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case !found:
			return "", fmt.Errorf("the label %.80q has no value: write it like environment=production", pair)
		case !validKey(key):
			return "", keyError(key)
		case value != oneLine(value):
			return "", fmt.Errorf("the label %s must be one line of at most %d bytes of text", key, MaxValueBytes)
		}
		if b.Add(key, value); b.leftOut > 0 {
			return "", fmt.Errorf("a report takes at most %d labels", MaxLabels)
		}
	}
	return b.Set(), nil
}

// Builder gathers labels from a program's output, which cannot be asked to mend them.
// The first value of a key stands. The zero value is ready for use.
type Builder struct {
	values  map[string]string
	leftOut int
}

// Add cuts a long value, and leaves out a label whose key is not valid or for which there is no room.
func (b *Builder) Add(key, value string) {
	value = strings.TrimSpace(value)
	if value == "" || b.values[key] != "" {
		return
	}
	if !validKey(key) || len(b.values) == MaxLabels {
		b.leftOut++
		return
	}
	if b.values == nil {
		b.values = map[string]string{}
	}
	b.values[key] = oneLine(redact.Value(key, value))
}

// AddSet adds each of a set's labels.
func (b *Builder) AddSet(s Set) {
	for key, value := range s.All() {
		b.Add(key, value)
	}
}

// Set returns the labels so far.
func (b *Builder) Set() Set {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(b.values)) {
		text.WriteString(key + "=" + b.values[key] + "\n")
	}
	return Set(text.String())
}

// Warning says how many labels were left out, or is empty.
func (b *Builder) Warning() string {
	if b.leftOut == 0 {
		return ""
	}
	return fmt.Sprintf("A report takes %d labels, with keys of at most %d bytes of letters, digits and _ . : / -. Others were left out: %d.", MaxLabels, MaxKeyBytes, b.leftOut)
}

// All yields each key and its value.
func (s Set) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(string(s)) {
			if key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "="); !yield(key, value) {
				return
			}
		}
	}
}

// Pairs returns the labels as [Parse] takes them.
func (s Set) Pairs() (pairs []string) {
	for key, value := range s.All() {
		pairs = append(pairs, key+"="+value)
	}
	return pairs
}

func keyError(key string) error {
	return fmt.Errorf("the label's key %.80q must be at most %d bytes of letters, digits and _ . : / -", key, MaxKeyBytes)
}

func validKey(key string) bool {
	return len(key) <= MaxKeyBytes && plainKey.MatchString(key) && redact.String(key) == key
}

func oneLine(value string) string {
	value = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, value)
	return strings.TrimSpace(strings.ToValidUTF8(value[:min(len(value), MaxValueBytes)], ""))
}
