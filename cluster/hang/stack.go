package hang

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// Kind is what a goroutine waits for.
type Kind string

// The kinds of wait.
const (
	ForLock   Kind = "a lock"
	Send      Kind = "a channel to take its value"
	Condition Kind = "a condition"
	Receive   Kind = "a channel"
	Select    Kind = "one of several channels"
	Others    Kind = "other goroutines to finish"
	Running   Kind = "nothing"
	Outside   Kind = "input or a timer"
)

// A stack is the goroutines of a dump that have the same state and frames.
type stack struct {
	*parse.Goroutine
	// first is the innermost frame outside the standard library. If there is none,
	// standard is set, and it is the innermost one outside the runtime.
	first    int
	standard bool
	at       symbol.Symbol // of that frame
	kind     Kind
	lines    []*Line // by frame
	level    level
	wait     *wait
	// leads says that it is the goroutine that a deadlock or a test's timeout is about.
	leads bool
}

// newStack returns nil for a goroutine that is no part of the program.
func newStack(g *parse.Goroutine, code *Code) *stack {
	s := &stack{Goroutine: g, first: slices.IndexFunc(g.Frames, inProgram)}
	if s.first < 0 {
		s.standard = true
		s.first = slices.IndexFunc(g.Frames, isCaller)
	}
	if s.first < 0 || slices.ContainsFunc(g.Frames[:s.first+1], takesDump) {
		return nil
	}
	s.at, s.lines = symbol.Of(g.Frames[s.first]), code.linesOf(g.Frames)
	s.kind = s.waitsFor()
	return s
}

func inProgram(f parse.Frame) bool {
	return !f.Standard() && !strings.HasSuffix(f.File, "_testmain.go") && !symbol.Of(f).Generated
}

// takesDump marks the goroutine that printed the others, or sent the signal. It is running in every such dump.
func takesDump(f parse.Frame) bool {
	return f.Func == "runtime.Stack" || f.Func == "syscall.Kill" || f.Func == "os.(*Process).Signal" || strings.HasPrefix(f.Func, "runtime/pprof.")
}

func isLockCall(f parse.Frame) bool {
	name := strings.TrimPrefix(f.Func, "internal/")
	return strings.HasPrefix(name, "sync.(*") && strings.HasSuffix(name, "Lock")
}

// inner returns the standard frames that the goroutine waits in.
func (s *stack) inner() []parse.Frame { return s.Frames[:s.first] }

func (s *stack) calls(function string) bool {
	return slices.ContainsFunc(s.Frames, func(f parse.Frame) bool { return f.Func == function })
}

func (s *stack) count() int { return max(s.Count, 1) }

// runningStates start the states of a goroutine that runs, or that only the runtime holds up.
var runningStates = []string{"runn", "GC assist", "preempted", "copystack", "garbage collection", "wait for GC", "stopping the world"}

// waitsFor reads a wait from a goroutine's frames, its state and its line. States
// alone do not tell: Go 1.19 calls most waits "semacquire", and a profile gives none.
func (s *stack) waitsFor() Kind {
	if slices.ContainsFunc(runningStates, func(start string) bool { return strings.HasPrefix(s.State, start) }) {
		return Running
	}
	for _, f := range slices.Backward(s.inner()) {
		switch name := strings.TrimPrefix(f.Func, "internal/"); {
		case strings.HasPrefix(name, "sync.(*WaitGroup).Wait"), name == "testing.(*T).Run":
			return Others
		case strings.HasPrefix(name, "sync.(*Cond).Wait"):
			if slices.ContainsFunc(s.inner(), isLockCall) { // it was woken
				return ForLock
			}
			return Condition
		case isLockCall(f):
			return ForLock
		case strings.HasPrefix(name, "runtime.chansend"):
			return Send
		case strings.HasPrefix(name, "poll."), name == "time.Sleep", strings.HasPrefix(name, "syscall."), name == "os/signal.signal_recv":
			return Outside
		}
	}
	line := s.lines[s.first]
	switch {
	case strings.HasPrefix(s.State, "chan send"):
		return Send
	case strings.HasPrefix(s.State, "sync.") && strings.Contains(s.State, "Lock"):
		return ForLock
	case s.State == "IO wait" || s.State == "sleep" || s.State == "syscall":
		return Outside
	case s.State == "semacquire" && !slices.ContainsFunc(s.inner(), func(f parse.Frame) bool { return f.Package() == "sync" }):
		return Running // it was starting a collection when the dump stopped the world
	case strings.HasPrefix(s.State, "select"):
		return Select
	case s.State == "" && line != nil && !s.inLibrary():
		return cmp.Or(line.Channel, Running)
	}
	return Receive
}

