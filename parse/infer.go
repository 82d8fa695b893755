package parse

import (
	"slices"
	"strings"
)

// A messageClue is a frame of the runtime that tells a failure whose headline is missing.
// debug.SetCrashOutput writes none for a fatal error, and Go's telemetry none at all.
type messageClue struct {
	// function ends the name of one of a stack's innermost standard frames.
	function string
	kind     Kind
	message  string
}

// messageClues are tried in this order. Those of fatal errors count only below a frame that throws one.
var messageClues = []messageClue{
	{"runtime.newstack", KindFatal, "stack overflow"},
	{"runtime.sysMapOS", KindFatal, "runtime: out of memory"},
	{"runtime.sysMap", KindFatal, "runtime: out of memory"},
	{"runtime.(*mcache).allocLarge", KindFatal, "out of memory"},
	{"runtime.(*mcache).refill", KindFatal, "out of memory"},
	{"runtime.checkmcount", KindFatal, "thread exhaustion"},
	{"runtime.newosproc", KindFatal, "newosproc"},
	{"runtime.badPointer", KindFatal, "found bad pointer in Go heap (incorrect use of unsafe or cgo?)"},
	{"runtime.(*mspan).reportZombies", KindFatal, "found pointer to free object"},
	{"runtime.sigpanic", KindFatal, "fault"},
	{"sync.(*RWMutex).rUnlockSlow", KindFatal, "sync: RUnlock of unlocked RWMutex"},
	{"sync.(*Mutex).unlockSlow", KindFatal, "sync: unlock of unlocked mutex"},
	{"sync.(*RWMutex).Unlock", KindFatal, "sync: Unlock of unlocked RWMutex"},
	{"maps.(*Iter).Next", KindFatal, "concurrent map iteration and map write"},
	{"maps.runtime_mapaccess1", KindFatal, "concurrent map read and map write"},
	{"maps.runtime_mapaccess2", KindFatal, "concurrent map read and map write"},
	// The frame that tells a read from a write is mostly hidden. Grouping takes the two for one race.
	{"maps.fatal", KindFatal, "concurrent map access"},

	{"runtime.panicmem", KindPanic, nilDereference},
	{"runtime.panicdivide", KindPanic, "runtime error: integer divide by zero"},
	{"runtime.goPanicIndex", KindPanic, "runtime error: index out of range"},
	{"runtime.goPanicSliceB", KindPanic, "runtime error: slice bounds out of range"},
	{"runtime.goPanicSliceAcap", KindPanic, "runtime error: slice bounds out of range"},
	{"runtime.goPanicSliceAlen", KindPanic, "runtime error: slice bounds out of range"},
}

// inferMessage returns what the innermost frames tell of a failure of that kind, or "".
func inferMessage(kind Kind, frames []Frame) string {
	if kind == KindPanic {
		frames = frames[afterLastPanic(frames, Frame.raisesPanic):]
	}
	frames = frames[:len(frames)-len(skipStandard(frames))]
	for _, c := range messageClues {
		if c.kind == kind && slices.ContainsFunc(frames, func(f Frame) bool { return strings.HasSuffix(f.Func, c.function) }) {
			return c.message
		}
	}
	return ""
}

// throws reports whether the frame is the runtime's, ending the program with a fatal error.
func (f Frame) throws() bool {
	return f.Standard() && (strings.HasSuffix(f.Func, ".throw") || strings.HasSuffix(f.Func, ".fatal"))
}

// blockedForever holds the starts of the states in which nothing outside the program can wake a goroutine.
var blockedForever = []string{"chan ", "select", "sync.", "semacquire"}

func (b bucket) isBlocked() bool { return hasAnyPrefix(b.State, blockedForever) }
