package hang

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/parse"
)

// A node is the goroutines of one stack that hold and want the same locks.
type node struct {
	*stack
	id      int // of the first
	copies  int
	longest time.Duration
	held    []instance
	wanted  *instance
	// address is that of the lock that it waits for, which a dump may show without the source.
	address uint64
	args    parse.Arguments
	edges   []edge
}

// An edge leads from a goroutine that waits for a lock to one that may be in its way.
type edge struct {
	to *node
	// held is nil if the other is a writer that waits for the lock too, and so keeps new readers out.
	held  *instance
	match match
}

func (e edge) sure() bool { return e.match == same && (e.held == nil || e.held.sure) }

// A graph holds who waits for whom.
type graph struct {
	d     *dump
	nodes []*node
	// waiters holds those that wait for a lock that the source names, those in the largest pile-up first.
	waiters []*node
	// woken holds, by their keys, the locks that a goroutine has been woken to take.
	woken map[string][]instance
}

func newGraph(d *dump) *graph {
	g := &graph{d: d, woken: map[string][]instance{}}
	if !slices.ContainsFunc(d.stacks, func(s *stack) bool { return s.kind == ForLock }) {
		return g
	}
	for _, s := range d.stacks {
		g.add(s)
	}
	g.learnOffsets()
	for _, n := range g.nodes {
		switch {
		case n.wanted == nil:
		case n.kind == ForLock:
			g.waiters = append(g.waiters, n)
		default:
			g.woken[n.wanted.Key] = append(g.woken[n.wanted.Key], *n.wanted)
		}
	}
	slices.SortStableFunc(g.waiters, func(a, b *node) int {
		return cmp.Or(cmp.Compare(b.wait.weight(), a.wait.weight()), cmp.Compare(b.longest, a.longest), slices.CompareFunc(a.Frames, b.Frames, byFunc))
	})
	g.connect()
	return g
}

// add makes a node of each set of locks among a stack's goroutines.
func (g *graph) add(s *stack) {
	held, wanted := locksOf(s)
	byLocks := map[string]*node{}
	file := func(id, copies int, waited time.Duration, args parse.Arguments) {
		n := &node{stack: s, id: id, held: slices.Clone(held), args: args, address: s.addressOf(args)}
		key := binary.AppendUvarint(nil, n.address)
		for i := range n.held {
			n.held[i].object = s.objectOf(n.held[i], args)
			key = binary.AppendUvarint(key, n.held[i].object)
		}
		if wanted != nil {
			n.wanted = new(*wanted)
			n.wanted.object, n.wanted.address = s.objectOf(*wanted, args), n.address
			key = binary.AppendUvarint(key, n.wanted.object)
		}
		if byLocks[string(key)] == nil {
			byLocks[string(key)], g.nodes = n, append(g.nodes, n)
		}
		n = byLocks[string(key)]
		n.copies, n.longest = n.copies+copies, max(n.longest, waited)
	}
	rest, restID := s.count(), 0
	for _, m := range s.Members {
		if m.Arguments != "" {
			file(m.ID, 1, m.Wait, m.Arguments)
			rest--
		} else if restID == 0 {
			restID = m.ID
		}
	}
	if rest > 0 {
		file(restID, rest, s.Wait, "")
	}
}

// learnOffsets finds where each lock lies in its struct, from a waiter that shows the addresses of both.
func (g *graph) learnOffsets() {
	offsets := map[string]uint64{}
	for _, n := range g.nodes {
		if w := n.wanted; w != nil && w.object != 0 && w.address-w.object < maxOffset {
			offsets[w.Key] = w.address - w.object
		}
	}
	for _, n := range g.nodes {
		if w := n.wanted; w != nil && w.object == 0 && w.address != 0 {
			if offset, known := offsets[w.Key]; known {
				w.object = w.address - offset
			}
		}
	}
}

// A claim is a lock that a node holds, or waits to write.
type claim struct {
	*node
	lock    *instance
	pending bool
}

// maxEdges bounds the goroutines that are weighed as one waiter's holder, so that time grows only with their number.
const maxEdges = 64

