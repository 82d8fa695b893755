package sentry

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse"
)

// closureName matches what is left of "serve.func1" once sentry-go has cut its caller's name from it.
var closureName = regexp.MustCompile(`^(?:func|gowrap|deferwrap)?\d+(?:\.|$)`)

// goFrames returns the frames as the runtime names them, innermost first, or nil for another language's.
func (s stacktrace) goFrames() []parse.Frame {
	frames := make([]parse.Frame, len(s.Frames))
	inGo, caller := false, ""
	for i, f := range s.Frames {
		name := f.Function
		if caller != "" && closureName.MatchString(name) {
			name = caller + "." + name
		}
		caller = name
		if f.Module != "" {
			name = f.Module + "." + name
		}
		frames[i] = parse.Frame{Func: name, File: cmp.Or(f.AbsPath, f.Filename), Line: f.Line}
		inGo = inGo || strings.HasSuffix(frames[i].File, ".go")
	}
	if !inGo {
		return nil
	}
	slices.Reverse(frames)
	return frames
}
