package cluster

import (
	"math"

	"github.com/dejapanic/dejapanic/parse"
)

// Change says how a row's two frames differ.
type Change string

// The changes that a row can show.
const (
	Same      Change = "same"
	Drifted   Change = "drifted"
	Different Change = "different"
	Ignored   Change = "ignored" // machinery, or past a cut
)

// Row is a line of two stacks set side by side.
type Row struct {
	A, B   *parse.Frame // nil where a side lacks the frame
	Change Change
	Note   string
}

// A pair is two aligned steps. One of them may be nil.
type pair struct{ a, b *step }

func (p pair) matches() bool { return p.a != nil && p.b != nil && sameName(*p.a, *p.b) }

// weight makes a step count for less the further it is from the failure.
func weight(depth int) float64 { return math.Pow(0.7, float64(depth)) }

// align pairs equally named steps so that the paired weigh most, and returns
// their share of all the weight.
func align(a, b []step) (pairs []pair, share float64) {
	width := len(b) + 1
	best := make([]float64, (len(a)+1)*width)
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			at := i*width + j
			best[at] = max(best[at+1], best[at+width])
			if sameName(a[i], b[j]) {
				best[at] = max(best[at], best[at+width+1]+weight(i)+weight(j))
			}
		}
	}
	var total float64
	for i, j := 0, 0; i < len(a) || j < len(b); {
		var p pair
		both, at := i < len(a) && j < len(b), i*width+j
		// Two steps that pair with nothing else face each other.
		if both && (best[at] == best[at+width+1] || best[at] > max(best[at+1], best[at+width]) || sameName(a[i], b[j])) {
			p = pair{&a[i], &b[j]}
		} else if j == len(b) || both && best[at] == best[at+width] {
			p.a = &a[i]
		} else {
			p.b = &b[j]
		}
		if p.a != nil {
			total += weight(i)
			i++
		}
		if p.b != nil {
			total += weight(j)
			j++
		}
		pairs = append(pairs, p)
	}
	if total == 0 {
		return pairs, 0
	}
	return pairs, min(best[0]/total, 1)
}

// sameName reports whether two steps may be one function. If either has no name, only its place can tell.
func sameName(a, b step) bool {
	if a.Unnamed || b.Unnamed {
		return sameLine(a, b) || a.standard && b.standard && a.file() == b.file()
	}
	// Inlining can hide the value receiver of a closure's function.
	return a.name == b.name || a.Closure && b.Closure && a.Func == b.Func && (a.Receiver == "" || b.Receiver == "")
}

// rows sets the two stacks side by side, each with its machinery on top.
func (p *paths) rows(same bool) []Row {
	var rows []Row
	restA, restB := p.a.stack.Frames, p.b.stack.Frames
	// skipTo lists the frames that do not count, up to the given ones.
	skipTo := func(a, b *parse.Frame) {
		for {
			row := Row{Change: Ignored, Note: "machinery, a helper or a repeat"}
			if len(restA) > 0 && &restA[0] != a {
				row.A, restA = &restA[0], restA[1:]
			}
			if len(restB) > 0 && &restB[0] != b {
				row.B, restB = &restB[0], restB[1:]
			}
			if row.A == nil && row.B == nil {
				return
			}
			rows = append(rows, row)
		}
	}
	head := func(s *step, rest []parse.Frame) *parse.Frame {
		if s != nil {
			return s.frame
		}
		if len(rest) > 0 {
			return &rest[0]
		}
		return nil
	}
	for i, pair := range p.pairs {
		skipTo(head(pair.a, restA), head(pair.b, restB))
		var row Row
		row.Change, row.Note = p.describe(i, same)
		if note := p.noteAt(pair); same && note.drift != "" {
			row.Note += ": " + note.grounds
		}
		if pair.a != nil {
			row.A, restA = pair.a.frame, restA[1:]
		}
		if pair.b != nil {
			row.B, restB = pair.b.frame, restB[1:]
		}
		rows = append(rows, row)
	}
	skipTo(nil, nil)
	return rows
}
