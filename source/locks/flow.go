package locks

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/cfg"

	"github.com/dejapanic/dejapanic/cluster/hang"
)

// A hold is a lock that a function has taken on some path.
type hold struct {
	hang.Held
	// deferred says that it is released at the function's end, on all the paths that hold it.
	deferred bool
	// optional says that it was taken in a branch or for each of a list, and may well be released the same way.
	optional bool
	// helped says that a function that has returned took it.
	helped bool
}

// A state is what a function has done to locks at some point.
type state struct {
	held map[hang.Lock]hold
	// released holds the locks that it has let go without having taken them.
	released map[hang.Lock]bool
	// atEnd holds what its defer statements will do.
	atEnd map[hang.Lock]action
}

func newState() state {
	return state{map[hang.Lock]hold{}, map[hang.Lock]bool{}, map[hang.Lock]action{}}
}

func (s state) clone() state {
	return state{maps.Clone(s.held), maps.Clone(s.released), maps.Clone(s.atEnd)}
}

// merge adds another path to the same point, and reports whether that changed anything.
func (s state) merge(other state) bool {
	before := s.clone()
	for lock, h := range s.held {
		o, both := other.held[lock]
		h.Sure, h.deferred = h.Sure && o.Sure, h.deferred && (o.deferred || !both)
		s.held[lock] = h
	}
	for lock, o := range other.held {
		if _, both := s.held[lock]; !both {
			o.Sure = false
			s.held[lock] = o
		}
	}
	maps.Copy(s.released, other.released)
	for lock, does := range other.atEnd {
		s.atEnd[lock] = max(s.atEnd[lock], does)
	}
	return !maps.Equal(before.held, s.held) || !maps.Equal(before.released, s.released) || !maps.Equal(before.atEnd, s.atEnd)
}

// find returns the name under which a lock is held. A function may call one lock by two names.
func (s state) find(lock hang.Lock) (hang.Lock, bool) {
	if _, held := s.held[lock]; held {
		return lock, true
	}
	for _, h := range s.holds() {
		if h.Key == lock.Key && h.Read == lock.Read && !h.deferred {
			return h.Lock, true
		}
	}
	return lock, false
}

// holds returns the held locks in the order in which they were taken.
func (s state) holds() []hold {
	return slices.SortedFunc(maps.Values(s.held), func(a, b hold) int {
		if a.Line != b.Line {
			return a.Line - b.Line
		}
		return strings.Compare(a.Owner+a.Key, b.Owner+b.Key)
	})
}

func (s state) take(h hold) {
	if s.released[h.Lock] { // it is its caller's again
		delete(s.released, h.Lock)
		return
	}
	h.deferred = h.deferred || s.atEnd[h.Lock] == release
	s.held[h.Lock] = h
}

func (s state) letGo(lock hang.Lock) {
	if name, held := s.find(lock); held {
		delete(s.held, name)
	} else {
		s.released[lock] = true
	}
}

func (s state) deferRelease(lock hang.Lock) {
	name, held := s.find(lock)
	s.atEnd[name] = release
	if h := s.held[name]; held {
		h.deferred = true
		s.held[name] = h
	}
}

// A point is a statement or a condition, with the state before it.
type point struct {
	node   ast.Node
	before state
}

// A flow is what a function does to locks.
type flow struct {
	points []point // in the order of the text
	// kept holds what it may still hold when it has returned, and freed the callers' locks that it has let go.
	kept  []keptLock
	freed map[hang.Lock]bool
	exits int
}

type keptLock struct {
	hold
	exit int
}

// flowOf follows every path through a function until the states at its statements settle.
func (p *pkg) flowOf(f *function) *flow {
	if known, seen := p.flows[f]; seen {
		return known
	}
	result := &flow{freed: map[hang.Lock]bool{}}
	p.flows[f] = result // a recursive call does nothing
	graph := cfg.New(f.body, mayReturn)
	before := map[*cfg.Block]state{graph.Blocks[0]: newState()}
	for queue := graph.Blocks[:1:1]; len(queue) > 0; queue = queue[1:] {
		s := before[queue[0]].clone()
		for _, n := range queue[0].Nodes {
			p.apply(f, n, s)
		}
		for _, next := range queue[0].Succs {
			known, seen := before[next]
			if !seen {
				before[next] = s.clone()
			}
			if !seen || known.merge(s) {
				queue = append(queue, next)
			}
		}
	}
	for _, block := range graph.Blocks {
		s, reached := before[block]
		if !reached {
			continue
		}
		for _, n := range block.Nodes {
			result.points = append(result.points, point{n, s})
			s = s.clone()
			p.apply(f, n, s)
		}
		if exit := block.Return(); exit != nil {
			result.addExit(s, p.line(exit.Pos()))
		}
	}
	slices.SortStableFunc(result.points, func(a, b point) int { return int(a.node.Pos() - b.node.Pos()) })
	return result
}

