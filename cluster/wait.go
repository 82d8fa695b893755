package cluster

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// What a goroutine can wait for. These words are part of stored fingerprints.
const (
	forLock      = "a lock"
	forReceiver  = "a channel to take its value"
	forCondition = "a condition"
	forChannel   = "a channel"
	forOthers    = "other goroutines to finish"
	forNothing   = "nothing"
	forOutside   = "input or a timer"
)

// hangWeight says how strongly one goroutine in each wait points to a hang. A healthy
// program holds locks briefly, but waits on channels and sockets all day.
var hangWeight = map[string]int{forLock: 64, forReceiver: 32, forNothing: 8, forCondition: 4, forChannel: 4, forOthers: 1, forOutside: 1}

// A wait is the goroutines that are stopped for one reason in one function.
type wait struct {
	what      string
	goroutine parse.Goroutine // the most numerous stack among them
	at        symbol.Symbol
	count     int
	longest   time.Duration
	shortest  time.Duration
	idle      bool
	main      bool // it includes the main goroutine of a deadlock
	holder    bool // it may hold the lock that the foremost wait is for
}

func (w *wait) rank() int {
	switch {
	case w.idle:
		return 0
	case w.longest >= time.Minute:
		return 2 * w.count * hangWeight[w.what]
	}
	return w.count * hangWeight[w.what]
}

// waits returns where the program's goroutines are stopped, the foremost first.
func waits(c *parse.Crash) []*wait {
	type place struct {
		what string
		at   symbol.Symbol
		idle bool
	}
	byPlace := map[place]*wait{}
	var all []*wait
	test := newStuckTest(c)
	leakProfile := slices.ContainsFunc(c.Goroutines, leaked)
	for i, g := range c.Goroutines {
		first := slices.IndexFunc(g.Frames, func(f parse.Frame) bool { return !f.Standard() && !strings.HasSuffix(f.File, "_testmain.go") })
		if first < 0 || slices.ContainsFunc(g.Frames[:first], takesDump) || leakProfile && !leaked(g) {
			continue
		}
		p := place{what: waitsFor(g.State, g.Frames[:first]), at: symbol.Of(g.Frames[first])}
		if c.Kind == parse.KindTimeout {
			p.idle = i > 0 && p.what != forLock && (isIdle(p.what, g, first) || !test.involves(g))
		} else {
			p.idle = !blocksProgram(c, i) && !leaked(g) && isIdle(p.what, g, first)
		}
		w := byPlace[p]
		if w == nil {
			w = &wait{what: p.what, at: p.at, idle: p.idle, goroutine: g, shortest: g.Wait}
			byPlace[p], all = w, append(all, w)
		}
		if cmp.Or(cmp.Compare(g.Count, w.goroutine.Count), slices.CompareFunc(g.Frames, w.goroutine.Frames, byFunc)) > 0 {
			w.goroutine = g
		}
		w.main = w.main || blocksProgram(c, i)
		w.count, w.longest = w.count+max(g.Count, 1), max(w.longest, g.Wait)
		for _, m := range g.Members {
			w.shortest = min(w.shortest, m.Wait)
		}
	}
	slices.SortStableFunc(all, func(a, b *wait) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), cmp.Compare(hangWeight[b.what], hangWeight[a.what]), cmp.Compare(a.at.Local(), b.at.Local()))
	})
	if len(all) > 0 && all[0].what == forLock {
		for _, w := range all[1:] {
			w.holder = mayHold(w, all[0].at)
		}
	}
	return all
}

// blocksProgram reports whether the i-th goroutine is the main one of a deadlock,
// which is never merely idle.
func blocksProgram(c *parse.Crash, i int) bool { return c.Kind == parse.KindDeadlock && i == 0 }

// leaked reports whether the runtime found that a goroutine can never wake.
// Beside such a one, the others are healthy.
func leaked(g parse.Goroutine) bool { return strings.Contains(g.State, "(leaked)") }

