package hang

import (
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/parse"
)

// A family says how a dump's goroutines are related: who started whom, and who works beside whom.
type family struct {
	dump    *dump
	modules []string
	// serves says that the program listens for connections or signals, so work may yet come.
	serves bool
	// loaded says that it is serving requests.
	loaded bool
	// started lists the stacks by the type or function that started them.
	started     map[string][]*stack
	busyWorkers map[*stack]bool
	// joined holds the types and functions in which main or the stuck test waits for other goroutines.
	joined map[string]bool
	// orphans holds the stacks whose goroutines have outlived those that started them.
	orphans map[*stack]bool
	// working holds the packages in which some goroutine is getting on with its work.
	working map[string]bool

	// These are about the test that timed out.
	testOwners map[string]bool
	testID     int
	parents    map[int]int
}

func newFamily(d *dump) *family {
	f := &family{dump: d, modules: d.Modules(), started: map[string][]*stack{}, joined: map[string]bool{}, working: workingPackages(d)}
	for _, s := range d.stacks {
		f.serves = f.serves || s.listens() || s.calls("os/signal.loop")
		f.loaded = f.loaded || s.servesRequest()
		if s.leads && d.Kind == parse.KindTimeout {
			f.testOwners, f.testID = s.scopes(true), s.ID
		}
		if s.standard || s.isMain() || s.leads {
			continue
		}
		for _, starter := range s.starters() {
			f.started[starter] = append(f.started[starter], s)
		}
	}
	f.busyWorkers = map[*stack]bool{}
	for _, s := range d.stacks {
		f.busyWorkers[s] = subject{s, f, d}.busy()
		if (s.leads || s.isMain()) && (s.kind == Others || s.onChannel() && !f.serves) {
			f.joined = s.scopes(true)
		}
	}
	f.readParents()
	return f
}

// readParents finds the orphans. Since Go 1.21 a dump names the goroutine that started each.
func (f *family) readParents() {
	alive := map[int]bool{}
	f.parents, f.orphans = map[int]int{}, map[*stack]bool{}
	for _, s := range f.dump.stacks {
		for _, m := range s.Members {
			if m.Parent != 0 {
				f.parents[m.ID], alive[m.Parent] = m.Parent, m.Parent == 1
			}
		}
	}
	for _, g := range f.dump.Goroutines {
		for _, m := range g.Members {
			if _, isParent := alive[m.ID]; isParent {
				alive[m.ID] = true
			}
		}
	}
	for _, s := range f.dump.stacks {
		f.orphans[s] = slices.ContainsFunc(s.Members, func(m parse.Member) bool { return m.Parent != 0 && !alive[m.Parent] })
	}
}

// hasWorker reports whether a goroutine has started another, and whether any of those is in the middle of some work.
func (f *family) hasWorker(s *stack) (some, busy bool) {
	const enough = 64
	for starter := range s.scopes(s.kind == Others) {
		workers := f.started[starter]
		for _, worker := range workers[:min(len(workers), enough)] {
			if worker.wait != s.wait {
				some, busy = true, busy || f.busyWorkers[worker]
			}
		}
	}
	return some, busy
}

// awaited reports whether main or the stuck test started a goroutine, and now waits.
func (f *family) awaited(s *stack) bool {
	return !s.isMain() && slices.ContainsFunc(s.starters(), func(starter string) bool { return f.joined[starter] })
}

// ofStuckTest reports whether the test that timed out started a goroutine. Earlier tests may have leaked others.
func (f *family) ofStuckTest(s *stack) bool {
	const maxGenerations = 16
	if s.CreatedBy != nil && f.testOwners[owner(*s.CreatedBy)] {
		return true
	}
	id := s.ID
	for range maxGenerations {
		parent, known := f.parents[id]
		if !known { // it has ended, and numbers mostly grow with time
			return id != s.ID && id > f.testID
		}
		if parent == f.testID {
			return true
		}
		id = parent
	}
	return false
}

// workingPackages returns those in which a goroutine runs, or is in the middle of a short wait for the world outside.
func workingPackages(d *dump) map[string]bool {
	working := map[string]bool{}
	stoppedIn := map[string]string{}
	for _, s := range d.stacks {
		// In a profile, what runs inside a library looks like what waits there. But those that wait do so in one place.
		if at := s.innermost(); s.inLibrary() && !s.standard && (s.State == "" && s.kind != Outside || s.kind == ForLock && s.Wait == 0) {
			other, seen := stoppedIn[at.Package()]
			working[at.Package()] = working[at.Package()] || seen && other != at.Func || s.kind == ForLock
			stoppedIn[at.Package()] = at.Func
		}
		if !s.working() {
			continue
		}
		for _, frame := range s.Frames {
			working[frame.Package()] = true
		}
	}
	return working
}

// working reports whether the goroutine is getting on with a task. A server's own loops always wait for input, and timers always fire.
func (s *stack) working() bool {
	switch {
	case s.Wait >= time.Minute:
		return false
	case s.timed():
		return s.servesRequest()
	case s.kind == Outside:
		return !s.listens() && (s.depth() > 1 || s.servesRequest() || s.calls("net/http.(*persistConn).readLoop"))
	}
	return s.kind == Running
}

// active reports whether others are at work in the package in which a goroutine waits, and so may soon wake it.
func (f *family) active(s *stack) bool { return f.working[s.innermost().Package()] }
