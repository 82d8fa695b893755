package label

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Line returns one label as a Set, unchecked.
func Line(key, value string) Set { return Set(key + "=" + value + "\n") }

// Get returns a key's value, or "".
func (s Set) Get(key string) string {
	for k, value := range s.All() {
		if k == key {
			return value
		}
	}
	return ""
}

// Has reports whether s has every one of the wanted labels.
func (s Set) Has(wanted Set) bool {
	for key, value := range wanted.All() {
		if s.Get(key) != value {
			return false
		}
	}
	return true
}

// Only returns the labels that keep accepts.
func (s Set) Only(keep func(key, value string) bool) (kept Set) {
	for key, value := range s.All() {
		if keep(key, value) {
			kept += Line(key, value)
		}
	}
	return kept
}

// Masked returns the labels with a mask for each value that is neither public nor wanted.
func (s Set) Masked(mask string, wanted Set) (masked Set) {
	for key, value := range s.All() {
		if !IsPublic(key) && !wanted.Holds(key, value) {
			value = mask
		}
		masked += Line(key, value)
	}
	return masked
}

// Map returns the labels by their keys. It is never nil.
func (s Set) Map() map[string]string { return maps.Collect(s.All()) }

// Words returns the labels for a sentence.
func (s Set) Words() string { return strings.Join(s.Pairs(), ", ") }

// Rewritten passes each label through a newer redaction.
func (s Set) Rewritten(rewrite func(string) string) (fresh Set) {
	for key, value := range s.All() {
		if pair := key + "=" + value; value != "" {
			key, value, _ = strings.Cut(rewrite(pair), "=")
		}
		fresh += Line(key, value)
	}
	return fresh
}

// IsPublic reports whether anyone who can read a project may see a key's values.
// Other labels name its machines, and perhaps its users.
func IsPublic(key string) bool { return key == Environment || key == Service || key == Region }

// Public returns the labels that anyone may see.
func (s Set) Public() Set { return s.Only(func(key, _ string) bool { return IsPublic(key) }) }

// ParseFilter reads the labels that a list is asked for. A key may come twice, since a cluster has many values.
// A blank pair, as from an empty field, asks for nothing.
func ParseFilter(pairs []string) (Set, error) {
	var lines []string
	for _, pair := range pairs {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		one, err := Parse([]string{pair})
		if err != nil {
			return "", err
		}
		if one == "" {
			return "", fmt.Errorf("the label %.80q has no value: write it like environment=production", pair)
		}
		lines = append(lines, string(one))
		if len(lines) > MaxLabels {
			return "", fmt.Errorf("ask for at most %d labels", MaxLabels)
		}
	}
	slices.Sort(lines)
	return Set(strings.Join(slices.Compact(lines), "")), nil
}

// ParseCondition reads the labels that one crash must have, as for a rule or an alert.
func ParseCondition(pairs []string) (Set, error) {
	s, err := ParseFilter(pairs)
	if err == nil && !s.Has(s) {
		return "", fmt.Errorf("a crash has one value for each key, so none has all of %.200s", s.Words())
	}
	return s, err
}

// ConditionOf is [ParseCondition] for a JSON object.
func ConditionOf(values map[string]string) (Set, error) {
	var pairs []string
	for key, value := range values {
		if !validKey(key) {
			return "", keyError(key)
		}
		pairs = append(pairs, key+"="+value)
	}
	return ParseCondition(pairs)
}

// Holds reports whether one of the lines is this label. Sets that were joined may have several values for a key.
func (s Set) Holds(key, value string) bool {
	for k, v := range s.All() {
		if k == key && v == value {
			return true
		}
	}
	return false
}
