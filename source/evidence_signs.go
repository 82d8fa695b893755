package source

import (
	"fmt"
	"go/doc"
	"go/token"
	"slices"
	"strings"
	"time"
)

// These are the tests of the rows in evidences.

func quoted(code string) string { return "`" + code + "`" }

func quotesLines(q *inquiry, c *candidate) (string, bool) { return "", q.quote.sameLines(c.body) }
func quotesStack(q *inquiry, c *candidate) (string, bool) { return "", q.quote.sameStack(c.body) }

func closesReport(q *inquiry, c *candidate) (string, bool) {
	issue := c.closes(q.bug.Issues)
	return fmt.Sprint(issue), issue > 0
}

// guardsFailure looks at the failing line, and at the call that may have passed it a nil.
func guardsFailure(q *inquiry, c *candidate) (string, bool) {
	for _, e := range c.edits {
		operand := ""
		switch e.depth {
		case 0:
			operand = culprit(e.guards(q.failure.risks), q.nils)
		case 1:
			operand = culprit(e.guards(q.failure.risks), nil)
		}
		if operand != "" {
			return quoted(operand) + " in " + quoted(e.String()), true
		}
	}
	return "", false
}

var checkedValue = re(`([\pL\d_.]+(?:\(\))?) [!=]= nil|\blen\(([\pL\d_.]+)\) [<>=!]|[<>=] len\(([\pL\d_.]+)\)`)

// guardsAnother finds the fix of another bug in the same function.
func guardsAnother(q *inquiry, c *candidate) (other string, ok bool) {
	for _, e := range c.edits {
		if e.depth > 0 || len(q.failure.risks) == 0 || len(e.statementsIn(e.before)) == 0 || !q.isSureOfLine() {
			continue
		}
		if e.changesStatement() {
			return "", false
		}
		for _, line := range e.added {
			for _, m := range checkedValue.FindAllStringSubmatch(line.text, -1) {
				value := m[1] + m[2] + m[3]
				if e.uses(value) && (len(q.nils) == 0 || slices.Contains(q.nils, value)) {
					return "", false
				}
				if !isStatus(value) && !strings.Contains(e.before, m[0]) {
					other = value
				}
			}
		}
	}
	return quoted(other), other != ""
}

// isSureOfLine reports whether the failing line is among those that fit.
func (q *inquiry) isSureOfLine() bool {
	seen := q.bug.Newest
	return len(seen.Frames) > 0 && !slices.ContainsFunc(seen.Found.misfits, samePlace(seen.Frames[0]))
}

func remedyAt(depth int) func(*inquiry, *candidate) (string, bool) {
	return func(q *inquiry, c *candidate) (string, bool) {
		suits := func(line string) bool {
			return q.failure.remedy != nil && q.failure.remedy.MatchString(errorCheck.ReplaceAllString(line, ""))
		}
		inStack := slices.ContainsFunc(c.edits, func(e edit) bool {
			// A line that was only reworded adds nothing, but a lock that has moved may.
			adds := count(e.added, suits) > count(e.removed, suits) || len(q.failure.risks) == 0 && count(e.added, suits) > 0
			return e.depth <= depth && adds
		})
		_, nearby := usesSameName(q, c)
		return q.failure.remedyName, inStack || depth > 0 && len(q.failure.risks) == 0 && nearby && slices.ContainsFunc(c.patch.added, suits)
	}
}

func count(lines []numberedLine, is func(string) bool) (n int) {
	for _, l := range lines {
		if is(l.text) {
			n++
		}
	}
	return n
}

// Nearly every change adds one of these.
var errorCheck = re(`\b\w*[eE]rr\w* [!=]= nil`)

func namesFailure(q *inquiry, c *candidate) (string, bool) {
	return q.failure.name, q.failure.subject.MatchString(c.Subject)
}

var fixWords = words(`\b(fix|avoid|prevent|guard|protect|handle|check|ensure|bug|don.t|do not|flak)`)

func namesFix(_ *inquiry, c *candidate) (string, bool) { return "", fixWords.MatchString(c.Subject) }

func editsAt(depth int) func(*inquiry, *candidate) (string, bool) {
	return func(_ *inquiry, c *candidate) (string, bool) {
		for _, e := range c.edits {
			if e.depth <= depth {
				return quoted(e.String()), true
			}
		}
		return "", false
	}
}

