package hang

import (
	"slices"
	"strings"
)

// A finding is a chain of goroutines, each of which waits for the next.
type finding struct {
	// cause is empty if the chain may yet come free.
	cause Cause
	steps []step
	cycle bool
	// culprit is the one whose code must change, or the nearest to it.
	culprit *node
	// leak is where a lock was left locked, if the source shows it.
	leak *Leak
	// guessed says that only addresses tie the holder to the lock.
	guessed bool
}

// A step is a goroutine of a chain, and the edge that led to it.
type step struct {
	*node
	by edge
}

// explain looks for the cause, with the surest kinds of evidence first. It returns nil if it finds no holder either.
func (g *graph) explain() *finding {
	if strings.HasPrefix(g.d.Message, "POTENTIAL DEADLOCK") { // go-deadlock's stacks are of different times
		return nil
	}
	passing := g.passing()
	stuck := slices.DeleteFunc(slices.Clone(g.waiters), func(n *node) bool { return passing[n] })
	// A profile does not show who has been woken, so there a guess needs a program at rest.
	atRest := g.d.showsStates() || g.d.provenByRuntime() || !slices.ContainsFunc(g.d.stacks, func(s *stack) bool { return s.kind == Running })
	guessable := stuck
	if !atRest {
		guessable = slices.DeleteFunc(slices.Clone(stuck), func(n *node) bool { return !g.proven(n) })
	}
	for _, find := range []func() *finding{
		func() *finding { return cycleAmong(g.waiters, func(_ *node, e edge) bool { return e.sure() }) },
		func() *finding { return cycleAmong(guessable, likelyInCycle) },
		func() *finding { return g.blockedHolder(stuck) },
		func() *finding { return g.cycleOfOneType(guessable) },
		func() *finding { return g.leftLocked(guessable) },
		g.busyHolder,
		g.holderByAddress,
	} {
		// What the baseline has may be part of a hang, but is no sign of one by itself.
		found := find()
		if found != nil && slices.ContainsFunc(found.steps, func(s step) bool { return !s.wait.usual }) {
			return found
		}
	}
	return nil
}

// likelyInCycle leaves out the edges between two locks of one type, which a program may well take in a safe order.
func likelyInCycle(from *node, e edge) bool {
	if e.to == from {
		// It may hold another instance, so this counts only if nobody else can be in the way.
		return e.match >= possible && !slices.ContainsFunc(from.edges, func(other edge) bool { return other.to.stack != from.stack && other.held != nil })
	}
	return e.sure() || e.held == nil || e.held.Read || e.to.wanted == nil || e.to.wanted.Key != e.held.Key
}

// cycleOfOneType finds goroutines that each hold one lock of a type and wait for another, when nothing else can be in their way.
func (g *graph) cycleOfOneType(waiters []*node) *finding {
	if g.d.cut() {
		return nil
	}
	waiters = slices.DeleteFunc(slices.Clone(waiters), (*node).ordersLocks)
	crosses := func(from *node, e edge) bool {
		return e.to != from && (from.address == 0 || from.address != e.to.address)
	}
	if found := cycleAmong(waiters, crosses); found != nil {
		return found
	}
	for _, n := range waiters {
		i := slices.IndexFunc(n.edges, func(e edge) bool { return e.to == n })
		// Those that wait for one address cannot be waiting for each other.
		if i >= 0 && n.copies > 1 && n.address == 0 && n.wanted.object == 0 {
			return &finding{cause: LockOrder, cycle: true, culprit: n, steps: []step{{n, n.edges[i]}, {n, n.edges[i]}}}
		}
	}
	return nil
}

// ordersLocks reports whether the function that takes a lock, or its caller, seems to have chosen which to take first.
func (n *node) ordersLocks() bool {
	near := n.lines[n.wanted.frame:min(n.wanted.frame+2, len(n.lines))]
	return slices.ContainsFunc(near, func(l *Line) bool { return l != nil && l.Ordered })
}

