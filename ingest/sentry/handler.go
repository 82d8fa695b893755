package sentry

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/dejapanic/dejapanic/parse"
)

// belowHandlers ends a panic's stack where it was first raised. The SDK takes out the runtime's frames, which would show that.
func belowHandlers(frames []parse.Frame, sdk string) []parse.Frame {
	if !trimsHandlers(sdk) {
		frames = belowOwnHandler(frames)
	}
	return belowReraisers(frames)
}

// trimsHandlers reports whether sentry-go, at this version, leaves out the function that called it to recover.
func trimsHandlers(sdk string) bool { return semver.Compare("v"+sdk, "v0.49.0") >= 0 }

// belowOwnHandler takes off the deferred function that recovered a panic, and what it called.
func belowOwnHandler(frames []parse.Frame) []parse.Frame {
	const reach = 3
	for i := min(reach, len(frames)-1) - 1; i >= 0; i-- {
		if isHandler(frames[i], frames[i+1:], i == 0) {
			return frames[i+1:]
		}
	}
	return frames
}

var (
	recovererName = regexp.MustCompile(`(?i)\.(?:\w*(?:recover|recovery|recoverer)|\w*(?:recover|handle|catch|capture|report)\w*panics?|panichandler|recover\w*sentry)(?:\.func[\d.]+|[.\d]*)$`)
	closureSuffix = regexp.MustCompile(`\.(?:func)?\d+$`)
)

// isHandler knows a function by a name such as recoverPanic, or as a closure that may be deferred.
func isHandler(f parse.Frame, callers []parse.Frame, innermost bool) bool {
	if closureSuffix.MatchString(f.Func) {
		return deferredBy(f, callers) >= 0 && (innermost || recovererName.MatchString(f.Func))
	}
	return innermost && recovererName.MatchString(f.Func)
}

// deferredBy returns which caller has made a closure above the line that it has reached, as a deferred one is, or -1:
//
//	defer func() { sentry.CurrentHub().Recover(recover()) }() // serve.func1
//	next(w, r)                                                // serve
func deferredBy(f parse.Frame, callers []parse.Frame) int {
	maker := closureSuffix.ReplaceAllString(f.Func, "")
	if i := slices.IndexFunc(callers, func(c parse.Frame) bool { return c.Func == maker }); i >= 0 && maker != f.Func && f.Line < callers[i].Line {
		return i
	}
	return -1
}

var (
	// spanEnd records a panic, and raises it again.
	spanEnd = regexp.MustCompile(`^go\.opentelemetry\.io/otel/sdk/trace\.\(\*recordingSpan\)\.End(?:\.\w+)?$`)
	// nextHandler is what a middleware calls: in net/http, gin and gRPC, or another middleware's closure.
	nextHandler = regexp.MustCompile(`(?:\.ServeHTTP|\.Next|_Handler|\.func[\d.]+)$`)
)

// belowReraisers takes off the middlewares that saw a panic before the SDK did, and raised it again. All the
// panics that pass through such a middleware would otherwise have it as their site. A callback may look deferred too, so its maker must be a middleware.
func belowReraisers(frames []parse.Frame) []parse.Frame {
	for ; len(frames) > 1; frames = frames[1:] {
		callers := frames[1:]
		maker := deferredBy(frames[0], callers)
		inMiddleware := maker > 0 && nextHandler.MatchString(callers[maker-1].Func) && !strings.HasPrefix(callers[maker-1].Func, callers[maker].Func+".")
		if !inMiddleware && !spanEnd.MatchString(frames[0].Func) {
			break
		}
	}
	return frames
}
