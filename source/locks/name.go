package locks

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/hang"
)

// An action is what a call does to a lock.
type action int

const (
	acquire action = iota + 1
	try
	release
	runOnce
)

var methods = map[string]struct {
	action action
	read   bool
}{
	"Lock": {acquire, false}, "RLock": {acquire, true}, "TryLock": {try, false}, "TryRLock": {try, true},
	"Unlock": {release, false}, "RUnlock": {release, true}, "Do": {runOnce, false},
}

func mentionsLock(n ast.Node) (found bool) {
	ast.Inspect(n, func(n ast.Node) bool {
		if s, ok := n.(*ast.SelectorExpr); ok && methods[s.Sel.Name].action != 0 {
			found = true
		}
		return !found
	})
	return found
}

// operation returns what a call does to which lock, or no action if it is any other call.
func (p *pkg) operation(call *ast.CallExpr) (action, hang.Lock) {
	method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if !ok || methods[method.Sel.Name].action != runOnce && len(call.Args) > 0 {
		return 0, hang.Lock{}
	}
	return p.methodOf(method)
}

func (p *pkg) methodOf(method *ast.SelectorExpr) (action, hang.Lock) {
	does := methods[method.Sel.Name]
	if does.action == 0 {
		return 0, hang.Lock{}
	}
	var embedded []int
	if selection := p.info.Selections[method]; selection != nil {
		f, isMethod := selection.Obj().(*types.Func)
		inSync := isMethod && f.Pkg() != nil && f.Pkg().Path() == "sync"
		// A type that only has a method of that name is known by what the method does.
		if !isMethod || does.action == runOnce && !inSync || p.declared[f.Origin()] != nil && !isLockType(f.Signature().Recv().Type()) {
			return 0, hang.Lock{}
		}
		embedded = selection.Index()[:len(selection.Index())-1]
	} else if does.action == runOnce {
		return 0, hang.Lock{}
	}
	lock, ok := p.lockOf(method.X, embedded)
	if !ok {
		return 0, hang.Lock{}
	}
	lock.Read, lock.Once = lock.Read || does.read, does.action == runOnce
	return does.action, lock
}

// isLockType reports whether a type is a lock and nothing else, as the wrappers that projects put around a mutex are.
func isLockType(t types.Type) bool {
	name := typeName(t)
	if strings.HasSuffix(strings.ToLower(name), "mutex") || name == "Locker" || name == "Cond" {
		return true
	}
	// A "fileLock" with more fields is an object that has a lock.
	fields, isStruct := pointee(t).Underlying().(*types.Struct)
	return strings.HasSuffix(name, "Lock") && isStruct && fields.NumFields() == 1
}

