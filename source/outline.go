package source

import (
	"errors"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
)

// An outline is what fitting needs of a Go file: where its functions and calls are.
type outline struct {
	// problem says why the file cannot be read, if so.
	problem error
	pkg     string // the name in its package clause
	// lines holds a kind for each line, counted from 1.
	lines    []lineKind
	funcs    []function // the declared ones
	closures []function
	calls    []call
}

var (
	errTooLarge   = errors.New("is too large to read")
	errUnparsable = errors.New("is not valid Go")
)

type lineKind uint16

const (
	hasCode    lineKind = 1 << iota // part of a statement or a value
	leaves                          // a return or a function's end, where deferred calls run
	startsGo                        // a go statement
	defers                          // a defer statement
	rangesOver                      // a range clause, which may call an iterator
	divides
	sends
	closes
	assertsType
	accesses // goes through a pointer or an index, or calls something that may
)

// A span is the first and the last line of something.
type span struct{ first, last int }

func (s span) holds(line int) bool { return s.first <= line && line <= s.last }

type function struct {
	span
	receiver, name string // both empty for a closure
	pointer        bool   // the receiver is one
	params         []param
}

// fullName is as in "Cache.Get".
func (f function) fullName() string { return strings.TrimPrefix(f.receiver+"."+f.name, ".") }

type call struct {
	span
	// at holds the lines of the callee's name and of the opening bracket. The runtime names one of them.
	at   span
	name string
	// static says that the name is known as a function's, so that no other can be called.
	static bool
}

func parseOutline(o object) *outline {
	if o.tooLarge {
		return &outline{problem: errTooLarge}
	}
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, "", o.data, parser.SkipObjectResolution|parser.AllErrors)
	if err != nil && !onlyGenericMethods(err) {
		return &outline{problem: errUnparsable}
	}
	b := outliner{file: files.File(syntax.FileStart), known: map[string]bool{}}
	b.lines = make([]lineKind, b.file.LineCount()+1)
	b.pkg = syntax.Name.Name
	b.learnNames(syntax)
	for _, decl := range syntax.Decls {
		ast.Inspect(decl, b.visit)
	}
	return &b.outline
}

// onlyGenericMethods reports whether a file is valid Go 1.27. Go 1.26's parser rejects its generic methods, but reads them whole.
func onlyGenericMethods(err error) bool {
	list, ok := errors.AsType[scanner.ErrorList](err)
	return ok && !slices.ContainsFunc(list, func(e *scanner.Error) bool { return e.Msg != "method must have no type parameters" })
}

type outliner struct {
	outline
	file *token.File
	// known holds the file's functions as "f", its methods as ".m" and its imports as "p.".
	known map[string]bool
}

func (b *outliner) learnNames(syntax *ast.File) {
	for _, spec := range syntax.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		b.known[path.Base(importPath)+"."] = true
	}
	for _, decl := range syntax.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil {
			b.known[f.Name.Name] = true
		} else if ok {
			b.known["."+f.Name.Name] = true
		}
	}
}

// line ignores //line comments, which point to files that are not Go.
func (b *outliner) line(pos token.Pos) int { return b.file.PositionFor(pos, false).Line }

func (b *outliner) span(n ast.Node) span { return span{b.line(n.Pos()), b.line(n.End() - 1)} }

func (b *outliner) mark(s span, kind lineKind) {
	for line := s.first; line <= s.last; line++ {
		b.lines[line] |= kind
	}
}

func (b *outliner) markAt(pos token.Pos, kind lineKind) { b.lines[b.line(pos)] |= kind }

