package testlog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Failure is a failed test, or several subtests that failed on one line.
type Failure struct {
	// Test is empty if the package failed by itself.
	Package, Test string
	// Build says that it did not compile.
	Build bool
	Reason
	// Input is the file that a fuzz test has written.
	Input string
	// Retried says that it passed when it was run again.
	Retried bool
}

// Results is what a whole log says.
type Results struct {
	Failures []Failure
	// Omitted counts the failed tests past the limit.
	Omitted int
	// Cut says that the end of a JUnit file was not read.
	Cut bool

	log *Log
}

// End reads what is left. Nothing may be written afterwards.
func (l *Log) End() Results {
	if l.junit != nil {
		l.readJUnit()
	} else if l.started {
		l.Write([]byte("\n"))
		l.endText("", false)
	}
	for _, pkg := range slices.Sorted(maps.Keys(l.open)) {
		l.endRun(pkg, pkg, false)
	}
	results := Results{Omitted: l.omitted, Cut: l.junitCut, log: l}
	parents, alike := l.parents(), map[Failure]int{}
	for _, test := range l.failed {
		f := l.describe(test)
		// A test fails with its subtests, and a package with its tests, whatever else it has logged.
		ownReason := len(test.output.errors) > 0 || f.Line != 0 && failureWords.MatchString(f.Message) || f.Input != "" || f.Build
		if !ownReason && slices.ContainsFunc(parents[f.Test], func(pkg string) bool { return samePackage(pkg, f.Package) }) {
			continue
		}
		top, _, _ := strings.Cut(f.Test, "/")
		line := Failure{Package: f.Package, Test: top, Reason: Reason{File: f.File, Line: f.Line}, Retried: f.Retried}
		if at, ok := alike[line]; ok {
			results.Failures[at].Test = commonTest(results.Failures[at].Test, f.Test)
		} else {
			alike[line], results.Failures = len(results.Failures), append(results.Failures, f)
		}
	}
	return results
}

// parents lists, for each name that a failed test lies under, the packages in which one does.
func (l *Log) parents() map[string][]string {
	parents := map[string][]string{}
	for _, test := range l.failed {
		for name := test.name; name != ""; {
			name = name[:max(0, strings.LastIndexByte(name, '/'))]
			if known := parents[name]; len(known) == 0 || known[len(known)-1] != test.pkg {
				parents[name] = append(known, test.pkg)
			}
		}
	}
	return parents
}

func (l *Log) describe(test *failedTest) Failure {
	f, text := Failure{Package: test.pkg, Test: test.name, Build: test.build, Retried: test.retried}, test.output.String()
	switch {
	case test.build:
		f.Reason = buildReason(cmp.Or(l.compileErrors[test.pkg], l.compileErrors[test.pkg+"_test"], l.compileErrors[""]))
	case test.name == "":
		f.Reason = packageReason(text)
	default:
		f.Reason, f.Input = testReason(cmp.Or(unescape(test.output.errors), text)), fuzzInput(text)
	}
	return f
}

func commonTest(a, b string) string {
	for !under(b, a) {
		a = a[:max(0, strings.LastIndexByte(a, '/'))]
	}
	return a
}

// under reports whether a test is another, or one of its subtests. All are under "".
func under(test, other string) bool {
	return other == "" || test == other || strings.HasPrefix(test, other+"/")
}

// Concerns reports whether a failure is that of a test, or of one above or under it.
func (f Failure) Concerns(pkg, test string) bool {
	return samePackage(f.Package, pkg) && (under(f.Test, test) || under(test, f.Test))
}

// Passed reports whether a test is known to have passed each time. If a crash of it
// would have ended the test binary, that must also be known to have finished.
func (r Results) Passed(pkg, test string, fatal bool) bool {
	test, _, _ = strings.Cut(test, "/")
	inPackage := func(other string) bool { return samePackage(pkg, other) }
	if r.Omitted > 0 || r.log.unread || slices.ContainsFunc(r.log.byName[test], func(t *failedTest) bool { return inPackage(t.pkg) }) {
		return false
	}
	finished := false
	for _, e := range r.log.ended {
		if inPackage(e.pkg) && (e.pkg == pkg || !fatal) {
			finished = e.finished
			if !finished {
				break
			}
		}
	}
	return finished || !fatal && slices.ContainsFunc(r.log.passed[test], inPackage)
}
