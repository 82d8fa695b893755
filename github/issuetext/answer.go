package issuetext

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/source"
)

// Marker starts the comment that holds an answer, so that a later run finds it.
const Marker = "<!-- dejapanic:answer -->"

// NoCrash is the verdict on an issue without a dump.
const NoCrash triage.Verdict = "none"

// Crash is one of an issue's crashes. Cluster is nil for one that was cut before its site.
type Crash struct {
	Cluster *triage.Cluster
	Version string
	// Fix says whether its build has the cluster's fix.
	Fix triage.FixState
	// ProbableFix is what the source suggests while the cluster is open.
	ProbableFix *source.Fix
}

// Answer is what the rest of a tracker says of an issue.
type Answer struct {
	Verdict triage.Verdict
	// Original is the older issue that it duplicates, if any.
	Original *triage.Issue
	// Version is the reporter's.
	Version   string
	FixedIn   []string
	FixCommit string
	// ProbableFix is a commit that nobody has confirmed.
	ProbableFix *source.Fix
}

// byUse orders the verdicts by how much they tell a reporter.
var byUse = []triage.Verdict{
	triage.VerdictRegression, triage.VerdictFixed, triage.VerdictRecurred, triage.VerdictKnown, triage.VerdictNew, triage.VerdictIncomplete, NoCrash,
}

// AnswerFor answers for the crash of an issue about which there is most to say.
func AnswerFor(repo string, number int, crashes []Crash) Answer {
	best := Answer{Verdict: NoCrash}
	for _, crash := range crashes {
		if a := answerFor(repo, number, crash); slices.Index(byUse, a.Verdict) < slices.Index(byUse, best.Verdict) {
			best = a
		}
	}
	return best
}

func answerFor(repo string, number int, crash Crash) Answer {
	a, c := Answer{Verdict: triage.VerdictIncomplete, Version: crash.Version, ProbableFix: crash.ProbableFix}, crash.Cluster
	if c == nil {
		return a
	}
	a.Verdict = triage.VerdictNew
	others := slices.DeleteFunc(slices.Clone(c.OwnIssues(repo)), func(i *triage.Issue) bool { return i.Number == number })
	if len(others) == 0 {
		return a
	}
	if at := slices.IndexFunc(others, func(i *triage.Issue) bool { return i.Number < number && i.StateReason != "duplicate" }); at >= 0 {
		a.Verdict, a.Original = triage.VerdictKnown, others[at]
	}
	switch {
	case crash.Fix == triage.HasFix:
		a.Verdict = triage.VerdictRegression
	case c.Status != triage.StatusResolved:
		return a // it is unfixed, or has come back
	case crash.Fix == triage.LacksFix:
		a.Verdict = triage.VerdictFixed
	default:
		a.Verdict = triage.VerdictRecurred
	}
	a.FixedIn, a.FixCommit = c.FixedIn, c.FixCommit
	return a
}

// WorthTelling reports whether the answer earns a comment.
func (a Answer) WorthTelling() bool {
	return a.Verdict != NoCrash && a.Verdict != triage.VerdictNew || a.ProbableFix != nil
}

// Comment is the answer in Markdown. Of the issue's own text it holds only the version.
func (a Answer) Comment() string {
	if !a.WorthTelling() {
		return Marker + "\nAn earlier note here no longer applies. " + a.Summary()
	}
	return Marker + "\n" + a.Summary()
}

// Summary is the answer in a few sentences.
func (a Answer) Summary() string {
	switch fix := a.ProbableFix; {
	case fix == nil:
		return a.fromIssues()
	case fix.Release == "":
		return a.fromIssues() + " It is probably fixed by " + fix.Hash + ", which is in no release yet."
	default:
		return a.fromIssues() + " It is probably fixed in " + asText(fix.Release) + ", by " + fix.Hash + ". If that release still crashes, please say so here."
	}
}

func (a Answer) fromIssues() string {
	same := "This crash was "
	if a.Original != nil {
		same = fmt.Sprintf("This looks like the same crash as #%d, which was ", a.Original.Number)
	}
	switch a.Verdict {
	case triage.VerdictIncomplete:
		return "The stack trace here is cut before the program's own code. Please add the whole output, from the first line of the crash to its end."
	case triage.VerdictNew:
		return "No older issue has this crash."
	case triage.VerdictKnown:
		return fmt.Sprintf("This looks like the same crash as #%d.", a.Original.Number)
	case triage.VerdictFixed:
		return same + a.fix() + "; you run " + asText(a.Version) + ". Please upgrade."
	case triage.VerdictRegression:
		return same + a.fix() + "; you run " + asText(a.Version) + ", which has that fix. So it may have come back."
	case triage.VerdictRecurred:
		return same + a.fix() + ". If your build has the fix, please say so here."
	}
	return "This issue has no crash."
}

func (a Answer) fix() string {
	versions := make([]string, len(a.FixedIn))
	for i, v := range a.FixedIn {
		versions[i] = asText(v)
	}
	switch {
	case len(versions) > 0:
		return "fixed in " + strings.Join(versions, " and ")
	case version.IsCommit(a.FixCommit):
		return "fixed by " + a.FixCommit
	}
	return "fixed"
}

var (
	plainVersion = regexp.MustCompile(`^v?\d+(?:\.\d+)*$`)
	notInVersion = regexp.MustCompile(`[^\w.+/-]`)
)

// asText puts any but the plainest version in a code span, where GitHub sees no mention, reference or link.
func asText(v string) string {
	if plainVersion.MatchString(v) {
		return v
	}
	return "`" + notInVersion.ReplaceAllString(v, " ") + "`"
}