func pointee(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

func typeName(t types.Type) string {
	if named, ok := types.Unalias(pointee(t)).(*types.Named); ok {
		return named.Obj().Name()
	}
	return ""
}

// lockOf names the lock that an expression is, or that it embeds in the given fields.
func (p *pkg) lockOf(e ast.Expr, embedded []int) (lock hang.Lock, ok bool) {
	e = bare(e)
	var t types.Type
	switch e := e.(type) {
	case *ast.SelectorExpr:
		selection := p.info.Selections[e]
		if selection == nil { // another package's variable
			lock, t, ok = p.variable(e.Sel)
		} else if selection.Kind() == types.FieldVal {
			lock, _ = p.lockOf(e.X, nil)
			lock, t = p.descend(lock, types.ExprString(bare(e.X)), selection.Recv(), selection.Index(), true)
			ok = true
		}
	case *ast.Ident:
		lock, t, ok = p.variable(e)
	case *ast.IndexExpr: // one of a row of locks
		lock, ok = p.lockOf(e.X, nil)
		lock.Owner, lock.Single, t = types.ExprString(e), false, p.info.TypeOf(e)
	case *ast.CallExpr:
		if method, is := e.Fun.(*ast.SelectorExpr); is && method.Sel.Name == "RLocker" {
			lock, ok = p.lockOf(method.X, p.embeddedLock(method.X))
			lock.Read = true
			return lock, ok
		}
		t = p.info.TypeOf(e)
	}
	if t != nil && len(embedded) > 0 && !isLockType(t) {
		lock, _ = p.descend(lock, types.ExprString(e), t, embedded, false)
		ok = true
	}
	return p.resolve(lock), ok
}

// bare drops the brackets, & and * around an expression.
func bare(e ast.Expr) ast.Expr {
	for {
		switch inner := ast.Unparen(e).(type) {
		case *ast.StarExpr:
			e = inner.X
		case *ast.UnaryExpr:
			if inner.Op != token.AND {
				return inner
			}
			e = inner.X
		default:
			return inner
		}
	}
}

func (p *pkg) variable(name *ast.Ident) (hang.Lock, types.Type, bool) {
	v, ok := p.info.ObjectOf(name).(*types.Var)
	if !ok {
		return hang.Lock{}, nil, false
	}
	single := v.Pkg() != nil && v.Parent() == v.Pkg().Scope()
	return hang.Lock{Key: p.keyOf(v), Name: v.Name(), Owner: v.Name(), Single: single}, v.Type(), true
}

// keyOf is the place of a declaration, which is the same from every package that sees it.
func (p *pkg) keyOf(v *types.Var) string {
	at := p.files.PositionFor(v.Origin().Pos(), false)
	return fmt.Sprintf("%s:%d", at.Filename, at.Offset)
}

// descend goes from a struct, which outer names, down a path of fields. It stops at a
// lock's own insides, unless all the fields are written out.
func (p *pkg) descend(outer hang.Lock, owner string, t types.Type, fields []int, written bool) (hang.Lock, types.Type) {
	lock := outer
	for i, index := range fields {
		holder, ok := pointee(t).Underlying().(*types.Struct)
		if !ok || i > 0 && !written && isLockType(t) {
			break
		}
		field := holder.Field(index)
		switch name := typeName(t); {
		case name == "Cond" && field.Name() == "L": // it stands for its condition
		case name == "": // a struct without a name is known by the field that holds it
			lock.Key, lock.Name = p.keyOf(field), lock.Name+"."+field.Name()
		default:
			lock = hang.Lock{Key: p.keyOf(field), Name: name + "." + field.Name(), Owner: owner, Single: lock.Single && pointee(t) == t}
		}
		t = field.Type()
		if pointee(t) != t || i == len(fields)-1 {
			owner += "." + field.Name()
		}
	}
	return lock, t
}

// resolve returns the lock that a pointer or a condition was set to.
func (p *pkg) resolve(lock hang.Lock) hang.Lock {
	target, aliased := p.aliases[lock.Key]
	if !aliased || target.Key == "" {
		return lock
	}
	// Unless both are fields of one struct, the owner is another object than the expression shows.
	from, _, _ := strings.Cut(lock.Name, ".")
	to, _, _ := strings.Cut(target.Name, ".")
	target.Owner = lock.Owner
	if from != to {
		target.Owner = "(" + lock.Owner + ")"
	}
	return target
}

// learnAliases notes the fields and variables that are set to a lock, or to a condition on one.
func (p *pkg) learnAliases(file *ast.File) {
	found := func(name hang.Lock, named bool, value ast.Expr) {
		call, isCall := ast.Unparen(value).(*ast.CallExpr)
		if isCall && len(call.Args) == 1 && calleeName(call) == "NewCond" {
			value = call.Args[0]
		} else if !refersToLock(p.info.TypeOf(value)) {
			return
		}
		target, ok := p.lockOf(value, p.embeddedLock(value))
		if !ok || !named || target.Key == name.Key {
			return
		}
		if known, seen := p.aliases[name.Key]; seen && known.Key != target.Key {
			target = hang.Lock{} // it may be either
		}
		p.aliases[name.Key] = target
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i := range n.Rhs[:min(len(n.Rhs), len(n.Lhs))] {
				name, named := p.lockOf(n.Lhs[i], nil)
				found(name, named, n.Rhs[i])
			}
		case *ast.ValueSpec:
			for i := range n.Values[:min(len(n.Values), len(n.Names))] {
				name, _, named := p.variable(n.Names[i])
				found(name, named, n.Values[i])
			}
		case *ast.KeyValueExpr:
			// A constructor's parameter says nothing of which lock it is.
			_, passed := ast.Unparen(n.Value).(*ast.Ident)
			if field, ok := n.Key.(*ast.Ident); ok && !passed {
				name, _, named := p.variable(field)
				found(name, named, n.Value)
			}
		}
		return true
	})
}

// refersToLock reports whether a value of a type leads to a lock that lies elsewhere.
func refersToLock(t types.Type) bool {
	if pair, ok := t.(*types.Tuple); ok && pair.Len() > 0 { // as in "mu, ok := locks[key]"
		t = pair.At(0).Type()
	}
	return t != nil && isLockType(t) && (pointee(t) != t || types.IsInterface(t))
}

// embeddedLock returns the fields through which a value has a Lock method.
func (p *pkg) embeddedLock(e ast.Expr) []int {
	t := p.info.TypeOf(e)
	if t == nil || refersToLock(t) {
		return nil
	}
	_, index, _ := types.LookupFieldOrMethod(t, true, nil, "Lock")
	return index[:max(len(index)-1, 0)]
}

func calleeName(call *ast.CallExpr) string {
	if name := calleeOf(call); name != nil {
		return name.Name
	}
	return ""
}

func calleeOf(call *ast.CallExpr) *ast.Ident {
	switch f := ast.Unparen(call.Fun).(type) {
	case *ast.Ident:
		return f
	case *ast.SelectorExpr:
		return f.Sel
	}
	return nil
}

// argumentsOf returns what a call passes, its receiver first.
func (p *pkg) argumentsOf(call *ast.CallExpr) (args []string) {
	if method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && p.info.Selections[method] != nil {
		if selection := p.info.Selections[method]; selection.Kind() == types.MethodVal {
			receiver := types.ExprString(bare(method.X))
			if len(selection.Index()) > 1 || types.IsInterface(selection.Recv()) { // the method's receiver is inside it
				receiver += ".(" + method.Sel.Name + ")"
			}
			args = append(args, receiver)
		}
	}
	for _, arg := range call.Args {
		args = append(args, types.ExprString(bare(arg)))
	}
	return args
}
