package parse

import (
	"path"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/testlog"
)

// Text implements [sift.Sink]. Most logs are no test's, so unless the tests
// were asked for, reading them starts with the first passage that shows one.
func (r *reader) Text(text []byte, skipped bool) {
	switch noCrashYet := r.draft == nil && len(r.finished) == 0; {
	case r.tests.Messages:
		r.tests.Write(text)
	case r.tests.Started() && skipped && noCrashYet:
		r.tests.Skim(text)
	case r.tests.Started() || !skipped && !hasKeptStart(text) && testlog.HasMark(text):
		r.tests.Write(text)
	}
}

func hasKeptStart(text []byte) bool {
	return len(text) >= len(keptStart) && string(text[:len(keptStart)]) == keptStart
}

// endTests compares a log's crashes with its test results, and records the failures that no crash explains.
func (r *reader) endTests(asCrashes bool) {
	results := r.tests.End()
	if results.Cut {
		r.warn(limitJUnit)
	}
	if len(results.Failures) == 0 {
		return
	}
	var crashes []*draft
	r.finished = slices.DeleteFunc(r.finished, func(d *draft) bool {
		switch {
		case d.kept || d.logEnded:
		case d.wasHarmless(results):
			r.explain(stageCount, "no crash: "+d.Test+" printed it and passed, and another test failed")
			r.bytesUsed -= d.bytesUsed
			return true
		default:
			d.takeOutcome(results.Failures)
			crashes = append(crashes, d)
		}
		return false
	})
	r.moreUnexplained += results.Omitted
	for _, f := range results.Failures {
		switch {
		case slices.ContainsFunc(crashes, func(d *draft) bool { return d.accountsFor(f) }):
		case asCrashes && len(r.finished) < maxCrashes:
			failure := failureOf(f)
			failure.Version, _ = r.versions.stated(&failure)
			r.kept = nil
			r.readKept(failure.Text())
		case len(r.unexplained) < maxUnexplained:
			r.unexplained = append(r.unexplained, failureOf(f))
		case !f.Retried:
			r.moreUnexplained++
		}
	}
}

// wasHarmless reports whether a test printed a panic on purpose, or at least without harm.
func (d *draft) wasHarmless(results testlog.Results) bool {
	// In a race or a hang, the goroutine may be left over from a test that is long done.
	ofItsTest := d.Test != "" && (d.Kind == KindPanic || d.Kind == KindTrace)
	return ofItsTest && results.Passed(d.TestPackage(), d.Test, d.head.byRuntime)
}

// takeOutcome copies the fuzz input and the result of retries from the crash's failed tests.
func (d *draft) takeOutcome(failures []testlog.Failure) {
	retried, stands := false, false
	for _, f := range failures {
		if d.accountsFor(f) {
			retried, stands = retried || f.Retried, stands || !f.Retried
			if f.Input != "" {
				d.FuzzInput = f.Input
			}
		}
	}
	d.PassedOnRetry = retried && !stands
}

func (d *draft) accountsFor(f testlog.Failure) bool {
	endsTests := d.head.byRuntime || d.Kind == KindRace
	switch {
	case f.Build:
		return false
	case strings.HasPrefix(f.Message, testlog.RaceMessage):
		return d.Kind == KindRace && f.Concerns(d.TestPackage(), "")
	case f.Line == 0 && endsTests: // it has no reason of its own, and was running when the binary died
		return f.Concerns(d.TestPackage(), "")
	}
	return d.Test != "" && f.Concerns(d.TestPackage(), d.Test)
}

// withoutModule starts the made-up import path of a package that the log names only in part.
const withoutModule = "_"

// failureOf gives a failed test one frame: its failing line, in its top-level function.
func failureOf(f testlog.Failure) Crash {
	function, _, _ := strings.Cut(f.Test, "/")
	switch {
	case f.Build && f.File != "":
		function = filePrefix + strings.ReplaceAll(strings.TrimSuffix(f.File, ".go"), ".", "_")
	case function == "":
		function = "TestMain"
	}
	pkg := path.Clean(f.Package)
	if pkg == "." || (Frame{Func: pkg + "." + function}).Standard() {
		pkg = path.Join(withoutModule, pkg)
	}
	dir, last := path.Split(pkg)
	site := Frame{Func: dir + strings.ReplaceAll(last, ".", "%2e") + "." + function, Line: f.Line}
	if f.File != "" {
		site.File = path.Join(f.Package, f.File) // as -trimpath has it
	}
	return Crash{Kind: KindFailure, Message: f.Message, Test: f.Test, Frames: []Frame{site}, FuzzInput: f.Input, PassedOnRetry: f.Retried}
}

// TestPackage returns the import path of the failing test's package, or "". That
// of a failure lacks its module if the log does, as gotestsum's summary does.
func (c *Crash) TestPackage() string {
	if c.Kind == KindFailure && len(c.Frames) > 0 {
		pkg := c.Frames[0].Package()
		if pkg == withoutModule {
			return ""
		}
		return strings.TrimPrefix(pkg, withoutModule+"/")
	}
	frames := c.Frames
	if c.CreatedBy != nil {
		frames = append(slices.Clip(frames), *c.CreatedBy)
	}
	for _, f := range slices.Backward(frames) {
		if c.Test != "" && testOf([]Frame{f}) != "" {
			return strings.TrimSuffix(f.Package(), "_test")
		}
	}
	return ""
}
