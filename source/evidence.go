package source

import (
	"fmt"
	"go/doc"
	"go/token"
	"slices"
	"strings"
	"time"
)

// An evidence is one kind of sign that a commit fixed a crash, or did not.
type evidence struct {
	// Of the rows with one topic, only the first that applies counts.
	topic  string
	points int
	// reason is its clause of the sentence for people, with %s for what applies returns.
	reason  string
	applies func(q *inquiry, c *candidate) (detail string, ok bool)
	example example
}

// An example is a commit to package sourcetest's program, to which its row applies for the bug no-buyer.
type example struct {
	// In message, CRASH stands for the crash, and SHIFTED for the same with other line numbers.
	message string
	// old is replaced by new, in whichever file has it.
	old, new string
	// late puts it months after the lines have moved. In an unplaced one, they never were where the crash shows them.
	late, unplaced bool
}

// No kind of evidence is enough alone, except that the message names this very crash. A guard needs
// only its place. Anything else needs a subject that tells of a fix, a place, and the right time.
const (
	worthALook = 4
	enough     = 8
)

// evidences goes from what tells most to what tells least, which is also the order of a reason's clauses.
var evidences = []evidence{
	{"message", 2 * enough, "its message quotes this crash", quotesLines, example{message: "Tidy\n\nCRASH"}},
	{"message", enough, "it closes issue %s, which reports this crash", closesReport, example{message: "Tidy\n\nFixes #7"}},
	{"message", 5, "its message quotes the same stack", quotesStack, example{message: "Tidy\n\nSHIFTED"}},

	{"remedy", 5, "it guards %s", guardsFailure, example{old: `text += " to "`, new: "if o.Buyer == nil {\nreturn text\n}\n" + `text += " to "`}},
	{"remedy", -4, "what it checks is %s, which the failing line does not use", guardsAnother, example{old: `text := "from "`, new: "if o.Seller == nil {\nreturn \"\"\n}\n" + `text := "from "`}},
	{"remedy", 2, "it adds %s", remedyAt(0), example{old: `text := "from "`, new: "o.Card = make(map[int]int)\n" + `text := "from "`}},
	{"remedy", 1, "it adds %s", remedyAt(maxDepth), example{old: "\tdefault:", new: "\tcase o.Card == nil:\n\tdefault:"}},

	{"subject", 4, "its subject speaks of %s", namesFailure, example{message: "Do not panic"}},
	{"subject", 1, "its subject speaks of a fix", namesFix, example{message: "Fix the total"}},

	{"place", 3, "it changes the failing function, %s", editsAt(0), example{old: `"from "`, new: `"by "`}},
	{"place", 2, "it changes the caller %s", editsAt(maxDepth), example{old: `case "get":`, new: `case "read":`}},
	{"place", 1, "it changes other uses of %s", usesSameName, example{old: "Buyer, Seller *Person", new: "Seller, Buyer *Person"}},
	{"place", 1, "it changes %s", changesFile, example{old: "Limit int", new: "Limit int64"}},

	{"name", 1, "its subject names %s", namesCode, example{message: "Shorten the receipt"}},

	{"time", -2, "the lines fit no build well, so there is no telling what came after", isUnplaced, example{unplaced: true, message: "Do not panic"}},
	{"time", 2, "it comes right after the builds that fit", comesNext, example{old: `"from "`, new: `"by "`}},
	{"time", 1, "it is the first change to that function since", firstToEdit, example{late: true, old: `"from "`, new: `"by "`}},
	{"time", -2, "it comes long after the builds that fit", comesLate, example{late: true, message: "Do not panic"}},
}

func (q *inquiry) weigh(c *candidate) {
	told := map[string]bool{}
	for i := range evidences {
		e := &evidences[i]
		if told[e.topic] {
			continue
		}
		if detail, ok := e.applies(q, c); ok {
			told[e.topic] = true
			c.points += e.points
			c.signs = append(c.signs, sign{e, strings.Replace(e.reason, "%s", detail, 1)})
		}
	}
}

// A sign is a row that applies, with its clause.
type sign struct {
	*evidence
	clause string
}

// isSure reports whether the best of some candidates has enough, and more than the next.
func isSure(ranked []*candidate) bool {
	return len(ranked) > 0 && ranked[0].points >= enough && (len(ranked) == 1 || ranked[0].points > ranked[1].points)
}

// reason words a candidate's strongest signs, and the first against it.
func (c *candidate) reason() string {
	const most = 3
	var clauses []string
	but := ""
	for _, s := range c.signs {
		if s.points < 0 && but == "" {
			but = "; but " + s.clause
		} else if s.points > 0 && len(clauses) < most {
			clauses = append(clauses, s.clause)
		}
	}
	if last := len(clauses) - 1; last > 0 {
		clauses[last] = "and " + clauses[last]
	}
	text := strings.Join(clauses, ", ")
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:] + but + "."
}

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
		if e.depth > 1 {
			continue
		}
		for _, operand := range e.guards(q.failure.risks) {
			// Where the dump shows which argument was nil, no other will do.
			if e.depth > 0 || len(q.nils) == 0 || slices.Contains(q.nils, operand) {
				return quoted(operand) + " in " + quoted(e.String()), true
			}
		}
	}
	return "", false
}

var checkedValue = re(`([\pL\d_.]+(?:\(\))?) [!=]= nil|\blen\(([\pL\d_.]+)\) [<>=!]|[<>=] len\(([\pL\d_.]+)\)`)

// guardsAnother finds the fix of another bug in the same function.
func guardsAnother(q *inquiry, c *candidate) (other string, ok bool) {
	for _, e := range c.edits {
		if e.depth > 0 || len(q.failure.risks) == 0 {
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

func remedyAt(depth int) func(*inquiry, *candidate) (string, bool) {
	return func(q *inquiry, c *candidate) (string, bool) {
		suits := func(line string) bool {
			return q.failure.remedy != nil && q.failure.remedy.MatchString(errorCheck.ReplaceAllString(line, ""))
		}
		inStack := slices.ContainsFunc(c.edits, func(e edit) bool {
			return e.depth <= depth && slices.ContainsFunc(e.added, func(l numberedLine) bool { return suits(l.text) })
		})
		_, nearby := usesSameName(q, c)
		return q.failure.remedyName, inStack || depth > 0 && nearby && slices.ContainsFunc(c.patch.added, suits)
	}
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

func isUnplaced(q *inquiry, _ *candidate) (string, bool) { return "", !q.placed }

// soon allows for other work on the stack's files while a fix is being written.
const soon = 30 * 24 * time.Hour

func comesNext(q *inquiry, c *candidate) (string, bool) {
	_, first := firstToEdit(q, c)
	return "", q.fits[c.parents[0]] || first && q.isSoon(c)
}

func firstToEdit(_ *inquiry, c *candidate) (string, bool) {
	return "", slices.ContainsFunc(c.edits, func(e edit) bool { return e.crashed[e.before] > 0 })
}

// comesLate spares a guard of the very line that failed, which is a fix whenever it comes.
func comesLate(q *inquiry, c *candidate) (string, bool) {
	_, guards := guardsFailure(q, c)
	return "", !guards && !q.isSoon(c)
}

func (q *inquiry) isSoon(c *candidate) bool {
	return len(q.builds) > 0 && c.committed.Sub(q.nodes[slices.Max(q.builds)].committed) < soon
}