// cycleAmong returns a short cycle of waiters along the edges that may be followed, or nil.
func cycleAmong(waiters []*node, follow func(from *node, e edge) bool) *finding {
	const unseen, open, done = 1, 2, 3
	marks := map[*node]int{}
	for _, n := range waiters {
		marks[n] = unseen
	}
	var onCycle func(n *node) *node
	onCycle = func(n *node) *node {
		marks[n] = open
		for _, e := range n.edges {
			switch {
			case !follow(n, e):
			case marks[e.to] == open:
				return e.to
			case marks[e.to] == unseen:
				if found := onCycle(e.to); found != nil {
					return found
				}
			}
		}
		marks[n] = done
		return nil
	}
	for _, n := range waiters {
		if marks[n] != unseen {
			continue
		}
		if start := onCycle(n); start != nil {
			among := func(from *node, e edge) bool { return marks[e.to] != 0 && follow(from, e) }
			return nameCycle(pathFrom([]*node{start}, among, func(e edge) bool { return e.to == start })[1:])
		}
	}
	return nil
}

// pathFrom returns a shortest chain from one of the waiters to an edge that ends it, or nil.
func pathFrom(waiters []*node, follow func(*node, edge) bool, ends func(edge) bool) []step {
	type visit struct {
		step
		before *visit
	}
	seen := map[*node]bool{}
	for _, start := range waiters {
		for queue := []*visit{{step: step{node: start}}}; len(queue) > 0; queue = queue[1:] {
			at := queue[0]
			if seen[at.node] {
				continue
			}
			seen[at.node] = true
			for _, e := range at.edges {
				if !follow(at.node, e) {
					continue
				}
				next := &visit{step{e.to, e}, at}
				if !ends(e) {
					queue = append(queue, next)
					continue
				}
				var steps []step
				for ; next != nil; next = next.before {
					steps = append(steps, next.step)
				}
				slices.Reverse(steps)
				return steps
			}
		}
	}
	return nil
}

// nameCycle says what kind of fault a cycle is, and starts it at its culprit.
func nameCycle(steps []step) *finding {
	cause, first := LockOrder, 0
	for i, s := range steps {
		if s.by.held != nil && (steps[first].by.held == nil || slices.CompareFunc(s.Frames[s.first:], steps[first].Frames[steps[first].first:], byFunc) < 0) {
			first = i
		}
	}
	switch {
	case len(steps) == 1:
		cause = NotReleased
	case len(steps) > 2:
	case steps[1-first].by.held == nil:
		cause = RecursiveRead
	default:
		// The one that waits for the Once would have run the same function, and so would have met its own lock.
		for i, s := range steps {
			if once := s.by.held; once.Once && !s.wanted.Once && steps[1-i].Frames[steps[1-i].wanted.frame].Func == s.Frames[once.frame].Func {
				cause, first = NotReleased, 1-i
			}
		}
	}
	steps = slices.Concat(steps[first:], steps[:first])
	return &finding{cause: cause, steps: steps, cycle: true, culprit: steps[0].node}
}

func toOthers(from *node, e edge) bool { return e.to != from }

func (g *graph) blockedHolder(stuck []*node) *finding {
	// If it is not sure that it has the lock, a path that leaves that locked is as likely.
	blocked := func(e edge) bool {
		return e.held != nil && e.to.kind != Running && e.to.kind != ForLock && (e.held.sure || len(g.d.opts.Code.Leaks[e.held.Key]) == 0)
	}
	steps := pathFrom(stuck, toOthers, func(e edge) bool { return blocked(e) && !g.moves(e.to) })
	if steps == nil {
		// Of a holder that is not known for sure, a short wait may be on another instance.
		steps = pathFrom(stuck, toOthers, func(e edge) bool { return blocked(e) && (e.sure() || len(g.d.opts.Code.Leaks[e.held.Key]) == 0) })
	}
	if steps == nil {
		return nil
	}
	found := &finding{cause: HolderBlocked, steps: steps, culprit: steps[len(steps)-1].node}
	if found.culprit.inLibrary() && g.mayBeWoken(steps[0].node) { // a pool hands its connections on all the time
		found.cause = ""
	}
	return found
}