// innermost returns the function that the goroutine has stopped in, past the runtime and package sync.
func (s *stack) innermost() parse.Frame {
	return s.Frames[max(slices.IndexFunc(s.Frames, isCaller), 0)]
}

func isCaller(f parse.Frame) bool { return !symbol.Of(f).Runtime() && f.Package() != "sync" }

// inLibrary reports whether the goroutine waits below a standard function, such as a query, and so for an answer.
func (s *stack) inLibrary() bool {
	if s.first == 0 {
		return false
	}
	return isCaller(s.Frames[s.first-1])
}

func (s *stack) onChannel() bool { return s.kind == Receive || s.kind == Select }

// depth counts the program's functions on the stack. A closure only starts a loop, and does not count.
func (s *stack) depth() (n int) {
	for _, f := range s.Frames[s.first:] {
		if inProgram(f) && !symbol.Of(f).Closure {
			n++
		}
	}
	return n
}

// looped reports whether the source shows the wait to be what a loop comes back to, itself or through a queue's methods.
// A wait further inside is part of the work that the loop does.
func (s *stack) looped() bool {
	reach := 2
	if s.kind == Receive {
		reach = 1
	}
	near := s.lines[s.first:min(s.first+reach+1, len(s.lines))]
	return slices.ContainsFunc(near, func(l *Line) bool { return l != nil && l.Looped })
}

func (s *stack) timed() bool { return s.lines[s.first] != nil && s.lines[s.first].Timed }

func (s *stack) listens() bool {
	return slices.ContainsFunc(s.Frames, func(f parse.Frame) bool { return f.Standard() && strings.HasSuffix(f.Func, ").Accept") })
}

func (s *stack) isMain() bool { return s.calls("main.main") }

// servesRequest reports whether the goroutine runs a handler, which is meant to return.
func (s *stack) servesRequest() bool {
	return !s.standard && slices.ContainsFunc(s.Frames, func(f parse.Frame) bool {
		return strings.HasSuffix(f.Func, ".ServeHTTP") || strings.HasSuffix(f.Func, "grpc.(*Server).processUnaryRPC")
	})
}

func (s *stack) isTest() bool {
	return s.calls("testing.tRunner") || slices.ContainsFunc(s.Frames[s.first:], isTestFunc)
}

func isTestFunc(f parse.Frame) bool {
	s := symbol.Of(f)
	return s.Receiver == "" && !s.Closure && strings.HasPrefix(s.Func, "Test") && !f.Standard()
}

// leaked reports whether the runtime found that the goroutine can never wake.
func (s *stack) leaked() bool { return strings.Contains(s.State, "(leaked)") }

// root returns the outermost frame outside the standard library.
func (s *stack) root() parse.Frame {
	for _, f := range slices.Backward(s.Frames) {
		if inProgram(f) {
			return f
		}
	}
	return s.Frames[s.first]
}

// scopes returns the functions that the goroutine is inside and, if wide, their types too.
func (s *stack) scopes(wide bool) map[string]bool {
	scopes := map[string]bool{}
	for _, f := range s.Frames {
		if inProgram(f) {
			scopes[declaration(f)] = true
			scopes[owner(f)] = scopes[owner(f)] || wide
		}
	}
	maps.DeleteFunc(scopes, func(_ string, in bool) bool { return !in })
	return scopes
}

// starters returns the functions and types that may have started the goroutine. A profile shows no
// go statement, and WaitGroup.Go's tells nothing, but a closure is mostly started where it is written.
func (s *stack) starters() (starters []string) {
	if s.CreatedBy != nil && inProgram(*s.CreatedBy) {
		starters = []string{declaration(*s.CreatedBy), owner(*s.CreatedBy)}
	}
	switch root := s.root(); {
	case symbol.Of(root).Closure:
		starters = append(starters, declaration(root), owner(root))
	case symbol.Of(root).Receiver != "":
		starters = append(starters, owner(root))
	}
	slices.Sort(starters)
	return slices.Compact(starters)
}

// declaration names the declared function that a frame is in.
func declaration(f parse.Frame) string {
	s := symbol.Of(f)
	s.Closure = false
	return s.Package + "." + s.Local()
}

// owner names a method's type, or a plain function.
func owner(f parse.Frame) string {
	s := symbol.Of(f)
	return s.Package + "." + cmp.Or(s.Receiver, s.Func)
}

func isClosureOf(f, outer parse.Frame) bool { return strings.HasPrefix(f.Func, outer.Func+".func") }
