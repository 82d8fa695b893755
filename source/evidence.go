package source

import (
	"strings"

	"github.com/dustin/go-humanize/english"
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
	newFile  string
	// late puts it months after the lines have moved. In an unplaced one, they never were where the crash shows them.
	late, unplaced bool
}

// No kind of evidence is enough alone, except that the message names this very crash. A guard needs
// only its place. Anything else needs a subject that tells of a fix, a place, and the right time.
const (
	worthALook = 4
	rival      = 6 // worth a look even beside a fix
	enough     = 8
)

// evidences goes from what tells most to what tells least, which is also the order of a reason's clauses.
var evidences = []evidence{
	{"message", 2 * enough, "its message quotes this crash", quotesLines, example{message: "Tidy\n\nCRASH"}},
	{"message", enough, "it closes issue %s, which reports this crash", closesReport, example{message: "Tidy\n\nFixes #7"}},
	{"message", 5, "its message quotes the same stack", quotesStack, example{message: "Tidy\n\nSHIFTED"}},

	{"remedy", 5, "it guards %s", guardsFailure, example{old: `text += " to "`, new: `if o.Buyer == nil { return text }; text += " to "`}},
	{"remedy", -4, "what it checks is %s, which the failing line does not use", guardsAnother, example{old: `text := `, new: `if o.Seller == nil { return "" }; text := `}},
	{"remedy", 2, "it adds %s", remedyAt(0), example{old: `text := `, new: "o.Seen = make(map[int]int); text := "}},
	{"remedy", 1, "it adds %s", remedyAt(maxDepth), example{old: "default:", new: "case o.Card == nil:"}},

	{"subject", 4, "its subject speaks of %s", namesFailure, example{message: "Do not panic"}},
	{"subject", 1, "its subject speaks of a fix", namesFix, example{message: "Fix the total", old: `"from "`, new: `"by "`}},

	{"place", 3, "it changes the failing function %s", editsAt(0), example{old: `"from "`, new: `"by "`}},
	{"place", 2, "it changes the caller %s", editsAt(maxDepth), example{old: `case "get":`, new: `case "read":`}},
	{"place", 1, "it changes other uses of %s", usesSameName, example{message: "Do not panic", old: "Buyer, Seller *", new: "Seller, Buyer *"}},
	{"place", 1, "it changes %s", changesFile, example{message: "Do not panic", old: "Limit int", new: "Limit int64"}},
	{"place", 0, "", changesPackage, example{message: "Do not panic", newFile: "till/more.go"}},
	{"place", -3, "it changes none of the stack's packages", isElsewhere, example{message: "Do not panic"}},

	{"name", 1, "its subject names %s", namesCode, example{message: "Shorten the receipt", old: `"from "`, new: `"by "`}},
	{"reach", 1, "it does little else", isFocused, example{message: "Do not panic", old: `case "get":`, new: `case "read":`}},
	{"reach", -1, "it leaves the stack's functions as they were", missesStack, example{message: "Do not panic", old: "Limit int", new: "Limit int64"}},

	{"time", -1, "the lines fit no build well, so there is no telling what came after", isUnplaced, example{unplaced: true, message: "Do not panic"}},
	{"time", 1, "it comes among the builds that fit", comesAmong, example{old: `"from "`, new: `"by "`}},
	{"time", 2, "it comes right after the builds that fit", comesNext, example{old: "text := ", new: "println()\n\n\n\ttext := "}},
	{"time", 1, "it is the first change to that function since", comesFirst, example{late: true, old: `"from "`, new: `"by "`}},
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
	c.unguarded = q.otherSuspects(c)
}

// A sign is a row that applies, with its clause.
type sign struct {
	*evidence
	clause string
}

// isSure reports whether the best of some candidates has enough, and more than the next.
// One that only a release branch has may be a reworked backport of the next, so it needs a clear lead.
func (q *inquiry) isSure(ranked []*candidate) bool {
	if len(ranked) == 0 || ranked[0].points < enough {
		return false
	}
	lead := 1
	if !q.mainline[ranked[0].commit] {
		lead = 2
	}
	return len(ranked) == 1 || ranked[0].points >= ranked[1].points+lead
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
	text := english.OxfordWordSeries(clauses, "and")
	if text == "" {
		return ""
	}
	text = strings.ToUpper(text[:1]) + text[1:] + but + "."
	if len(c.unguarded) > 0 {
		text += " The line also uses " + english.OxfordWordSeries(c.unguarded, "and") + ", and the dump does not show which was nil."
	}
	return text
}
