package hang

import (
	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// Code is what the source shows of a dump's frames.
type Code struct {
	Lines map[Place]*Line
	// Leaks lists, by a lock's key, the ways in which a function ends without releasing it.
	Leaks map[string][]Leak
}

// Place is where a frame stands.
type Place struct {
	Func, File string
	Line       int
	// Callee is the bare name of the function that it is calling, if the dump shows one.
	Callee string
}

// Frame returns a frame at the place.
func (p Place) Frame() parse.Frame { return parse.Frame{Func: p.Func, File: p.File, Line: p.Line} }

// Line is what a function has done by the time it stands on a line, and what it does there.
type Line struct {
	// Held lists the locks that it has taken, and Released those of its callers that it has let go.
	Held     []Held
	Released []Lock
	// Ordered says that it has sorted things or compared two alike, as code does that takes locks in a safe order.
	Ordered bool
	// Takes is the lock that the line takes, or the sync.Once that it runs.
	Takes *Lock
	// Yields is the lock that a sync.Cond lets go while the line waits on it, as far as that is known.
	Yields *Lock

	// Channel is what the line does with a channel: Send, Receive or Select.
	Channel Kind
	// Timed says that a timer ends that wait, and Offers that a case of its select sends.
	Timed, Offers bool
	// Looped says that the line is inside a loop with no set end.
	Looped bool

	// Params lists the function's receiver and parameters, and Args what the line passes to its callee as those.
	Params []Param
	Args   []string
}

// Param is a function's parameter.
type Param struct {
	// Name is "_" if the function assigns to it.
	Name string
	// Arg is its place among the arguments that the runtime prints, or -1 unless it is a pointer whose place is known.
	Arg int
}

// Lock is a lock as a line of code names it.
type Lock struct {
	// Key is equal for one field of one type, or for one variable. Name is for people, as in "Store.mu".
	Key, Name string
	// Owner is the expression whose field it is, as "s" in s.mu, or else the lock's variable.
	Owner string
	// Single says that the program has only one, as it is a package's variable.
	Single bool
	Read   bool
	Once   bool
}

// Held is a lock that a function has taken.
type Held struct {
	Lock
	Line int
	// Sure is false if only some paths hold it.
	Sure bool
}

// Leak is a function's exit that leaves a lock locked.
type Leak struct {
	Taken parse.Frame
	Exit  int // its line
	Read  bool
}

// Places lists where a dump's goroutines stand in code outside the standard library,
// and reports whether any of them waits for a lock.
func Places(c *parse.Crash) (places []Place, locks bool) {
	seen := map[Place]bool{}
	for _, g := range c.Goroutines {
		for i, f := range g.Frames {
			if f.Standard() {
				locks = locks || isLockCall(f)
				continue
			}
			if p := placeOf(g.Frames, i); !seen[p] {
				seen[p], places = true, append(places, p)
			}
		}
	}
	return places, locks
}

func placeOf(frames []parse.Frame, i int) Place {
	p := Place{Func: frames[i].Func, File: frames[i].File, Line: frames[i].Line}
	if i > 0 {
		if callee := symbol.Of(frames[i-1]); !callee.Runtime() && !callee.Closure {
			p.Callee = callee.Func
		}
	}
	return p
}

// linesOf returns what is known of each frame, or nil where nothing is.
func (c *Code) linesOf(frames []parse.Frame) []*Line {
	lines := make([]*Line, len(frames))
	for i, f := range frames {
		if c != nil && !f.Standard() {
			lines[i] = c.Lines[placeOf(frames, i)]
		}
	}
	return lines
}
