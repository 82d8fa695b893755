package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// A risk is a way in which using a value can fail.
type risk int

const (
	nilValue risk = iota
	outOfBounds
	wrongType
	zeroDivisor
)

// A use is an operation that can fail for some values of its operand.
type use struct {
	risk    risk
	operand string
	guarded bool
}

// usesIn lists the uses on some lines of a function's text, counted from 1.
func usesIn(function string, risks []risk, lines []int) (uses []use) {
	source := "package p;" + function
	files := token.NewFileSet()
	syntax, _ := parser.ParseFile(files, "", source, parser.SkipObjectResolution) // what does parse is enough
	if syntax == nil || len(syntax.Decls) == 0 {
		return nil
	}
	decl, ok := syntax.Decls[0].(*ast.FuncDecl)
	if !ok || decl.Body == nil {
		return nil
	}
	f := guardFinder{source: source, file: files.File(syntax.FileStart), decl: decl}
	ast.PreorderStack(decl.Body, nil, func(n ast.Node, stack []ast.Node) bool {
		if slices.Contains(lines, f.file.PositionFor(n.Pos(), false).Line) {
			uses = append(uses, f.usesBy(n, stack)...)
		}
		return true
	})
	return slices.DeleteFunc(uses, func(u use) bool { return !slices.Contains(risks, u.risk) })
}

type guardFinder struct {
	source string
	file   *token.File
	decl   *ast.FuncDecl
}

func (f guardFinder) text(n ast.Node) string {
	return strings.Join(strings.Fields(f.source[f.file.Offset(n.Pos()):f.file.Offset(n.End())]), " ")
}

func (f guardFinder) usesBy(node ast.Node, stack []ast.Node) (uses []use) {
	conditions := func() []ast.Expr { return conditionsAt(node, stack) }
	mayBeNil := func(x ast.Expr) {
		x = ast.Unparen(x)
		guarded := f.compared(conditions(), f.text(x), "nil") || f.resultChecked(conditions(), x)
		uses = append(uses, use{nilValue, f.text(x), guarded})
	}
	indexed := func(x ast.Expr, indexes ...ast.Expr) {
		guarded := f.compared(conditions(), "len("+f.text(x)+")", "") || f.compared(conditions(), f.text(x), `""`)
		for _, index := range indexes {
			guarded = guarded || index != nil && f.anyNameCompared(conditions(), index)
		}
		uses = append(uses, use{risk: outOfBounds, operand: f.text(x), guarded: guarded})
	}
	switch n := node.(type) {
	case *ast.SelectorExpr:
		mayBeNil(n.X)
	case *ast.StarExpr:
		mayBeNil(n.X)
	case *ast.CallExpr:
		for _, x := range append([]ast.Expr{n.Fun}, n.Args...) {
			mayBeNil(x)
		}
	case *ast.IndexExpr:
		mayBeNil(n.X)
		indexed(n.X, n.Index)
	case *ast.SliceExpr:
		indexed(n.X, n.Low, n.High)
	case *ast.TypeAssertExpr:
		assignment, _ := stack[len(stack)-1].(*ast.AssignStmt)
		checked := n.Type == nil || assignment != nil && len(assignment.Lhs) == 2 && len(assignment.Rhs) == 1
		uses = append(uses, use{risk: wrongType, operand: f.text(n.X), guarded: checked || f.compared(conditions(), f.text(n.X), "nil")})
	case *ast.BinaryExpr:
		if n.Op == token.QUO || n.Op == token.REM {
			uses = append(uses, use{risk: zeroDivisor, operand: f.text(n.Y), guarded: f.anyNameCompared(conditions(), n.Y)})
		}
	}
	return uses
}

