package locks

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/hang"
)

// A function is a declared one or a closure.
type function struct {
	decl      *ast.FuncDecl // the one that it is or lies in, if any
	signature *ast.FuncType
	body      *ast.BlockStmt
	// deferred says that it is a closure that a defer statement calls.
	deferred bool
	info     *types.Info
}

func (f *function) isClosure() bool { return f.decl == nil || f.decl.Body != f.body }

func (f *function) returnsFunc() bool {
	return f.signature.Results != nil && slices.ContainsFunc(f.signature.Results.List, func(result *ast.Field) bool {
		t := f.info.TypeOf(result.Type)
		if t == nil {
			return false
		}
		_, is := t.Underlying().(*types.Signature)
		return is
	})
}

// symbol is the function's name as the runtime prints it, after the package.
func (f *function) symbol() string {
	name := "init"
	if f.decl != nil {
		name = f.decl.Name.Name
	}
	if f.decl != nil && f.decl.Recv.NumFields() > 0 {
		t := f.info.TypeOf(f.decl.Recv.List[0].Type)
		switch {
		case t == nil:
		case pointee(t) == t:
			name = typeName(t) + "." + name
		default:
			name = "(*" + typeName(t) + ")." + name
		}
	}
	if f.isClosure() {
		name += ".func"
	}
	return name
}

// encloses reports whether a node lies in a statement of the function that passes the test.
func (f *function) encloses(inner ast.Node, test func(ast.Node) bool) (found bool) {
	ast.Inspect(f.body, func(n ast.Node) bool {
		if n == nil || n.Pos() > inner.Pos() || n.End() < inner.End() {
			return false
		}
		found = found || test(n)
		return true
	})
	return found
}

func isBranchOrRange(outer ast.Node) bool {
	switch outer.(type) {
	case *ast.IfStmt, *ast.RangeStmt, *ast.CaseClause:
		return true
	}
	return false
}

// params returns the receiver and the parameters.
func (f *function) params() (params []hang.Param) {
	fields := f.signature.Params.List
	if !f.isClosure() && f.decl.Recv != nil {
		fields = slices.Concat(f.decl.Recv.List, fields)
	}
	assigned := f.assigned()
	arg := 0
	if f.isGeneric() { // a dictionary comes among its arguments
		arg = -1
	}
	for _, field := range fields {
		_, pointer := field.Type.(*ast.StarExpr)
		for i := range max(len(field.Names), 1) {
			param := hang.Param{Name: "_", Arg: -1}
			if len(field.Names) > 0 && !assigned[field.Names[i].Name] {
				param.Name = field.Names[i].Name
			}
			if pointer {
				param.Arg = arg
			}
			params = append(params, param)
			if arg >= 0 {
				arg++
			}
		}
	}
	return params
}

func (f *function) isGeneric() bool {
	if f.decl == nil || f.decl.Recv.NumFields() == 0 {
		return f.signature.TypeParams != nil
	}
	_, plain := bare(f.decl.Recv.List[0].Type).(*ast.Ident)
	return !plain
}

// assigned returns the names that the function gives a value, which then need not be what it was passed.
func (f *function) assigned() map[string]bool {
	names := map[string]bool{}
	ast.Inspect(f.body, func(n ast.Node) bool {
		var targets []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			targets = n.Lhs
		case *ast.RangeStmt:
			targets = []ast.Expr{n.Key, n.Value}
		}
		for _, target := range targets {
			if name, ok := target.(*ast.Ident); ok {
				names[name.Name] = true
			}
		}
		return true
	})
	return names
}

// orders reports whether the function, up to a line, sorts something or compares one field of two values, as in a.id < b.id.
func (f *function) orders(lineOf func(token.Pos) int, line int) (found bool) {
	ast.Inspect(f.body, func(n ast.Node) bool {
		if n == nil || lineOf(n.Pos()) > line {
			return false
		}
		switch n := n.(type) {
		case *ast.CallExpr:
			name := strings.ToLower(types.ExprString(n.Fun))
			found = found || name == "min" || strings.Contains(name, "sort") || strings.Contains(name, "order") || strings.HasSuffix(name, "compare") || strings.HasSuffix(name, "less")
		case *ast.BinaryExpr:
			found = found || slices.Contains([]token.Token{token.LSS, token.GTR, token.LEQ, token.GEQ}, n.Op) && alike(n.X, n.Y)
		}
		return !found
	})
	return found
}

// alike reports whether two expressions may be the keys of two objects: one field or call on each, or two plain names.
func alike(a, b ast.Expr) bool {
	switch a := ast.Unparen(a).(type) {
	case *ast.Ident:
		_, ok := b.(*ast.Ident)
		return ok
	case *ast.SelectorExpr:
		other, ok := b.(*ast.SelectorExpr)
		return ok && a.Sel.Name == other.Sel.Name
	case *ast.CallExpr:
		other, ok := b.(*ast.CallExpr)
		return ok && calleeName(a) == calleeName(other)
	}
	return false
}

// describeWait says what a line does with channels, and whether it is in a loop.
func (f *function) describeWait(lineOf func(token.Pos) int, place hang.Place, line *hang.Line) {
	at, drains := place.Line, false
	ast.Inspect(f.body, func(n ast.Node) bool {
		if n == nil || lineOf(n.Pos()) > at || lineOf(n.End()) < at {
			return false
		}
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ForStmt:
			// Every wait on a condition has a loop of its own around it.
			line.Looped = line.Looped || n.Cond == nil || n.Post == nil && place.Callee != "Wait"
		case *ast.RangeStmt:
			if lineOf(n.For) == at {
				line.Channel, line.Looped, line.Timed = hang.Receive, true, isTimer(n.X)
			} else if t := f.info.TypeOf(n.X); t != nil {
				_, channel := t.Underlying().(*types.Chan)
				line.Looped = line.Looped || channel
			}
		case *ast.SelectStmt:
			if lineOf(n.Select) == at {
				describeSelect(n, line)
				return false
			}
		case *ast.IfStmt: // a timer that was stopped may never fire
			drains = drains || slices.ContainsFunc(callsIn(n.Cond), func(call *ast.CallExpr) bool { return calleeName(call) == "Stop" })
		case *ast.CommClause:
			if lineOf(n.Colon) < at { // what a case goes on to do is the loop's work, and not its wait
				line.Looped = false
			}
		case *ast.SendStmt:
			line.Channel = hang.Send
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				line.Channel, line.Timed = hang.Receive, isTimer(n.X) && !drains
			}
		}
		return true
	})
}

func describeSelect(n *ast.SelectStmt, line *hang.Line) {
	line.Channel = hang.Select
	for _, clause := range n.Body.List {
		comm := clause.(*ast.CommClause).Comm
		if comm == nil { // with a default, it never waits
			line.Channel = ""
			return
		}
		_, sends := comm.(*ast.SendStmt)
		line.Offers = line.Offers || sends
		ast.Inspect(comm, func(n ast.Node) bool {
			if receive, ok := n.(*ast.UnaryExpr); ok && receive.Op == token.ARROW {
				line.Timed = line.Timed || isTimer(receive.X)
			}
			return true
		})
	}
}

func isTimer(channel ast.Expr) bool {
	switch e := ast.Unparen(channel).(type) {
	case *ast.SelectorExpr:
		return e.Sel.Name == "C"
	case *ast.CallExpr:
		return calleeName(e) == "After" || calleeName(e) == "Tick"
	}
	return false
}
