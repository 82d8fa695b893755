// Package parse reads Go crashes from text, in whatever state a terminal, log
// shipper or web page left it. It uses no database, network or file system.
package parse

import "time"

// Kind says how a program failed.
type Kind string

// The kinds of crash.
const (
	KindPanic    Kind = "panic"    // also one that was recovered and logged
	KindFatal    Kind = "fatal"    // the runtime gave up, as on a concurrent map write
	KindSignal   Kind = "signal"   // a fault outside Go's panics, as in cgo
	KindRace     Kind = "race"     // a report of the race detector
	KindTimeout  Kind = "timeout"  // of go test
	KindDeadlock Kind = "deadlock" // all goroutines are asleep
	KindDump     Kind = "dump"     // SIGQUIT or a goroutine profile
	KindTrace    Kind = "trace"    // frames with no headline
	KindFailure  Kind = "failure"  // a test or its build failed, with no stack: see [Logs]
)

// Report is what one log or paste holds.
type Report struct {
	Crashes []Crash
	// Text is all that is worth keeping of the input: the crashes, a few lines
	// around each, their log records, and the line that gave the version. It is valid UTF-8 without
	// NUL, and reading it again gives the same crashes.
	Text string
	// Parts is Text cut into one piece for each crash. Reading a piece gives its crash alone.
	Parts []string
	// Above holds, for each part, a few lines of the log above those that it keeps. They may name a secret that it holds.
	Above [][]string `json:"-"`
	// Language names another language whose trace the input holds, such as
	// "Java". It is set only when there are no crashes.
	Language string
	// Warnings names each limit that cut something, in words for a person. Text and each of Parts hold them too.
	Warnings []string
}

// Crash is one failure.
type Crash struct {
	Kind Kind
	// Message is the headline without "panic: ", "fatal error: " or "[recovered]".
	Message string
	// Frames is the failing goroutine, innermost first. In a timeout it is the
	// stuck test's goroutine, and in a race the later access.
	Frames    []Frame
	CreatedBy *Frame
	// Previous is the earlier access of a race.
	Previous []Frame
	// Goroutines holds every goroutine, the failing one first and alone, the
	// others with equal stacks counted together.
	Goroutines []Goroutine

	Test         string // the failing test, if any
	Signal       string // such as "SIGSEGV"
	FaultAddress string // such as "0x18"
	Version      string // the program's own, never Go's or a dependency's
	// NamedVersions is set if Version is not. It holds versions that a form gives of programs which the
	// frames do not name, as in "shelf/1.4.2". [Crash.VersionOf] picks the project's.
	NamedVersions string
	GoVersion     string
	OS, Arch      string

	// FuzzInput is the file that go test wrote the failing input to, in the test's package.
	FuzzInput string
	// PassedOnRetry says that the log shows its test passing when it was run again.
	PassedOnRetry bool

	// LogFile names the log that it was found in, if that was given to [Logs.AddFile].
	LogFile string

	// Truncated says that the failing goroutine's stack was cut.
	Truncated bool
}

// Goroutine is one goroutine, or several with the same state and stack.
type Goroutine struct {
	ID        int // the first one's; 0 if the text gave none
	Count     int
	State     string        // such as "chan receive"
	Wait      time.Duration // the longest among them
	Frames    []Frame       // with the first one's arguments
	CreatedBy *Frame
	// Members lists those of the goroutines whose numbers the text gave, the first one first.
	Members []Member
}

// Member is one of several goroutines with the same state and stack.
type Member struct {
	ID   int
	Wait time.Duration
	// Parent is the goroutine that started it, or 0. It and Arguments are kept only
	// in a hang, and only as long as the report has room for the goroutine's own text.
	Parent    int
	Arguments Arguments
}

// Frame is one call in a stack.
type Frame struct {
	// Func is the symbol as the runtime printed it, without arguments. If the text
	// shows only a file, it is made up from that, as in "store.file_cache".
	Func string `json:"func"`
	// File is the path as the runtime printed it, or empty if the text shows none.
	File string `json:"file"`
	Line int    `json:"line"`
	// Args holds the argument words that the runtime printed, flattened. It is nil
	// if it printed none, as for an inlined call, and empty for a function that takes none.
	Args []uint64 `json:"-"`
	// Zero has bit i set if Args[i] is part of an argument that was surely nil or
	// zero: one printed as all 0x0, without "?".
	Zero uint16 `json:"-"`
	// Home is the import path of File, if that is in another module than Func says. Before
	// Go 1.27, an inlined closure bears its caller's name, even on a dependency's file.
	Home string `json:"home,omitempty"`
}