// takesDump marks the goroutine that printed the others, which is running in every such dump.
func takesDump(f parse.Frame) bool {
	return f.Func == "runtime.Stack" || strings.HasPrefix(f.Func, "runtime/pprof.")
}

func byFunc(a, b parse.Frame) int { return strings.Compare(a.Func, b.Func) }

// waitsFor reads a wait from a goroutine's state and its innermost, standard
// frames. States alone do not tell: Go 1.19 calls most waits "semacquire", and a
// profile gives none.
func waitsFor(state string, inner []parse.Frame) string {
	for _, f := range slices.Backward(inner) {
		switch name := strings.TrimPrefix(f.Func, "internal/"); {
		case strings.HasPrefix(name, "sync.(*WaitGroup).Wait"), name == "testing.(*T).Run":
			return forOthers
		case strings.HasPrefix(name, "sync.(*Cond)."):
			return forCondition
		case strings.HasPrefix(name, "sync.(*") && strings.HasSuffix(name, "Lock") && state != "running" && state != "runnable":
			return forLock
		case strings.HasPrefix(name, "runtime.chansend"):
			return forReceiver
		case strings.HasPrefix(name, "poll."), name == "time.Sleep", strings.HasPrefix(name, "syscall."):
			return forOutside
		}
	}
	switch {
	case strings.HasPrefix(state, "chan send"):
		return forReceiver
	case strings.HasPrefix(state, "sync.") && strings.Contains(state, "Lock"):
		return forLock
	case strings.HasPrefix(state, "runn"):
		return forNothing
	case state == "IO wait" || state == "sleep" || state == "syscall":
		return forOutside
	}
	return forChannel
}

// isIdle reports whether a goroutine only waits for work: for the world outside,
// or on a channel in the loop that it was started to run.
func isIdle(what string, g parse.Goroutine, first int) bool {
	if what != forChannel && what != forCondition {
		return what == forOutside
	}
	depth := 0
	for _, f := range g.Frames[first:] {
		if f.Standard() {
			continue
		}
		// A closure here only starts the loop, and says nothing about depth.
		if s := symbol.Of(f); !s.Closure && !s.Generated {
			depth++
			if depth > 1 {
				return false
			}
		}
	}
	// Below a standard function, such as a query, it waits for an answer.
	return first == 0 || onlyReports(g.Frames[first-1]) || what == forCondition
}

// mayHold reports whether goroutines are stopped inside the object whose lock is
// waited for. Those that wait for a lock themselves must have come through
// another of its methods.
func mayHold(w *wait, locked symbol.Symbol) bool {
	var inside []string
	for _, f := range w.goroutine.Frames {
		if !strings.Contains(f.Func, locked.Receiver) {
			continue
		}
		s := symbol.Of(f)
		if s.Package == locked.Package && s.Receiver == locked.Receiver && !s.Generated && !slices.Contains(inside, s.Func) {
			inside = append(inside, s.Func)
		}
		if len(inside) > 1 {
			break
		}
	}
	switch {
	case locked.Receiver == "" && (w.idle || locked.Package == "main"): // nothing ties it to the lock
		return false
	case w.what == forLock:
		return len(inside) > 1
	}
	return len(inside) > 0
}

// A stuckTest holds the functions and types on the stack of a test that timed out.
type stuckTest map[string]bool

func newStuckTest(c *parse.Crash) stuckTest {
	test := stuckTest{}
	if c.Kind == parse.KindTimeout {
		for _, f := range c.Frames {
			if !f.Standard() {
				test[owner(f)] = true
			}
		}
	}
	return test
}

// involves reports whether the stuck test started a goroutine. Earlier tests may have leaked others.
func (t stuckTest) involves(g parse.Goroutine) bool {
	return g.CreatedBy != nil && t[owner(*g.CreatedBy)]
}

// owner names a method's type, or a plain function.
func owner(f parse.Frame) string {
	s := symbol.Of(f)
	return s.Package + "." + cmp.Or(s.Receiver, s.Func)
}
