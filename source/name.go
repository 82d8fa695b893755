package source

import (
	"fmt"
	"strings"

	"github.com/dejapanic/dejapanic/parse"
)

// symbolAt returns the name that the runtime gives the function at a frame's line, or "" if none is declared there.
func (o *outline) symbolAt(frame parse.Frame) string {
	f, declared := o.funcAt(frame.Line)
	if !declared {
		return ""
	}
	pkg := "main"
	if o.pkg != "main" {
		pkg = frame.Func[:strings.LastIndexByte(frame.Func, '.')]
	}
	name := f.fullName()
	if f.pointer {
		name = "(*" + f.receiver + ")." + f.name
	}
	return pkg + "." + name + o.closureSuffix(f.span, frame.Line)
}

// closureSuffix numbers the closures around a line within a function, as ".func2.1" does.
func (o *outline) closureSuffix(function span, line int) (suffix string) {
	format, outer := ".func%d", function
	number, done := 0, 0 // of the closures directly in outer, and the last line of the latest
	for _, c := range o.closures {
		if !outer.holds(c.first) || c.first < done {
			continue
		}
		number, done = number+1, c.last
		if c.first < line && line < c.last {
			suffix += fmt.Sprintf(format, number)
			format, outer, number, done = ".%d", c.span, 0, 0
		}
	}
	return suffix
}
