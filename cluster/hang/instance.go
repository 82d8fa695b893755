package hang

import (
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse"
)

// An instance is one lock of the many that a type may have, as far as a goroutine shows which.
type instance struct {
	Lock
	// frame and line are where the goroutine takes it, and sure is false if it may not have.
	frame, line int
	sure        bool
	// object is the address of the lock's owner, and address that of the lock. Either may be 0.
	object, address uint64
	// origin is the outermost frame to which the owner can be followed, and path what that calls it.
	origin int
	path   string
}

// locksOf returns the locks that a stack holds, and the one that it waits for, if the source shows it.
func locksOf(s *stack) (held []instance, wanted *instance) {
	taking := s.taking()
	for i, line := range slices.Backward(s.lines) {
		if line == nil {
			continue
		}
		for _, released := range line.Released {
			held = withoutLast(held, func(h instance) bool { return h.Key == released.Key })
		}
		for _, h := range line.Held {
			// The body of a loop over a function is a second frame of the same function.
			again := slices.ContainsFunc(held, func(o instance) bool {
				return o.line == h.Line && o.Key == h.Key && strings.Contains(s.Frames[i].Func, "-range")
			})
			if !again {
				held = append(held, s.trace(instance{Lock: h.Lock, frame: i, line: h.Line, sure: h.Sure}))
			}
		}
		if line.Takes == nil {
			continue
		}
		taken := s.trace(instance{Lock: *line.Takes, frame: i, line: s.Frames[i].Line, sure: true})
		if i == taking {
			taken.Read = slices.ContainsFunc(s.inner(), func(f parse.Frame) bool { return strings.HasSuffix(f.Func, ").RLock") })
			wanted = &taken
		} else if taken.Once {
			held = append(held, taken)
		}
	}
	// A goroutine that was woken from a condition takes its lock again.
	if line := s.lines[s.first]; taking >= 0 && wanted == nil && line != nil && line.Yields != nil {
		wanted = new(s.trace(instance{Lock: *line.Yields, frame: s.first, line: s.Frames[s.first].Line, sure: true}))
	}
	if slices.ContainsFunc(s.inner(), func(f parse.Frame) bool { return f.Func == "sync.(*Cond).Wait" }) {
		held = s.withoutYielded(held)
	}
	return held, wanted
}

// taking returns the frame that is taking a lock, past any wrappers of the lock's methods, or -1.
func (s *stack) taking() int {
	if !slices.ContainsFunc(s.inner(), isLockCall) || s.inLibrary() {
		return -1
	}
	i := s.first
	for i+1 < len(s.Frames) && strings.HasSuffix(s.Frames[i].Func, "Lock") && s.lines[i+1] != nil && s.lines[i+1].Takes != nil {
		i++
	}
	return i
}

// withoutYielded drops the lock that a condition lets go. If the source does not show which, it is the last one taken.
func (s *stack) withoutYielded(held []instance) []instance {
	if line := s.lines[s.first]; line != nil && line.Yields != nil {
		if i := slices.IndexFunc(held, func(h instance) bool { return h.Key == line.Yields.Key }); i >= 0 {
			return slices.Delete(held, i, i+1)
		}
	}
	if s.inLibrary() {
		return held
	}
	return withoutLast(held, func(h instance) bool { return !h.Once })
}

func withoutLast(held []instance, is func(instance) bool) []instance {
	for i, h := range slices.Backward(held) {
		if is(h) {
			return slices.Delete(held, i, i+1)
		}
	}
	return held
}

// trace follows a lock's owner out through the calls that passed it in.
func (s *stack) trace(in instance) instance {
	s.follow(in, func(frame int, path string) { in.origin, in.path = frame, path })
	return in
}

// follow visits each frame that has a lock's owner, with its name there, from the inside out.
func (s *stack) follow(in instance, visit func(frame int, path string)) {
	for frame, path := in.frame, in.Owner; ; frame++ {
		visit(frame, path)
		root := path[:strings.IndexAny(path+".", ".[(")]
		param := slices.IndexFunc(s.lines[frame].Params, func(p Param) bool { return p.Name == root })
		if param < 0 || frame+1 == len(s.lines) || s.lines[frame+1] == nil || len(s.lines[frame+1].Args) != len(s.lines[frame].Params) {
			return
		}
		path = s.lines[frame+1].Args[param] + path[len(root):]
	}
}

// objectOf returns the address of a lock's owner in one goroutine, or 0.
func (s *stack) objectOf(in instance, args parse.Arguments) (object uint64) {
	s.follow(in, func(frame int, path string) {
		for _, p := range s.lines[frame].Params {
			if p.Name == path && object == 0 {
				object = args.At(frame, p.Arg)
			}
		}
	})
	return object
}

// addressOf returns the address of the lock that one goroutine waits for, or 0.
func (s *stack) addressOf(args parse.Arguments) uint64 {
	// Where a sync.RWMutex has its two semaphores.
	const writerSem, readerSem = 8, 12
	var semaphore uint64
	for i, f := range s.inner() {
		first := args.At(i, 0)
		switch name := strings.TrimPrefix(f.Func, "internal/"); {
		case name == "sync.(*Mutex).lockSlow" && first != 0:
			return first
		case name == "runtime.semacquire1":
			semaphore = first
		case name == "sync.(*Mutex).Lock":
			semaphore = 0
		case name == "sync.(*RWMutex).Lock" && semaphore != 0:
			return semaphore - writerSem
		case name == "sync.(*RWMutex).RLock" && semaphore != 0:
			return semaphore - readerSem
		case isLockCall(f) && first != 0:
			return first
		}
	}
	return 0
}

// A match says whether two instances with one key are one lock.
type match int

const (
	different match = iota
	// unlikely is two expressions of one goroutine, such as from.mu and to.mu.
	unlikely
	possible
	same
)

// maxOffset is further than a lock lies from the start of its struct.
const maxOffset = 4 << 10

// matchOf compares a lock that is wanted with one that another goroutine has.
func matchOf(wanted, held instance) match {
	known := func(equal bool) match {
		if equal {
			return same
		}
		return different
	}
	switch {
	case wanted.Single:
		return same
	case wanted.object != 0 && held.object != 0:
		return known(wanted.object == held.object)
	case wanted.address != 0 && held.address != 0:
		return known(wanted.address == held.address)
	case wanted.address == 0 || held.object == 0:
		return possible
	case wanted.address == held.object:
		return same
	case wanted.address-held.object < maxOffset:
		return possible
	}
	return different
}

// matchOwn compares a lock that a goroutine wants with one that it has itself.
func matchOwn(wanted, held instance) match {
	byAddress := matchOf(wanted, held)
	switch {
	case byAddress != possible || wanted.origin != held.origin:
		return byAddress
	case wanted.path != held.path:
		return unlikely
	case held.sure:
		return same
	}
	return possible
}
