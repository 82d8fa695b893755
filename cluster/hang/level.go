package hang

import (
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/parse"
)

// A level says how far a wait may be the hang.
type level int

const (
	// idle is how a healthy program waits for work.
	idle level = iota
	// waiting is stuck, if at all, only because others are.
	waiting
	// doubtful looks idle, but something suggests that no work will come.
	doubtful
	suspect
)

const (
	// crowd is more goroutines than a pool of workers has.
	crowd = 1000
	// Fewer make a pile-up if they have waited long.
	smallCrowd, longWait = 100, 10 * time.Minute
)

// A subject is a stack, with what the rest of the dump says about it.
type subject struct {
	*stack
	*family
	d *dump
}

// levelRules decide the level of a stack. The first that applies does. TestLevelRules fails unless each has an example.
var levelRules = []struct {
	name  string
	when  func(subject) bool
	level level
}{
	{"the baseline has it", func(s subject) bool { return s.wait.usual && !s.leads && !s.d.leakList }, idle},
	{"more wait there than before", func(s subject) bool { return s.d.grew(s.wait) && !s.wait.busy && !s.standard && !s.awaitsWork() }, suspect},
	{"more loops wait than there were", func(s subject) bool { return s.d.grew(s.wait) && s.awaitsWork() && s.multiplied() }, suspect},
	{"a crowd", subject.crowded, suspect},
	{"leaked in the standard library", func(s subject) bool { return s.standard && s.d.leakList }, waiting},
	{"the standard library's own", func(s subject) bool { return s.standard }, idle},
	{"it runs the tests", func(s subject) bool { return s.kind == Others && s.calls("testing.(*T).Run") }, idle},
	{"a lock", func(s subject) bool { return s.kind == ForLock }, suspect},
	{"another test's", func(s subject) bool { return s.d.Kind == parse.KindTimeout && !s.leads && !s.ofStuckTest(s.stack) }, idle},
	{"main waits to be stopped", subject.awaitsStop, idle},
	{"others at work will wake it", subject.inTraffic, idle},
	{"a send", func(s subject) bool { return s.kind == Send }, suspect},
	{"it waits for stuck workers", subject.joinsBusyWorkers, waiting},
	{"it keeps idle workers", subject.keepsWorkers, idle},
	{"a test's own wait", func(s subject) bool { return s.joins() && isTestFunc(s.Frames[s.first]) }, waiting},
	{"main's own wait", func(s subject) bool { return s.joins() && s.Frames[s.first].Func == "main.main" }, waiting},
	{"the runtime blames it", func(s subject) bool { return s.leads }, suspect},
	{"a worker that is waited for", func(s subject) bool { return s.awaited(s.stack) && s.busy() }, suspect},
	{"a request at work", func(s subject) bool { return s.servesRequest() && s.atWork() }, idle},
	{"it runs in a busy server", func(s subject) bool { return s.kind == Running && s.loaded }, idle},
	{"a request that has waited long", func(s subject) bool { return s.servesRequest() && s.kind == Outside }, suspect},
	{"it runs", func(s subject) bool { return s.kind == Running }, doubtful},
	{"it waits for the world outside", func(s subject) bool { return s.kind == Outside && !s.d.leakList }, idle},
	{"a loop that may never get work", func(s subject) bool { return s.awaitsWork() && s.abandoned() }, doubtful},
	{"a loop that waits for work", subject.awaitsWork, idle},
	{"any other", func(subject) bool { return true }, suspect},
}

func (d *dump) judge() {
	d.family = newFamily(d)
	for _, s := range d.stacks {
		s.wait.busy = s.kind == Outside || s.kind != ForLock && d.family.loaded && s.wait.count < smallCrowd && d.family.active(s)
		s.level = levelRules[ruleFor(subject{s, d.family, d})].level
	}
}

func ruleFor(s subject) int {
	for i, rule := range levelRules {
		if rule.when(s) {
			return i
		}
	}
	return len(levelRules) - 1
}

// crowded reports whether too many wait to be a pool. Idle connections come in any number.
func (s subject) crowded() bool {
	w := s.wait
	knownPool := s.lines[s.first] != nil && s.looped()
	return s.kind != Outside && s.kind != Running && (w.count >= crowd || w.count >= smallCrowd && w.longest >= longWait && !knownPool && !s.standard)
}

// multiplied reports whether there are more such goroutines than before. A pool's workers may only have been busy elsewhere.
func (s subject) multiplied() bool {
	return !s.standard && isMore(s.wait.count, s.d.rootsBefore[declaration(s.root())])
}

// inTraffic reports whether it is one of the few that wait at any moment in a program at work.
func (s subject) inTraffic() bool {
	return (s.kind == Send || s.onChannel()) && s.wait.busy && !s.d.proven(s.wait)
}

// joins reports whether the wait is one with which a goroutine waits for others.
func (s subject) joins() bool { return s.kind == Others || s.onChannel() && !s.inLibrary() }

func (s subject) joinsBusyWorkers() bool {
	if !s.joins() {
		return false
	}
	_, busy := s.hasWorker(s.stack)
	return busy
}

func (s subject) keepsWorkers() bool {
	if s.kind != Others || s.blamed() {
		return false
	}
	some, _ := s.hasWorker(s.stack)
	return some
}

func (s subject) blamed() bool { return s.leads || s.d.leakList }

// awaitsStop reports whether it is the main goroutine of a program that is meant to go on.
func (s subject) awaitsStop() bool {
	return s.isMain() && !s.blamed() && (s.kind == Outside || s.onChannel() && !s.inLibrary() && (s.serves || s.depth() == 1))
}

// busy reports whether the goroutine is in the middle of some work.
func (s subject) busy() bool {
	if s.kind == Outside {
		return !s.listens() && s.depth() > 0 && (s.depth() > 1 || !s.serves)
	}
	return s.kind != Others && !s.awaitsWork()
}

// atWork reports whether the goroutine runs, or has begun to wait for an answer only lately.
func (s subject) atWork() bool {
	answer := s.kind == Outside || s.timed()
	return s.kind == Running || answer && s.Wait < time.Minute && !s.wait.stayed
}

// awaitsWork reports whether the goroutine is in the loop that it was started to run.
func (s subject) awaitsWork() bool {
	switch {
	case !s.onChannel() && s.kind != Condition, s.inLibrary() && s.kind != Condition:
		return false
	case strings.Contains(s.State, "(nil chan)"), s.servesRequest(), s.isTest():
		return false
	case s.lines[s.first] != nil:
		return s.looped()
	}
	// A server's loops are often a few calls deep, and nearly all of them select.
	return s.depth() <= 1 || s.ofDependency() || s.serves && s.kind == Select
}

// ofDependency reports whether a dependency runs the goroutine for itself.
func (s subject) ofDependency() bool {
	return !slices.ContainsFunc(s.Frames[s.first:], func(f parse.Frame) bool {
		module, _ := f.Module()
		return inProgram(f) && (module == "" || f.Own(s.modules))
	})
}

// abandoned reports whether there is a sign that no work will come to a loop.
func (s subject) abandoned() bool {
	switch {
	case s.d.leakList || s.d.Kind == parse.KindDeadlock:
		return true
	case s.ofDependency():
		return false
	case s.d.opts.Baseline != nil:
		return s.d.rootsBefore[declaration(s.root())] == 0
	case !s.serves && s.wait.count == 1:
		return true
	}
	offers := s.lines[s.first] != nil && s.lines[s.first].Offers
	return !s.timed() && (s.orphans[s.stack] || offers)
}