// conditionsAt returns the conditions that have been tested when a node runs: those
// around it, and those of earlier if statements that leave or set something right.
func conditionsAt(node ast.Node, stack []ast.Node) (conditions []ast.Expr) {
	add := func(candidates ...ast.Expr) {
		for _, c := range candidates {
			if c != nil && c.End() <= node.Pos() {
				conditions = append(conditions, c)
			}
		}
	}
	addEarlier := func(statements []ast.Stmt) {
		for _, s := range statements {
			if clause, ok := s.(*ast.CaseClause); ok {
				add(clause.List...)
			}
			for branch, ok := s.(*ast.IfStmt); ok && s.End() <= node.Pos(); branch, ok = branch.Else.(*ast.IfStmt) {
				if intervenes(branch.Body) {
					add(branch.Cond)
				}
			}
		}
	}
	for _, outer := range stack {
		switch outer := outer.(type) {
		case *ast.IfStmt:
			add(outer.Cond)
		case *ast.ForStmt:
			add(outer.Cond)
		case *ast.BinaryExpr:
			if outer.Op == token.LAND || outer.Op == token.LOR {
				add(outer.X)
			}
		case *ast.BlockStmt:
			addEarlier(outer.List)
		case *ast.CaseClause:
			addEarlier(outer.Body)
		case *ast.CommClause:
			addEarlier(outer.Body)
		}
	}
	return conditions
}

var fatalCall = re(`^(panic|Panic|Fatal|Exit|Skip|FailNow)`)

// intervenes reports whether a block does more about its condition than to log it.
func intervenes(block *ast.BlockStmt) bool {
	for n := range ast.Preorder(block) {
		switch n := n.(type) {
		case *ast.ReturnStmt, *ast.BranchStmt:
			return true
		case *ast.AssignStmt:
			if n.Tok != token.DEFINE {
				return true
			}
		case *ast.CallExpr:
			if fatalCall.MatchString(lastName(n.Fun)) {
				return true
			}
		}
	}
	return false
}

// compared reports whether a condition compares an operand with a value, or with anything if that is "".
func (f guardFinder) compared(conditions []ast.Expr, operand, value string) bool {
	has := func(side ast.Expr) bool { return value == "" && f.mentions(side, operand) || f.text(side) == operand }
	is := func(side ast.Expr) bool { return value == "" || f.text(side) == value }
	for _, condition := range conditions {
		for n := range ast.Preorder(condition) {
			c, ok := n.(*ast.BinaryExpr)
			if ok && c.Op.Precedence() == token.EQL.Precedence() && (has(c.X) && is(c.Y) || has(c.Y) && is(c.X)) {
				return true
			}
		}
	}
	return false
}

func (f guardFinder) mentions(in ast.Node, operand string) bool {
	for n := range ast.Preorder(in) {
		if f.text(n) == operand {
			return true
		}
	}
	return false
}

// anyNameCompared reports whether a condition compares one of the variables in a sum such as "i+1".
func (f guardFinder) anyNameCompared(conditions []ast.Expr, sum ast.Expr) bool {
	switch x := ast.Unparen(sum).(type) {
	case *ast.BasicLit:
		return false
	case *ast.BinaryExpr:
		return f.anyNameCompared(conditions, x.X) || f.anyNameCompared(conditions, x.Y)
	case *ast.CallExpr: // perhaps a conversion
		if len(x.Args) == 1 && f.anyNameCompared(conditions, x.Args[0]) {
			return true
		}
	}
	return f.compared(conditions, f.text(ast.Unparen(sum)), "")
}

// resultChecked reports whether x came with an error or an ok that has been tested since.
func (f guardFinder) resultChecked(conditions []ast.Expr, x ast.Expr) bool {
	var last *ast.AssignStmt
	for n := range ast.Preorder(f.decl.Body) {
		if a, ok := n.(*ast.AssignStmt); ok && a.End() <= x.Pos() && slices.ContainsFunc(a.Lhs, func(left ast.Expr) bool { return f.text(left) == f.text(x) }) {
			last = a
		}
	}
	if last == nil || len(last.Lhs) < 2 || len(last.Rhs) > 1 {
		return false
	}
	status := f.text(last.Lhs[len(last.Lhs)-1])
	return isStatus(status) && slices.ContainsFunc(conditions, func(c ast.Expr) bool { return c.Pos() > last.Pos() && f.mentions(c, status) })
}

// isStatus reports whether a name is one that Go programs give to a call's error or success.
var isStatus = words(`err|^e$|^ok|ok$|found|exist|present|^has|^is[A-Z]`).MatchString