func (b *outliner) visit(node ast.Node) bool {
	switch n := node.(type) {
	case nil, *ast.BlockStmt:
		return true
	case *ast.FuncType, *ast.FieldList, *ast.TypeSpec, *ast.ImportSpec:
		return false
	case *ast.FuncDecl:
		f := function{span: b.span(n), name: n.Name.Name, params: paramsOf(n.Recv, n.Type.Params)}
		if n.Recv.NumFields() > 0 {
			f.receiver = lastName(n.Recv.List[0].Type)
			_, f.pointer = n.Recv.List[0].Type.(*ast.StarExpr)
		}
		b.funcs = append(b.funcs, f)
		b.lines[f.last] |= leaves
		if n.Body != nil {
			ast.Inspect(n.Body, b.visit)
		}
		return false
	case *ast.FuncLit:
		b.closures = append(b.closures, function{span: b.span(n), params: paramsOf(n.Type.Params)})
		b.markAt(n.Body.Rbrace, leaves)
	case *ast.CallExpr:
		b.addCall(n)
	case *ast.ReturnStmt:
		b.mark(b.span(n), leaves)
	case *ast.GoStmt:
		b.markAt(n.Pos(), startsGo)
		b.markAt(n.Call.Lparen, startsGo)
		b.markAt(n.Call.Rparen, startsGo)
	case *ast.DeferStmt:
		b.markAt(n.Pos(), defers)
	case *ast.RangeStmt:
		b.markAt(n.Pos(), rangesOver)
	case *ast.BinaryExpr:
		if n.Op == token.QUO || n.Op == token.REM {
			b.markAt(n.OpPos, divides)
		}
	case *ast.AssignStmt:
		if n.Tok == token.QUO_ASSIGN || n.Tok == token.REM_ASSIGN {
			b.markAt(n.TokPos, divides)
		}
	case *ast.SendStmt:
		b.markAt(n.Arrow, sends)
	case *ast.SelectStmt: // a send in any of its cases is reported here
		b.markAt(n.Pos(), sends)
	case *ast.TypeAssertExpr:
		b.mark(b.span(n), assertsType)
	}
	switch node.(type) {
	case *ast.SelectorExpr, *ast.StarExpr, *ast.IndexExpr, *ast.SliceExpr, *ast.CallExpr:
		b.mark(b.span(node), accesses)
	case *ast.RangeStmt, *ast.GoStmt, *ast.DeferStmt:
		b.markAt(node.Pos(), accesses)
	}
	b.markAt(node.Pos(), hasCode)
	return true
}

func (b *outliner) addCall(n *ast.CallExpr) {
	c := call{span: b.span(n), name: lastName(n.Fun), at: span{b.line(n.Fun.End() - 1), b.line(n.Lparen)}}
	switch callee := n.Fun.(type) {
	case *ast.Ident:
		c.static = b.known[c.name] || doc.IsPredeclared(c.name)
	case *ast.SelectorExpr:
		owner, isName := callee.X.(*ast.Ident)
		c.static = b.known["."+c.name] || isName && b.known[owner.Name+"."]
	}
	if c.name == "close" {
		b.mark(c.at, closes)
	}
	b.calls = append(b.calls, c)
}

// lastName returns the name in x, p.x, *x or x[T], or "" for any other expression.
func lastName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.StarExpr:
		return lastName(e.X)
	case *ast.ParenExpr:
		return lastName(e.X)
	case *ast.IndexExpr:
		return lastName(e.X)
	case *ast.IndexListExpr:
		return lastName(e.X)
	}
	return ""
}

func (o *outline) is(line int, kind lineKind) bool {
	return line > 0 && line < len(o.lines) && o.lines[line]&kind != 0
}

// funcAt returns the declared function that holds a line.
func (o *outline) funcAt(line int) (function, bool) {
	for _, f := range o.funcs {
		if f.holds(line) {
			return f, true
		}
	}
	return function{}, false
}

// closureAt returns the innermost closure that holds a line.
func (o *outline) closureAt(line int) (innermost function, found bool) {
	for _, f := range o.closures { // an inner one comes after its outer one
		if f.holds(line) {
			innermost, found = f, true
		}
	}
	return innermost, found
}

// withinClosure reports whether a line can only run as part of a closure.
func (o *outline) withinClosure(line int) bool {
	for _, f := range o.closures {
		if f.first < line && line < f.last {
			return true
		}
	}
	return false
}
