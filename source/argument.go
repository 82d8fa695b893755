package source

import (
	"context"
	"go/ast"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// A param is a function's receiver or parameter.
type param struct {
	name string
	// words is how many values the runtime prints for it, or 0 if its type alone does not tell.
	words   int
	nilable bool
}

func paramsOf(lists ...*ast.FieldList) (params []param) {
	for _, list := range lists {
		if list == nil {
			continue
		}
		for _, field := range list.List {
			words, nilable := layout(field.Type)
			for i := range max(len(field.Names), 1) {
				p := param{name: "_", words: words, nilable: nilable}
				if len(field.Names) > 0 {
					p.name = field.Names[i].Name
				}
				params = append(params, p)
			}
		}
	}
	return params
}

func layout(t ast.Expr) (words int, nilable bool) {
	switch t := t.(type) {
	case *ast.StarExpr, *ast.MapType, *ast.ChanType, *ast.FuncType:
		return 1, true
	case *ast.InterfaceType:
		return 2, true
	case *ast.Ellipsis:
		return 3, true
	case *ast.ArrayType:
		if t.Len == nil {
			return 3, true
		}
	}
	switch lastName(t) {
	case "error", "any":
		return 2, true
	case "string":
		return 2, false
	case "int", "uint", "int64", "uint64", "uintptr", "float64":
		return 1, false
	}
	if name, ok := t.(*ast.SelectorExpr); ok && lastName(name.X) == "context" && name.Sel.Name == "Context" {
		return 2, true
	}
	return 0, false
}

// paramsAt returns the parameters of the function or closure that a frame is in.
func (o *outline) paramsAt(f parse.Frame) []param {
	at := o.funcAt
	if symbol.Of(f).Closure {
		at = o.closureAt
	}
	function, _ := at(f.Line)
	return function.params
}

// nilParams names the receiver and the parameters that a frame shows to be nil. It
// stops at the first one of unknown size, past which the words cannot be told apart.
func nilParams(params []param, f parse.Frame) (names []string) {
	if symbol.Of(f).Generic { // a dictionary may come among its arguments
		return nil
	}
	word := 0
	for _, p := range params {
		if p.words == 0 || word+p.words > len(f.Args) {
			break
		}
		if p.nilable && f.Zero&(1<<word) != 0 && p.name != "_" {
			names = append(names, p.name)
		}
		word += p.words
	}
	return names
}

// nilsUsed names the arguments that a frame of a nil dereference shows to be nil, and that its line dereferences.
func (r *Repo) nilsUsed(ctx context.Context, builds []Build, c *parse.Crash, frame parse.Frame) (names []string, err error) {
	at := slices.IndexFunc(c.Frames, samePlace(frame))
	if at < 0 || !strings.Contains(c.Message, "nil pointer") {
		return nil, nil
	}
	frame = c.Frames[at] // with its arguments
	spots, err := r.spots(ctx, builds, frame)
	for _, s := range spots {
		line := " " + strings.Join(wordsOf(s.text()), " ")
		for _, name := range nilParams(s.outline.paramsAt(frame), frame) {
			if strings.Contains(line, " "+name+" .") {
				names = append(names, name)
			}
		}
	}
	return names, err
}
