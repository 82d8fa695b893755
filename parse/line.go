package parse

import (
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// ReadLine reads one line of a stack without the others: a call, a location, or both
// of them with their line break lost. What a log has put before it is left out.
// A bare "book.go:21" does not count, since any message may end so.
func ReadLine(text string) (f Frame, ok bool) {
	line := traceline.Read(text)
	if line.Kind != traceline.Location {
		return Frame{Func: line.Name}, isCall(line)
	}
	f = Frame{File: line.Name, Line: line.Number}
	if call := traceline.Read(line.Prefix); isCall(call) {
		f.Func = call.Name
	} else if name, _, profiled := traceline.ReadProfiled(line); profiled {
		f.Func = name
	}
	return f, f.Func != "" || line.Detail != "" || strings.HasSuffix(line.Prefix, "\t")
}

func isCall(line traceline.Line) bool {
	return line.Kind == traceline.Call || line.Kind == traceline.CreatedBy
}
