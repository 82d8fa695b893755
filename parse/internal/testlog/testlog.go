// Package testlog reads which tests failed, and why, from the output of go test
// (plain, -v or -json), from gotestsum's summary and from JUnit XML.
package testlog

import (
	"bytes"
	"slices"
	"strings"
)

// These bound memory, whatever the log's size.
const (
	maxFailed   = 20_000 // tests and subtests; later ones are only counted
	maxPassed   = 20_000
	maxPackages = 10_000
	maxName     = 300
	maxLine     = 8 << 10  // the rest of a line is not read
	maxOutput   = 16 << 10 // of each test, the last so many bytes
	maxOutputs  = 16 << 20
)

// Log takes a log in pieces of any size. The zero value is ready for use.
type Log struct {
	// Messages asks for why each test failed, which takes more memory.
	Messages bool

	started bool
	partial []byte // a line whose end has not come
	junit   *bytes.Buffer
	text    textState

	open    map[string]*run // by package; go test's text names a package only at its end, so there it is ""
	latest  *run
	ended   []ending
	failed  []*failedTest
	byName  map[string][]*failedTest
	passed  map[string][]string // the packages in which a test passed
	held    int                 // bytes of output
	spare   *output             // one to use again
	omitted int
	// unread says that a test has failed on a line in a form that is not read here.
	unread     bool
	junitCut   bool
	hasFailure bool
	// compileErrors holds each package's first, and under "" the first of all.
	compileErrors map[string]string
}

// A run is one execution of a package's tests.
type run struct {
	key     string
	outputs map[string]*output // by test; "" is the package's own
	// latest is the output of the test that printed last. Most then pass, so it enters the map only when another prints.
	latest *output
	failed []*failedTest
	passed []string
	// finished says that the test binary gave its verdict, so every failed test is listed.
	finished bool
	// unsure says that some of its output was not read.
	unsure bool
	// unbuilt says that it did not compile.
	unbuilt bool
}

type ending struct {
	pkg      string
	finished bool
}

// A failedTest has no name if it is a package that failed by itself.
type failedTest struct {
	pkg, name string
	output    *output
	build     bool
	// attempt is the last of gotestsum's re-runs in which it failed.
	attempt int
	retried bool
	// summarised says that its output is from gotestsum's summary. The text above that can mix parallel tests' lines.
	summarised bool
}

// Write reads more of the log.
func (l *Log) Write(piece []byte) {
	if !l.started && len(piece) > 0 {
		l.start(piece)
	}
	if l.junit != nil {
		l.keepJUnit(piece)
		return
	}
	for len(piece) > 0 {
		end := bytes.IndexByte(piece, '\n')
		if end < 0 {
			l.partial = append(l.partial, piece[:min(len(piece), maxLine-len(l.partial))]...)
			return
		}
		line := piece[:min(end, maxLine-len(l.partial))]
		if len(l.partial) > 0 {
			line, l.partial = append(l.partial, line...), l.partial[:0]
		}
		l.readLine(line)
		piece = piece[end+1:]
	}
}

// Skim is Write for a caller that needs no test that passed before the first failure. Until then it reads no lines.
func (l *Log) Skim(piece []byte) {
	if l.hasFailure || bytes.Contains(piece, []byte("FAIL")) {
		l.Write(piece)
		return
	}
	rest := piece[bytes.LastIndexByte(piece, '\n')+1:]
	l.partial, l.text.running = append(l.partial[:0], rest[:min(len(rest), maxLine)]...), nil
}

func (l *Log) start(piece []byte) {
	l.started = true
	l.open, l.byName, l.passed, l.compileErrors = map[string]*run{}, map[string][]*failedTest{}, map[string][]string{}, map[string]string{}
	if l.Messages && isJUnit(piece) {
		l.junit = new(bytes.Buffer)
	}
}

var marks = [][]byte{[]byte("FAIL"), []byte("=== RUN"), []byte("_test.go:"), []byte(`"Action":"`)}