// mayBeWoken reports whether what keeps a waiter may be over already. Under load that is
// common, and in a profile a goroutine that was woken looks like one that still waits.
func (g *graph) mayBeWoken(n *node) bool {
	return !g.d.showsStates() && g.d.family.loaded && !g.proven(n)
}

// leftLocked finds a lock that goroutines wait for, and that none holds.
func (g *graph) leftLocked(stuck []*node) *finding {
	if g.d.cut() {
		return nil
	}
	for _, n := range stuck {
		// Other waiters for the same type of lock are no explanation: they are stuck behind something too.
		held := slices.ContainsFunc(n.edges, func(e edge) bool {
			return e.held == nil || e.sure() || e.held.sure && (e.to.wanted == nil || e.to.wanted.Key != n.wanted.Key)
		})
		if held || n.wait.usual {
			continue
		}
		for _, leak := range g.d.opts.Code.Leaks[n.wanted.Key] {
			if !leak.Read || !n.wanted.Read {
				found := &finding{cause: NotReleased, steps: []step{{node: n}}, culprit: n, leak: &leak}
				if g.mayBeWoken(n) { // the lock may be between two holders
					found.cause = ""
				}
				return found
			}
		}
	}
	i := slices.IndexFunc(stuck[:min(len(stuck), maxEdges)], func(n *node) bool { return len(n.edges) == 0 && g.proven(n) && g.aloneInPackage(n) })
	if i >= 0 {
		return &finding{cause: NotReleased, steps: []step{{node: stuck[i]}}, culprit: stuck[i]}
	}
	return nil
}

// aloneInPackage reports whether all the goroutines in a waiter's package wait for its lock. Any other might hold that under another name.
func (g *graph) aloneInPackage(n *node) bool {
	pkg := n.Frames[n.first].Package()
	for _, other := range g.nodes {
		if other.wanted != nil && other.wanted.Key == n.wanted.Key {
			if len(other.held) > 0 {
				return false
			}
			continue
		}
		for i, f := range other.Frames {
			if line := other.lines[i]; f.Package() == pkg && inProgram(f) && (line == nil || len(other.held) > 0) {
				return false
			}
		}
	}
	return true
}

// busyHolder finds who has a lock that goroutines queue for, though it may yet let go.
func (g *graph) busyHolder() *finding {
	queued := slices.DeleteFunc(slices.Clone(g.waiters), func(n *node) bool { return n.wait.usual || n.wait.count < longQueue && !g.proven(n) })
	steps := pathFrom(queued, func(from *node, e edge) bool { return e.to != from && (e.sure() || len(from.edges) == 1) },
		func(e edge) bool { return e.held != nil && e.to.wanted == nil })
	if steps == nil {
		return nil
	}
	return &finding{steps: steps, culprit: steps[len(steps)-1].node}
}

// holderByAddress finds, without the source, a goroutine that is inside a method of the object whose lock most wait for.
func (g *graph) holderByAddress() *finding {
	counts := map[uint64]int{}
	var most *node
	for _, n := range g.nodes {
		if n.kind == ForLock && n.address != 0 && n.wanted == nil && !n.standard && !n.wait.usual {
			counts[n.address] += n.copies
			if most == nil || counts[n.address] > counts[most.address] {
				most = n
			}
		}
	}
	if most == nil {
		return nil
	}
	g.d.queue.address, g.d.queue.count = most.address, counts[most.address]
	if most.at.Receiver == "" {
		return nil
	}
	locked := owner(most.Frames[most.first])
	var nearest *node
	offset := uint64(maxOffset)
	for _, n := range g.nodes {
		for i, f := range n.Frames {
			// The frame that is taking this very lock does not hold it.
			taking := i == n.first && n.kind == ForLock && (n.address == most.address || n.address == 0)
			if d := most.address - n.args.At(i, 0); d < offset && !taking && n.level != idle && inProgram(f) && owner(f) == locked {
				nearest, offset = n, d
			}
		}
	}
	if object := most.args.At(most.first, 0); nearest == nil || most.address-object < maxOffset && most.address-object != offset {
		return nil
	}
	return &finding{steps: []step{{node: most}, {node: nearest}}, culprit: nearest, guessed: true}
}
