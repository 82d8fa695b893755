package source

import (
	"context"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// An edit is what one commit did to a target. A text is empty where the file lacks the function.
type edit struct {
	*target
	commit        int
	before, after string
	lineChanges
}

// edits lists how some commits changed the targets. It passes over changes to comments and spacing.
func (r *Repo) edits(ctx context.Context, g *graph, targets []*target, commits []int) (edits []edit, err error) {
	type version struct {
		*target
		blob string
	}
	var blobs []string
	wanted := map[string][]*target{}
	for _, t := range targets {
		for _, commit := range commits {
			if !t.file.changedBy(g, commit) {
				continue
			}
			for _, blob := range []string{t.file.blobAt(g.nodes[commit].parents[0]), t.file.blobAt(commit)} {
				if blob != "" && !slices.Contains(wanted[blob], t) {
					blobs, wanted[blob] = append(blobs, blob), append(wanted[blob], t)
				}
			}
		}
	}
	texts, shared := map[version]string{}, map[string]string{}
	err = r.readObjects(ctx, distinct(blobs), func(_ int, o object) {
		file := string(o.data)
		for _, t := range wanted[o.id] {
			text := declarationOf(file, t.funcName).text
			if _, ok := shared[text]; !ok {
				text = strings.Clone(text)
				shared[text] = text
			}
			texts[version{t, o.id}] = shared[text]
		}
	})
	for _, t := range targets {
		texts[version{t, ""}] = ""
		for _, commit := range commits {
			if !t.file.changedBy(g, commit) {
				continue
			}
			before, hasBefore := texts[version{t, t.file.blobAt(g.nodes[commit].parents[0])}]
			after, hasAfter := texts[version{t, t.file.blobAt(commit)}]
			if !hasBefore || !hasAfter || before == after {
				continue
			}
			if changes := compareLines(before, after); len(changes.added)+len(changes.removed) > 0 {
				edits = append(edits, edit{t, commit, before, after, changes})
			}
		}
	}
	return edits, err
}

// codeLines returns the lines of some Go without their comments, evenly spaced.
func codeLines(text string) []string {
	text = strings.ReplaceAll(text, "\r", "")
	var code strings.Builder
	done := 0
	scan(text, func(t lexeme) {
		if t.kind == token.COMMENT {
			code.WriteString(text[done:t.offset] + strings.Repeat("\n", strings.Count(t.text, "\n")))
			done = t.offset + len(t.text)
		}
	})
	lines := strings.Split(code.String()+text[done:], "\n")
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	return lines
}

// lineChanges holds the lines of code that only one of two texts has.
type lineChanges struct{ removed, added []numberedLine }

type numberedLine struct {
	number int
	text   string
}

var hunkHeader = re(`^@@ -(\d+),\d+ \+(\d+),`)

func compareLines(before, after string) (c lineChanges) {
	tidy := func(text string) []byte { return []byte(strings.Join(codeLines(text), "\n") + "\n") }
	old, now := -1, -1
	for line := range strings.Lines(string(diff.Diff("", tidy(before), "", tidy(after)))) {
		text := strings.TrimSpace(line[1:])
		switch m := hunkHeader.FindStringSubmatch(line); {
		case m != nil:
			old, _ = strconv.Atoi(m[1]) // the pattern has checked both
			now, _ = strconv.Atoi(m[2])
		case old < 0:
		case line[0] == '-':
			c.removed, old = appendLine(c.removed, old, text), old+1
		case line[0] == '+':
			c.added, now = appendLine(c.added, now, text), now+1
		default:
			old, now = old+1, now+1
		}
	}
	return c
}

func appendLine(lines []numberedLine, number int, text string) []numberedLine {
	if text == "" {
		return lines
	}
	return append(lines, numberedLine{number, text})
}

// changesStatement reports whether the edit rewrote or removed the frame's line.
func (e edit) changesStatement() bool {
	at := e.statementsIn(e.before)
	return slices.ContainsFunc(e.removed, func(l numberedLine) bool { return slices.Contains(at, l.number) }) &&
		len(e.copiesIn(e.after)) < len(e.copiesIn(e.before))
}

// guards returns the operands of the frame's line that the edit has made safe.
func (e edit) guards(risks []risk) (operands []string) {
	at := e.statementsIn(e.before)
	if len(at) == 0 || len(risks) == 0 {
		return nil
	}
	now := e.followLines(at)
	if e.changesStatement() {
		now = nil
		for _, l := range e.added {
			now = append(now, l.number)
		}
	}
	before, after := usesIn(e.before, risks, at), usesIn(e.after, risks, now)
	for _, u := range before {
		same := func(guarded bool) func(use) bool {
			return func(other use) bool {
				return other.risk == u.risk && other.operand == u.operand && other.guarded == guarded
			}
		}
		if !slices.ContainsFunc(before, same(true)) && slices.ContainsFunc(after, same(true)) {
			operands = append(operands, u.operand)
		}
	}
	return operands
}

// followLines returns where some copies of the frame's line stand after the edit. Copies keep their order.
func (e edit) followLines(lines []int) (now []int) {
	before, after := e.copiesIn(e.before), e.copiesIn(e.after)
	if len(before) != len(after) {
		return after
	}
	for i, line := range before {
		if slices.Contains(lines, line) {
			now = append(now, after[i])
		}
	}
	return now
}
