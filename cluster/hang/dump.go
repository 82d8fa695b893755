package hang

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// A dump is a crash that is being explained.
type dump struct {
	*parse.Crash
	opts   Options
	stacks []*stack
	waits  []*wait // the foremost first, once they are ranked
	family *family
	// leakList says that all the stacks are known to have leaked.
	leakList bool
	// queue is the lock that most goroutines wait for, of those that only an address tells.
	queue struct {
		address uint64
		count   int
	}
	// rootsBefore counts the goroutines of the baseline or the earlier dump by their outermost functions.
	rootsBefore map[string]int
}

// A wait is the goroutines that are stopped for one reason in one function.
type wait struct {
	kind              Kind
	at                symbol.Symbol
	stacks            []*stack
	commonest         *stack
	count             int
	longest, shortest time.Duration
	level             level
	// holder says that it may hold the lock that the foremost wait is for.
	holder bool

	// before is the count in the baseline or the earlier dump.
	before int
	// usual says that the baseline has about as many, and stayed that one of them waited here in the earlier dump too.
	usual, stayed bool
	// busy says that what it waits for is at work, so that its size only shows the load.
	busy bool
}

func readDump(c *parse.Crash, opts Options) *dump {
	d := &dump{Crash: c, opts: opts}
	for i := range c.Goroutines {
		if s := newStack(&c.Goroutines[i], opts.Code); s != nil {
			s.leads = i == 0 && c.Kind != parse.KindDump
			d.stacks = append(d.stacks, s)
		}
	}
	if slices.ContainsFunc(d.stacks, (*stack).leaked) { // beside those, the others are healthy
		d.stacks, d.leakList = slices.DeleteFunc(d.stacks, func(s *stack) bool { return !s.leaked() }), true
	} else if d.listsLeaks() {
		// With debug=2 the profile shows every goroutine, and marks those that leaked.
		d.leakList = c.Message == goleakMessage || !d.showsStates()
	}
	d.gather()
	return d
}

const goleakMessage = "found unexpected goroutines"

func (d *dump) listsLeaks() bool {
	return d.Message == "goroutineleak profile" || d.Message == goleakMessage
}

func (d *dump) showsStates() bool {
	return slices.ContainsFunc(d.stacks, func(s *stack) bool { return s.State != "" })
}

func (d *dump) gather() {
	type place struct {
		kind Kind
		at   symbol.Symbol
	}
	byPlace := map[place]*wait{}
	for _, s := range d.stacks {
		w := byPlace[place{s.kind, s.at}]
		if w == nil {
			w = &wait{kind: s.kind, at: s.at, shortest: s.Wait}
			byPlace[place{s.kind, s.at}], d.waits = w, append(d.waits, w)
		}
		s.wait, w.stacks = w, append(w.stacks, s)
		w.count, w.longest = w.count+s.count(), max(w.longest, s.Wait)
		for _, m := range s.Members {
			w.shortest = min(w.shortest, m.Wait)
		}
	}
}

// provenByRuntime reports whether the runtime or a tool has said that something is stuck.
func (d *dump) provenByRuntime() bool { return d.Kind != parse.KindDump || d.leakList }

// proven reports whether a wait that is not idle has lasted too long to be chance.
func (d *dump) proven(w *wait) bool {
	return d.provenByRuntime() || !w.usual && (w.longest >= time.Minute || w.stayed && w.kind != Running || !w.busy && (d.grew(w) || w.count >= crowd))
}

// cut reports whether goroutines or frames are missing.
func (d *dump) cut() bool {
	if d.Truncated {
		return true
	}
	hasMain, hasWriter := false, false
	for _, g := range d.Goroutines {
		first := g.ID == 1 || slices.ContainsFunc(g.Members, func(m parse.Member) bool { return m.ID == 1 })
		rootless := g.ID > 1 && g.CreatedBy == nil && (len(g.Frames) == 0 || g.Frames[len(g.Frames)-1].Func != "runtime.goexit")
		if rootless || g.State == "not kept" {
			return true
		}
		hasMain, hasWriter = hasMain || first, hasWriter || slices.ContainsFunc(g.Frames, takesDump)
	}
	if d.showsStates() {
		return !hasMain && !d.listsLeaks()
	}
	return !hasWriter && !d.listsLeaks()
}