func (f *flow) addExit(s state, line int) {
	f.exits++
	for _, h := range s.holds() {
		if !h.deferred {
			f.kept = append(f.kept, keptLock{h, line})
		}
	}
	for lock := range s.released {
		f.freed[lock] = f.freed[lock] || s.atEnd[lock] != acquire
	}
	for lock, does := range s.atEnd {
		took := slices.ContainsFunc(f.points, func(p point) bool { return p.before.held[lock].Line != 0 })
		f.freed[lock] = f.freed[lock] || does == release && !took
	}
	maps.DeleteFunc(f.freed, func(_ hang.Lock, freed bool) bool { return !freed })
}

// always reports whether the function holds a lock at all its exits.
func (f *flow) always(lock hang.Lock) bool {
	exits := 0
	for _, k := range f.kept {
		if k.Lock == lock && k.Sure {
			exits++
		}
	}
	return exits == f.exits
}

func mayReturn(call *ast.CallExpr) bool {
	name := calleeName(call)
	return name != "panic" && name != "Exit" && name != "Goexit" && !strings.HasPrefix(name, "Fatal") && !strings.HasPrefix(name, "Panic")
}

// apply changes a state by what one statement does.
func (p *pkg) apply(f *function, n ast.Node, s state) {
	switch n := n.(type) {
	case *ast.GoStmt:
	case *ast.DeferStmt:
		p.apply(f, n.Call.Fun, s) // as in "defer s.lock()()"
		p.applyDefer(n, s)
	default:
		for _, call := range callsIn(n) {
			does, lock := p.operation(call)
			taken := hold{Held: hang.Held{Lock: lock, Line: p.line(call.Lparen), Sure: does == acquire}, deferred: does == try}
			switch does {
			case acquire, try:
				taken.optional = f.encloses(call, isBranchOrRange)
				s.take(taken)
			case release:
				s.letGo(lock)
			default:
				p.applyCall(call, s)
			}
		}
	}
}

func (p *pkg) applyDefer(n *ast.DeferStmt, s state) {
	does, lock := p.operation(n.Call)
	closure, isClosure := n.Call.Fun.(*ast.FuncLit)
	switch callee := p.calleeFunc(n.Call); {
	case does == release:
		s.deferRelease(lock)
	case does == acquire:
		s.atEnd[lock] = acquire
	case isClosure:
		for lock := range p.flowOf(p.byBody[closure.Body]).freed {
			s.deferRelease(lock)
		}
	case callee != nil:
		for lock := range p.flowOf(callee).freed {
			s.deferRelease(p.inCaller(lock, callee, n.Call))
		}
	}
}

// applyCall applies what a function of the package leaves behind when it returns.
func (p *pkg) applyCall(call *ast.CallExpr, s state) {
	callee := p.calleeFunc(call)
	if callee == nil {
		return
	}
	flow := p.flowOf(callee)
	for lock := range flow.freed {
		s.letGo(p.inCaller(lock, callee, call))
	}
	for _, k := range flow.kept {
		// A lock that nobody is there to release was left locked, and is not the caller's.
		if p.handedOver[k.Key] {
			sure := flow.always(k.Lock)
			// What returns a function returns the one that releases it.
			s.take(hold{Held: hang.Held{Lock: p.inCaller(k.Lock, callee, call), Line: p.line(call.Lparen), Sure: sure}, helped: true, deferred: !sure || callee.returnsFunc()})
		}
	}
}

// calleeFunc returns the function of the package that a call is to, once it is known which locks are handed over.
func (p *pkg) calleeFunc(call *ast.CallExpr) *function {
	if p.handedOver == nil {
		return nil
	}
	if f, ok := p.info.Uses[calleeOf(call)].(*types.Func); ok {
		return p.declared[f.Origin()]
	}
	return nil
}

// inCaller renames a callee's lock to what the caller would call it.
func (p *pkg) inCaller(lock hang.Lock, callee *function, call *ast.CallExpr) hang.Lock {
	// Deeper paths come from recursion, and would never settle.
	const maxPath = 200
	root := lock.Owner[:strings.IndexAny(lock.Owner+".", ".[(")]
	params, args := callee.params(), p.argumentsOf(call)
	i := slices.IndexFunc(params, func(param hang.Param) bool { return param.Name == root })
	if i >= 0 && len(args) == len(params) && len(lock.Owner) < maxPath {
		lock.Owner = args[i] + lock.Owner[len(root):]
	}
	return lock
}

// callsIn returns the calls that a statement makes itself, in the order in which they end.
func callsIn(n ast.Node) (calls []*ast.CallExpr) {
	ast.Inspect(n, func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok {
			calls = append(calls, call)
		}
		_, closure := n.(*ast.FuncLit)
		return !closure
	})
	slices.SortFunc(calls, func(a, b *ast.CallExpr) int { return int(a.Rparen - b.Rparen) })
	return calls
}
