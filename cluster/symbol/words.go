package symbol

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

var (
	assertionWords    = strings.Fields("must assert asserts assertf require invariant panic panicf fatal fatalf throw die unreachable")
	assertionFuncs    = strings.Fields("check checkerr checkerror ensure fail failf abort bug")
	assertionPackages = strings.Fields("must assert asserts assertion require invariant invariants check contract")
	layoutNames       = strings.Fields("internal pkg lib src cmd x")
	utilitySuffixes   = strings.Fields("util utils helper helpers")
)

// Words splits a name at its capitals and underscores, in lower case.
func Words(name string) []string {
	var spaced strings.Builder
	runes := []rune(name)
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
			spaced.WriteByte('_')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return r == '_' })
}

// Cousins reports whether two packages have one name under different parents of
// one tree, as aws/client and gcp/client do. Such packages live side by side.
func Cousins(a, b string) bool {
	const moduleDepth = 3 // above it, a difference is a renamed owner or repository
	parentA, parentB := path.Dir(a), path.Dir(b)
	tree := path.Dir(parentA)
	return parentA != parentB && path.Base(a) == path.Base(b) && tree == path.Dir(parentB) && strings.Count(tree, "/")+1 >= moduleDepth &&
		!slices.Contains(layoutNames, path.Base(parentA)) && !slices.Contains(layoutNames, path.Base(parentB))
}

// Assertion reports whether the function is named as one that fails on behalf of its caller.
func (s Symbol) Assertion() bool {
	if slices.Contains(assertionPackages, s.PackageName()) && s.Receiver == "" {
		return true
	}
	words := Words(s.Func)
	return !s.Closure && !s.Unnamed && len(words) > 0 &&
		(slices.Contains(assertionWords, words[0]) || slices.Contains(assertionFuncs, strings.ToLower(s.Func)))
}

// Utility reports whether the function looks like a general-purpose helper.
func (s Symbol) Utility() bool {
	name := s.PackageName()
	return s.Generic && s.Receiver == "" ||
		slices.ContainsFunc(utilitySuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// Exported reports whether other packages can call the function.
func (s Symbol) Exported() bool { return strings.IndexFunc(s.Func, unicode.IsUpper) == 0 }

// Narrow reports whether the function's name is so long that it likely does one job.
func (s Symbol) Narrow() bool {
	const words = 3
	return !s.Unnamed && len(Words(s.Func)) >= words
}