// weights say how strongly one goroutine in each wait points to a hang. A healthy
// program holds locks briefly, but waits on channels and sockets all day.
var weights = map[Kind]int{ForLock: 64, Send: 32, Running: 8, Condition: 5, Receive: 4, Select: 4, Others: 1, Outside: 1}

func (w *wait) weight() int {
	if w.longest >= time.Minute {
		return 2 * w.count * weights[w.kind]
	}
	return w.count * weights[w.kind]
}

// rank puts the foremost wait first. Ties are broken by name, so that the order of the dump decides nothing.
func (d *dump) rank() {
	for _, w := range d.waits {
		w.commonest = slices.MaxFunc(w.stacks, func(a, b *stack) int {
			return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(a.Count, b.Count), slices.CompareFunc(a.Frames, b.Frames, byFunc))
		})
		w.level = w.commonest.level
	}
	d.waits = slices.DeleteFunc(d.waits, func(w *wait) bool { return w.commonest.standard && w.level == idle })
	slices.SortStableFunc(d.waits, func(a, b *wait) int {
		byWeight := cmp.Compare(b.weight(), a.weight())
		if a.level == idle { // their numbers say nothing
			byWeight = 0
		}
		return cmp.Or(cmp.Compare(b.level, a.level), byWeight, cmp.Compare(weights[b.kind], weights[a.kind]), cmp.Compare(a.at.Local(), b.at.Local()))
	})
	if len(d.waits) > 0 && d.waits[0].kind == ForLock {
		for _, w := range d.waits[1:] {
			w.holder = mayHold(w, d.waits[0].at)
		}
	}
}

func byFunc(a, b parse.Frame) int { return strings.Compare(a.Func, b.Func) }

// mayHold reports whether goroutines are stopped inside the type whose lock is
// waited for. Those that wait for a lock themselves must have come through
// another of its methods.
func mayHold(w *wait, locked symbol.Symbol) bool {
	inside := map[string]bool{}
	for _, f := range w.commonest.Frames {
		if !strings.Contains(f.Func, locked.Receiver) {
			continue
		}
		if s := symbol.Of(f); s.Package == locked.Package && s.Receiver == locked.Receiver && !s.Generated {
			inside[s.Func] = true
		}
	}
	switch {
	case locked.Receiver == "" && (w.level < suspect || locked.Package == "main"): // nothing ties it to the lock
		return false
	case w.kind == ForLock:
		return len(inside) > 1
	}
	return len(inside) > 0
}

// telling returns the waits that identify a hang: those of its cause, or else the
// foremost one, those of the same kind, and those that may hold its lock.
func (d *dump) telling(found *finding) (telling []Telling) {
	const maxAlike, maxHolders, noiseRatio = 6, 2, 10
	add := func(s *stack, holder bool) {
		// A select with one case is compiled to a receive, and a profile shows neither.
		kind := s.kind
		if kind == Select {
			kind = Receive
		}
		telling = append(telling, Telling{Frames: s.written(), Wait: kind, Holder: holder})
	}
	if found != nil && found.cause != "" {
		add(found.culprit.stack, found.cause == HolderBlocked)
		for _, step := range found.steps[:min(len(found.steps), maxAlike)] {
			if step.stack != found.culprit.stack {
				add(step.stack, false)
			}
		}
		return telling
	}
	var alike, holders int
	for _, w := range d.waits {
		top := d.waits[0]
		sameKind := w.kind == top.kind || w.commonest.onChannel() && top.commonest.onChannel()
		// Any wait for a lock counts. Other waits are noise beside a far larger pile-up.
		significant := sameKind && w.level == top.level && (w.kind == ForLock || w.level == idle || w.weight()*noiseRatio >= top.weight())
		switch {
		case w.holder && holders < maxHolders:
			holders++
		case !w.holder && alike < maxAlike && significant:
			alike++
		case d.Kind == parse.KindDeadlock && slices.ContainsFunc(w.stacks, func(s *stack) bool { return s.leads }):
		default:
			continue
		}
		add(w.commonest, w.holder)
	}
	return telling
}
