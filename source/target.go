package source

import (
	"context"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// A target is a function of a crash's stack, to be followed through history.
type target struct {
	funcName
	file *timeline
	// depth is 0 for a function at fault, 1 for its caller, and so on.
	depth int
	// crashed maps each text that the function has in the builds that fit to the frame's line in it, counted from 1.
	crashed map[string]int
	// statements holds that line as codeLines gives it.
	statements []string
}

// maxDepth bounds how many functions of a stack are followed.
const maxDepth = 8

// targets finds the functions of some stacks in the builds that fit them.
func (r *Repo) targets(ctx context.Context, g *graph, stacks [][]parse.Frame, builds []int) (targets []*target, err error) {
	type place struct {
		frame parse.Frame
		depth int
		path  string
	}
	var places []place
	var paths []string
	for _, frames := range stacks {
		for depth, frame := range frames[:min(len(frames), maxDepth)] {
			if symbol.Of(frame).Generated {
				continue
			}
			found, err := r.pathsInHistory(ctx, frame)
			if err != nil {
				return nil, err
			}
			for _, p := range found {
				places, paths = append(places, place{frame, depth, p}), append(paths, p)
			}
		}
	}
	timelines, err := r.timelines(ctx, g, paths, 0)
	if err != nil {
		return nil, err
	}
	var blobs []string
	var of []place
	for _, p := range places {
		for _, blob := range timelines[p.path].versionsAt(builds) {
			blobs, of = append(blobs, blob), append(of, p)
		}
	}
	err = r.readObjects(ctx, blobs, func(i int, o object) {
		p, text := of[i], string(o.data)
		s := symbol.Of(p.frame)
		d, fits := declarationAt(text, p.frame.Line), atBest(text, clue{frame: p.frame, symbol: s}) > misfit
		if !fits {
			d = declarationOf(text, funcName{s.Receiver, s.Func})
		}
		if d.text == "" {
			return
		}
		at := slices.IndexFunc(targets, func(t *target) bool { return t.funcName == d.funcName && t.file.path == p.path })
		if at < 0 {
			name := funcName{strings.Clone(d.receiver), strings.Clone(d.name)}
			at, targets = len(targets), append(targets, &target{funcName: name, file: timelines[p.path], depth: p.depth, crashed: map[string]int{}})
		}
		t, line := targets[at], p.frame.Line-d.first+1
		t.depth = min(t.depth, p.depth)
		if lines := codeLines(d.text); fits && line >= 1 && line <= len(lines) {
			t.crashed[strings.Clone(d.text)], t.statements = line, distinct(append(t.statements, lines[line-1]))
		}
	})
	return targets, err
}

// targetAt returns the target for one text of a function, and a line of its file.
func targetAt(d declaration, line int) *target {
	line -= d.first - 1
	return &target{funcName: d.funcName, crashed: map[string]int{d.text: line}, statements: codeLines(d.text)[line-1 : line]}
}

// guardedIn returns an operand of the frame's line that another text of the function guards, or "".
func (t *target) guardedIn(function string, risks []risk, nils []string) string {
	for crashed := range t.crashed {
		if operand := culprit(edit{t, 0, crashed, function, compareLines(crashed, function)}.guards(risks), nils); operand != "" {
			return operand
		}
	}
	return ""
}

// culprit returns the first of some operands that may be what failed. Where the dump shows which arguments were nil, no other will do.
func culprit(operands, nils []string) string {
	for _, operand := range operands {
		if len(nils) == 0 || slices.Contains(nils, operand) {
			return operand
		}
	}
	return ""
}

// versionsAt returns the blobs that some commits have, or the first of a great many.
func (t *timeline) versionsAt(commits []int) (blobs []string) {
	const most = 32
	for _, commit := range commits {
		if blob := t.blobAt(commit); blob != "" && len(blobs) < most && !slices.Contains(blobs, blob) {
			blobs = append(blobs, blob)
		}
	}
	return blobs
}

// statementsIn returns where the frame's line stands in a text of the function, counted from 1.
func (t *target) statementsIn(function string) (lines []int) {
	if line, ok := t.crashed[function]; ok {
		return []int{line}
	}
	return t.copiesIn(function)
}

// uses reports whether the frame's line has an expression.
func (t *target) uses(expression string) bool {
	spaced := func(code string) string { return " " + strings.Join(wordsOf(code), " ") + " " }
	return slices.ContainsFunc(t.statements, func(line string) bool { return strings.Contains(spaced(line), spaced(expression)) })
}

// copiesIn returns the lines of a function that read like the frame's.
func (t *target) copiesIn(function string) (lines []int) {
	for i, line := range codeLines(function) {
		if slices.Contains(t.statements, line) {
			lines = append(lines, i+1)
		}
	}
	return lines
}