func (g *graph) connect() {
	type object struct {
		key     string
		address uint64
	}
	byKey, byObject := map[string][]claim{}, map[object][]claim{}
	file := func(c claim) {
		byKey[c.lock.Key] = append(byKey[c.lock.Key], c)
		at := object{c.lock.Key, c.lock.object}
		byObject[at] = append(byObject[at], c)
	}
	for _, n := range g.nodes {
		for i := range n.held {
			file(claim{n, &n.held[i], false})
		}
	}
	for _, n := range g.waiters {
		if !n.wanted.Read && slices.ContainsFunc(n.inner(), func(f parse.Frame) bool { return strings.Contains(f.Func, "RWMutex") }) {
			file(claim{n, n.wanted, true})
		}
	}
	for _, n := range g.waiters {
		w := n.wanted
		for i := range n.held {
			if h := &n.held[i]; h.Key == w.Key && (!h.Read || !w.Read) {
				n.edges = append(n.edges, edge{n, h, matchOwn(*w, *h)})
			}
		}
		if w.object == 0 || w.Single {
			n.link(byKey[w.Key])
		} else {
			n.link(byObject[object{w.Key, w.object}])
			n.link(byObject[object{w.Key, 0}])
		}
		n.narrow()
	}
}

func (n *node) link(claims []claim) {
	w := n.wanted
	for _, c := range claims {
		if len(n.edges) >= maxEdges {
			return
		}
		m := matchOf(*w, *c.lock)
		switch {
		case m == different, c.node == n, w.Read && c.lock.Read:
		case !c.pending:
			n.edges = append(n.edges, edge{c.node, c.lock, m})
		case w.Read:
			n.edges = append(n.edges, edge{c.node, nil, m})
		}
	}
}

// narrow drops the edges that a surer one rules out: a lock has one writer.
func (n *node) narrow() {
	n.edges = slices.DeleteFunc(n.edges, func(e edge) bool { return e.match == different })
	if i := slices.IndexFunc(n.edges, func(e edge) bool { return e.sure() && e.held != nil && !e.held.Read }); i >= 0 {
		n.edges = n.edges[i : i+1]
	}
	// Holders come before writers that only wait, and of those the surest and the longest stopped.
	slices.SortStableFunc(n.edges, func(a, b edge) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), cmp.Compare(b.to.longest, a.to.longest), slices.CompareFunc(a.to.Frames, b.to.Frames, byFunc))
	})
}

func (e edge) rank() int {
	switch {
	case e.held == nil:
		return int(e.match)
	case e.sure():
		return 3 * int(same)
	}
	return int(same) + int(e.match)
}

// moves reports whether a goroutine that waits for no lock will likely get on by itself.
func (g *graph) moves(n *node) bool {
	switch {
	case n.kind == Running:
		return true
	case n.kind == ForLock, n.longest >= time.Minute:
		return false
	}
	return n.kind == Outside || n.timed() || g.d.family.active(n.stack)
}

// passing returns the waiters whose lock may be about to come free, and those behind them.
func (g *graph) passing() map[*node]bool {
	passing, behind := map[*node]bool{}, map[*node][]*node{}
	var queue []*node
	for _, n := range g.waiters {
		woken := g.woken[n.wanted.Key]
		free := slices.ContainsFunc(woken[:min(len(woken), maxEdges)], func(other instance) bool { return matchOf(*n.wanted, other) >= possible })
		for _, e := range n.edges {
			free = free || g.moves(e.to)
			behind[e.to] = append(behind[e.to], n)
		}
		if free {
			queue = append(queue, n)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if n := queue[0]; !passing[n] && !g.proven(n) {
			passing[n], queue = true, append(queue, behind[n]...)
		}
	}
	return passing
}

// proven reports whether a waiter has waited too long for its lock to be merely busy. A crowd may just be a heavy load.
func (g *graph) proven(n *node) bool {
	return g.d.provenByRuntime() || n.longest >= time.Minute || n.wait.stayed
}

// excuseContention marks as idle the stacks that only queue for a lock that is in use.
func (g *graph) excuseContention() {
	passing := g.passing()
	inUse := map[uint64]bool{}
	for _, n := range g.nodes {
		inUse[n.address] = inUse[n.address] || n.kind == Running && n.address != 0
	}
	stuck := map[*stack]bool{}
	for _, n := range g.nodes {
		stuck[n.stack] = stuck[n.stack] || !passing[n] && (!inUse[n.address] || g.proven(n))
	}
	for s, isStuck := range stuck {
		if isStuck || s.kind != ForLock {
			continue
		}
		s.wait.busy = true
		// A long queue may be behind a holder that never gets its answer, and is shown.
		if s.wait.count < longQueue || s.wait.usual {
			s.level = idle
		}
	}
}

// longQueue is more waiters than a lock has in a program that keeps up with its load.
const longQueue = 10