func usesSameName(q *inquiry, c *candidate) (string, bool) {
	return firstNamed(q.failingNames(), slices.Concat(c.patch.added, c.patch.removed, c.patch.declarations))
}

func changesFile(q *inquiry, c *candidate) (string, bool) {
	for _, t := range q.targets {
		if t.file.changedBy(q.graph, c.commit) {
			return quoted(t.file.path), true
		}
	}
	return "", false
}

func changesPackage(_ *inquiry, c *candidate) (string, bool) { return "", c.patch.size > 0 }

// isElsewhere spares a commit whose message tells of the crash: that is how a fix far from the stack is known.
func isElsewhere(_ *inquiry, c *candidate) (string, bool) { return "", !c.tellsOfCrash() }

func (c *candidate) tellsOfCrash() bool {
	return slices.ContainsFunc(c.signs, func(s sign) bool { return s.topic == "message" })
}

// isFocused finds a change of a few lines, whose subject must then be about the stack's function.
func isFocused(q *inquiry, c *candidate) (string, bool) {
	const fewLines = 10
	_, named := namesFailure(q, c)
	return "", named && len(c.edits) > 0 && c.patch.size > 0 && c.patch.size <= fewLines && q.comesWithin(soon, c)
}

// missesStack applies to the failures that are mostly fixed where they happen.
func missesStack(q *inquiry, c *candidate) (string, bool) {
	return "", !c.tellsOfCrash() && len(q.failure.risks) > 0 && len(c.edits) == 0
}

func namesCode(q *inquiry, c *candidate) (string, bool) {
	names := q.failingNames()
	for _, t := range q.targets {
		if len(t.name) > 5 { // shorter ones are everyday words
			names = append(names, t.name)
		}
	}
	return firstNamed(names, []string{c.Subject})
}

// failingNames returns the fields, the functions and the compound names on the failing lines.
func (q *inquiry) failingNames() (names []string) {
	for _, t := range q.targets {
		if t.depth > 0 {
			continue
		}
		words := wordsOf(strings.Join(t.statements, "\n"))
		for i, word := range words {
			telling := i > 0 && words[i-1] == "." || word[1:] != strings.ToLower(word[1:])
			if telling && len(word) > 3 && token.IsIdentifier(word) && !doc.IsPredeclared(word) {
				names = append(names, word)
			}
		}
	}
	return names
}

var identifier = re(`[\pL\d_]+`)

func firstNamed(names, lines []string) (string, bool) {
	for _, name := range names {
		for _, line := range lines {
			if strings.Contains(line, name) && slices.Contains(identifier.FindAllString(line, -1), name) {
				return quoted(name), true
			}
		}
	}
	return "", false
}

func isUnplaced(q *inquiry, c *candidate) (string, bool) { return "", !q.placed && !c.tellsOfCrash() }

const (
	// soon allows for other work on the stack's files while a crash is reported and its fix is written.
	soon = 45 * 24 * time.Hour
	// Past eventually, a function has had time to get other bugs.
	eventually = 180 * 24 * time.Hour
)

// comesAmong leaves open that the crash is from a build that has the commit.
func comesAmong(q *inquiry, c *candidate) (string, bool) { return "", q.perhapsPast[c.commit] }

func comesNext(q *inquiry, c *candidate) (string, bool) {
	return "", q.fits[c.parents[0]] || c.isFirstToEdit() && q.comesWithin(soon, c)
}

func comesFirst(q *inquiry, c *candidate) (string, bool) {
	return "", c.isFirstToEdit() && q.comesWithin(eventually, c)
}

// comesLate spares a guard of the very line that failed, which is a fix whenever it comes.
func comesLate(q *inquiry, c *candidate) (string, bool) {
	_, guards := guardsFailure(q, c)
	return "", !guards && !c.tellsOfCrash() && !c.isFirstToEdit() && !q.comesWithin(soon, c)
}

func (c *candidate) isFirstToEdit() bool {
	return slices.ContainsFunc(c.edits, func(e edit) bool { return e.crashed[e.before] > 0 })
}

func (q *inquiry) comesWithin(wait time.Duration, c *candidate) bool {
	return len(q.builds) > 0 && c.committed.Sub(q.nodes[slices.Max(q.builds)].committed) < wait
}
