package source

import (
	"regexp"
	"slices"
	"strings"
)

// otherSuspects names the values of the failing line that may have been the nil one, beside those that a commit guards.
func (q *inquiry) otherSuspects(c *candidate) (names []string) {
	if len(q.nils) > 0 || !slices.Equal(q.failure.risks, []risk{nilValue}) {
		return nil
	}
	for _, e := range c.edits {
		guarded := e.guards(q.failure.risks)
		if e.depth > 0 || len(guarded) == 0 {
			continue
		}
		at, lines := e.statementsIn(e.before), codeLines(e.before)
		earlier := strings.Join(lines[:at[0]-1], "\n")
		for _, u := range usesIn(e.before, q.failure.risks, at) {
			selected := re(`(?:^|[^\pL\d_.])` + regexp.QuoteMeta(u.operand) + `\.`).MatchString
			// Any other bare name may be a package's.
			isValue := strings.Contains(u.operand, ".") || slices.ContainsFunc(guarded, selected)
			sound := u.guarded || slices.Contains(guarded, u.operand) || selected(earlier) || q.showsReceiver(lines[0], u.operand)
			if isValue && selected(lines[at[0]-1]) && !sound {
				names = append(names, quoted(u.operand))
			}
		}
	}
	return distinct(names)
}

// showsReceiver reports whether a name is the receiver in a function's heading, and the dump shows a pointer for it.
func (q *inquiry) showsReceiver(heading, name string) bool {
	seen := q.bug.Newest
	if len(seen.Frames) == 0 || seen.crash == nil || !strings.HasPrefix(heading, "func ("+name+" ") {
		return false
	}
	at := slices.IndexFunc(seen.crash.Frames, samePlace(seen.Frames[0]))
	return at >= 0 && len(seen.crash.Frames[at].Args) > 0 && seen.crash.Frames[at].Args[0] != 0
}
