package locks

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// A pkg is a package that a dump has frames in.
type pkg struct {
	files     *token.FileSet
	syntax    []*ast.File
	info      *types.Info
	functions []*function // an inner one after its outer one
	byBody    map[*ast.BlockStmt]*function

	// The rest is nil until its locks are read.
	declared map[*types.Func]*function
	// aliases maps the key of a pointer or a condition to the lock that it stands for.
	aliases map[string]hang.Lock
	// handedOver holds the keys of the locks that some function releases for another.
	handedOver map[string]bool
	flows      map[*function]*flow
}

func newPkg(files *token.FileSet, syntax []*ast.File) *pkg {
	p := &pkg{files: files, syntax: syntax, byBody: map[*ast.BlockStmt]*function{}, info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
	}}
	for _, file := range syntax {
		for _, decl := range file.Decls {
			p.addFunctions(decl)
		}
	}
	return p
}

func (p *pkg) addFunctions(decl ast.Decl) {
	outer, _ := decl.(*ast.FuncDecl)
	var deferred ast.Expr
	add := func(f *function) {
		f.decl, f.info = outer, p.info
		p.functions, p.byBody[f.body] = append(p.functions, f), f
	}
	ast.Inspect(decl, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.DeferStmt:
			deferred = n.Call.Fun
		case *ast.FuncDecl:
			if n.Body != nil {
				add(&function{signature: n.Type, body: n.Body})
			}
		case *ast.FuncLit:
			add(&function{signature: n.Type, body: n.Body, deferred: deferred == n})
		}
		return true
	})
}

// line ignores //line comments, which point to files that are not Go.
func (p *pkg) line(pos token.Pos) int { return p.files.PositionFor(pos, false).Line }

// readLocks learns, once the types are known, how the package passes its locks around.
func (p *pkg) readLocks() {
	p.declared, p.aliases, p.flows = map[*types.Func]*function{}, map[string]hang.Lock{}, map[*function]*flow{}
	for _, f := range p.functions {
		if !f.isClosure() {
			if declared, ok := p.info.Defs[f.decl.Name].(*types.Func); ok {
				p.declared[declared] = f
			}
		}
	}
	for _, file := range p.syntax {
		p.learnAliases(file)
	}
	handedOver := map[string]bool{}
	for _, f := range p.functions {
		if f.deferred || !mentionsLock(f.body) {
			continue
		}
		for lock := range p.flowOf(f).freed {
			handedOver[lock.Key] = true
		}
		for _, lock := range p.releasesAsValues(f) {
			handedOver[lock.Key] = true
		}
	}
	// From here on calls count too.
	p.handedOver, p.flows = handedOver, map[*function]*flow{}
}

// releasesAsValues returns the locks whose Unlock a function hands on, as in "return s.mu.Unlock".
func (p *pkg) releasesAsValues(f *function) (locks []hang.Lock) {
	var called ast.Expr
	ast.Inspect(f.body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			called = n.Fun
		case *ast.SelectorExpr:
			if does, lock := p.methodOf(n); does == release && called != n {
				locks = append(locks, lock)
			}
		}
		return true
	})
	return locks
}

// functionAt returns the function that a frame is in, or nil.
func (p *pkg) functionAt(file *ast.File, place hang.Place) (found *function) {
	closure := symbol.Of(place.Frame()).Closure
	for _, f := range p.functions {
		if f.body.Pos() < file.FileStart || f.body.Pos() > file.FileEnd || f.isClosure() != closure || len(f.body.List) == 0 {
			continue
		}
		// The line on which a closure starts is mostly its caller's.
		if p.line(f.body.List[0].Pos()) <= place.Line && place.Line <= p.line(f.body.Rbrace) {
			found = f
		}
	}
	return found
}

func (p *pkg) describe(file *ast.File, place hang.Place) *hang.Line {
	f := p.functionAt(file, place)
	if f == nil {
		return nil
	}
	line := &hang.Line{}
	f.describeWait(p.line, place, line)
	if p.flows == nil {
		return line
	}
	line.Params, line.Ordered = f.params(), f.orders(p.line, place.Line)
	at, call := p.pointAt(p.flowOf(f), place)
	_, leaving := at.node.(*ast.ReturnStmt)
	leaving = leaving && call == nil && line.Channel == ""
	for _, h := range at.before.holds() {
		h.Sure = h.Sure && (!leaving || !h.deferred) // its release may have run already
		line.Held = append(line.Held, h.Held)
	}
	for lock := range at.before.released {
		line.Released = append(line.Released, lock)
	}
	for lock, does := range at.before.atEnd {
		if leaving && does == acquire && strings.HasSuffix(place.Callee, "Lock") {
			line.Takes = &lock
		}
	}
	if call != nil {
		p.describeCall(call, line)
	}
	return line
}

func (p *pkg) describeCall(call *ast.CallExpr, line *hang.Line) {
	line.Args = p.argumentsOf(call)
	if does, lock := p.operation(call); does == acquire || does == runOnce {
		line.Takes = &lock
	}
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Wait" {
		if lock, ok := p.lockOf(method.X, nil); ok {
			line.Yields = &lock
		}
	}
}

// pointAt returns the statement at which a frame stands, and the call that it is making if the line shows it.
func (p *pkg) pointAt(f *flow, place hang.Place) (point, *ast.CallExpr) {
	// A select has no point of its own, and its cases come next.
	first := slices.IndexFunc(f.points, func(at point) bool { return p.line(at.node.End()) >= place.Line })
	if first < 0 {
		return point{before: newState()}, nil
	}
	for _, at := range f.points[first:] {
		if p.line(at.node.Pos()) > place.Line {
			break
		}
		if _, later := at.node.(*ast.DeferStmt); later {
			continue
		}
		for _, call := range callsIn(at.node) {
			// A sync.Locker's Lock may be a read lock's.
			name := calleeName(call)
			named := name == place.Callee || name == "Lock" && place.Callee == "RLock"
			if named && p.line(call.Pos()) <= place.Line && place.Line <= p.line(call.Rparen) {
				return at, call
			}
		}
	}
	return f.points[first], nil
}

// addLeaks lists the exits that leave a lock locked. Any frame of the package tells how a dump would name them.
func (p *pkg) addLeaks(leaks map[string][]hang.Leak, like hang.Place) {
	if p.flows == nil {
		return
	}
	importPath := like.Frame().Package()
	dir, name := path.Split(importPath)
	prefix := dir + strings.ReplaceAll(name, ".", "%2e") + "."
	for _, f := range p.functions {
		flow := p.flowOf(f)
		for _, k := range flow.kept {
			handed := p.handedOver[k.Key] && (!k.helped || flow.always(k.Lock))
			if handed || k.optional && !k.Sure || f.deferred {
				continue
			}
			file := path.Join(path.Dir(like.File), path.Base(p.files.File(f.body.Pos()).Name()))
			leak := hang.Leak{Taken: parse.Frame{Func: prefix + f.symbol(), File: file, Line: k.Line}, Exit: k.exit, Read: k.Read}
			// An exported function that always keeps its lock may leave it to another package.
			if flow.always(k.Lock) {
				leaks[k.Key] = append(leaks[k.Key], leak)
			} else {
				leaks[k.Key] = slices.Insert(leaks[k.Key], 0, leak)
			}
		}
	}
}