// HasMark reports whether a text may come from go test.
func HasMark(text []byte) bool {
	return slices.ContainsFunc(marks, func(mark []byte) bool { return bytes.Contains(text, mark) })
}

// Started reports whether anything has been written.
func (l *Log) Started() bool { return l.started }

func (l *Log) runOf(pkg []byte) *run {
	if l.latest != nil && l.latest.key == string(pkg) {
		return l.latest
	}
	l.latest = l.open[string(pkg)]
	if l.latest == nil {
		l.latest = &run{key: string(pkg), outputs: map[string]*output{}}
		if len(l.open) < maxPackages {
			l.open[l.latest.key] = l.latest
		}
	}
	return l.latest
}

// fail notes that a test failed. Its output may still follow.
func (l *Log) fail(r *run, name []byte) *failedTest {
	test := &failedTest{name: string(name)}
	l.hasFailure = true
	if len(l.failed)+len(r.failed) >= maxFailed {
		l.omitted++
		l.forget(r, name)
		r.unsure = true
		return test
	}
	test.output = l.outputOf(r, name)
	test.output.wanted = true
	r.fileLatest()
	r.failed = append(r.failed, test)
	return test
}

func (l *Log) pass(r *run, name []byte) {
	l.forget(r, name)
	// A crash's frames name no subtest, so those matter only if they have failed before.
	if len(r.passed) < maxPassed && (bytes.IndexByte(name, '/') < 0 || l.byName[string(name)] != nil) {
		r.passed = append(r.passed, string(name))
	}
}

// endRun ends the run that is open under a key, now that its package is known.
func (l *Log) endRun(key, pkg string, passed bool) {
	r := l.open[key]
	if r == nil {
		r = &run{}
	}
	delete(l.open, key)
	l.latest = nil
	r.fileLatest()
	for name := range r.outputs {
		l.forget(r, []byte(name))
	}
	named := len(r.passed)+len(r.failed) > 0
	if (pkg != "" || named) && len(l.ended) < maxPackages {
		l.ended = append(l.ended, ending{pkg, passed || r.finished && !r.unsure})
	}
	for _, name := range r.passed {
		if len(l.passed) < maxPassed && len(l.passed[name]) < 100 {
			l.passed[name] = append(l.passed[name], pkg)
		}
		markRetried(l.byName[name], pkg)
	}
	if passed && !named && len(l.ended) < maxPackages { // without -v, a passing package means that its tests passed
		markRetried(l.failed, pkg)
	}
	for _, test := range r.failed {
		test.pkg = pkg
		l.add(test)
	}
}

func markRetried(tests []*failedTest, pkg string) {
	for _, test := range tests {
		test.retried = test.retried || samePackage(test.pkg, pkg)
	}
}

// add records a failed test. One that is listed again, as in a re-run or a summary, is merged with the first.
func (l *Log) add(test *failedTest) {
	at := slices.IndexFunc(l.byName[test.name], func(other *failedTest) bool { return samePackage(other.pkg, test.pkg) })
	if at < 0 {
		l.failed, l.byName[test.name] = append(l.failed, test), append(l.byName[test.name], test)
		return
	}
	first := l.byName[test.name][at]
	first.attempt, first.retried, first.build = max(first.attempt, test.attempt), false, first.build || test.build
	if len(test.pkg) > len(first.pkg) {
		first.pkg = test.pkg
	}
	if len(first.output.text) == 0 || test.summarised && !first.summarised {
		first.output, test.output, first.summarised = test.output, first.output, test.summarised
	}
	l.held -= len(test.output.text)
}

// samePackage allows for a name that is unknown, and for gotestsum's, which leave out the module.
func samePackage(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	host, _, _ := strings.Cut(b, "/")
	return a == b || a == "" || strings.Contains(host, ".") && (a == "." || strings.HasSuffix(b, "/"+a))
}
