package cluster

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/cluster/internal/headline"
	"github.com/dejapanic/dejapanic/parse"
)

// closureSuffix matches the part of a function's name that its signature does not depend on.
var closureSuffix = regexp.MustCompile(`(?:\[|\.(?:func|gowrap|deferwrap)?\d|-range\d|-fm$).*`)

// Shared returns what every crash with this fingerprint's signature has: pieces of
// its message, a line each, and the functions of its path, without their files.
func (f *Fingerprint) Shared() (message string, functions []parse.Frame) {
	failure := f.failure()
	if strings.HasPrefix(f.Message, "runtime error: ") {
		message = f.Message[:len(f.Message)-len(strings.TrimLeftFunc(f.Message, func(r rune) bool { return r != '[' && !unicode.IsDigit(r) }))]
	}
	// The failure's text has a mark for each value. What lies between the marks is in every message.
	var run []string
	for _, word := range append(strings.Fields(failure.Text), "") {
		if word != "" && strings.Contains(f.Message, strings.Join(append(run, word), " ")) {
			run = append(run, word)
			continue
		}
		message += "\n" + strings.Join(run, " ")
		run = nil
	}
	if failure.Class == headline.Innocent {
		return message, nil
	}
	for _, s := range f.Stacks {
		for _, step := range s.steps(Options{}) {
			functions = append(functions, parse.Frame{Func: closureSuffix.ReplaceAllString(step.frame.Func, "")})
		}
	}
	return message, functions
}
