package parse

import (
	"slices"
	"strings"
)

// failing returns the index of the bucket that holds the failing goroutine.
func (d *draft) failing() int {
	var choices []func(bucket) bool
	switch d.Kind {
	case KindRace:
		return 0
	case KindTimeout, KindDeadlock, KindDump:
		test, _, _ := strings.Cut(d.Test, "/")
		choices = append(choices,
			func(b bucket) bool { return b.runsTest() && test != "" && testOf(b.Frames) == test },
			bucket.runsTest,
			// A signal lands on any goroutine, but the main one is the same in every dump.
			func(b bucket) bool { return b.ID == 1 && b.runsProgram() && !b.takesProfile() },
			func(b bucket) bool { return b.runsProgram() && !b.takesProfile() })
	}
	// Goroutine 0 is the scheduler's, which a signal often finds idle.
	choices = append(choices, func(b bucket) bool { return b.ID != 0 || b.State == "" })
	for _, choice := range choices {
		if i := slices.IndexFunc(d.buckets, choice); i >= 0 {
			return i
		}
	}
	return 0
}

func (b bucket) calls(function string) bool {
	return slices.ContainsFunc(b.Frames, func(f Frame) bool { return f.Func == function })
}

func (b bucket) runsProgram() bool {
	return slices.ContainsFunc(b.Frames, func(f Frame) bool { return !f.Standard() && !f.testMain() }) && !b.calls("testing.(*M).Run")
}

func (b bucket) printsItself() bool {
	return b.calls("runtime/debug.Stack") || b.calls("runtime/debug.PrintStack")
}

func (b bucket) takesProfile() bool {
	return b.calls("runtime/pprof.writeGoroutine") || b.calls("runtime/pprof.writeGoroutineStacks")
}

// runsTest reports whether the goroutine is a test's that waits for no other test.
func (b bucket) runsTest() bool {
	if testOf(b.Frames) == "" && !b.calls("testing.tRunner") {
		return false
	}
	for _, f := range b.Frames {
		if strings.HasPrefix(f.Func, "testing.") {
			return false
		}
		if !f.Standard() {
			return true
		}
	}
	return false
}

// testOf returns the outermost test function among frames.
func testOf(frames []Frame) string {
	for _, f := range slices.Backward(frames) {
		if !strings.HasSuffix(f.File, "_test.go") {
			continue
		}
		_, name := f.split()
		name, _, _ = strings.Cut(name, ".")
		for _, kind := range []string{"Test", "Fuzz", "Benchmark", "Example"} {
			if strings.HasPrefix(name, kind) && name != "TestMain" {
				return name
			}
		}
	}
	return ""
}

// failedTest returns the innermost test that go test names next to a headline.
func failedTest(lines []string, headline int, prefix string) (test string) {
	if headline < 0 {
		return ""
	}
	headline = min(headline, len(lines))
	listed := false
	for _, s := range textLines(lines[headline:], prefix) {
		if name, _, timed := strings.Cut(s, " ("); listed && timed && (test == "" || strings.HasPrefix(name, test+"/")) {
			test = name
		}
		listed = listed || s == "running tests:"
	}
	for _, s := range lines[max(0, headline-8):headline] {
		if _, rest, ok := strings.Cut(s, "--- FAIL: "); ok && !listed {
			test, _, _ = strings.Cut(rest, " ")
		}
	}
	return strings.Clone(clip(strings.Join(strings.Fields(test), "_"), maxContext))
}

// nameTest checks the test that the log names against the frames, which cannot be another test's.
func (d *draft) nameTest() {
	inFrames := testOf(d.Frames)
	if inFrames == "" && d.CreatedBy != nil {
		inFrames = testOf([]Frame{*d.CreatedBy})
	}
	named, _, _ := strings.Cut(d.Test, "/")
	switch {
	case inFrames != "" && inFrames != named:
		d.Test = strings.Join(strings.Fields(inFrames), "_")
	case inFrames == "" && d.Kind != KindTimeout && !d.Truncated && !(bucket{Goroutine: Goroutine{Frames: d.Frames}}).calls("testing.tRunner"):
		d.Test = ""
	}
}
