package triage

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dejapanic/dejapanic/internal/phrase"
)

// Name names an issue as seen from a project.
func (i *Issue) Name(project string) string {
	if strings.EqualFold(project, i.Repo) {
		return fmt.Sprintf("issue %d", i.Number)
	}
	return fmt.Sprintf("%s issue %d", i.Repo, i.Number)
}

// FixWords says where a resolved cluster was fixed.
func (c *Cluster) FixWords() string {
	switch {
	case len(c.FixedIn) > 0:
		return "fixed in " + english.WordSeries(c.FixedIn, "and")
	case c.NextBuild != nil:
		return "fixed in builds after " + c.ResolvedAt.Format("2006-01-02 15:04 MST")
	case c.FixCommit != "":
		return "fixed by commit " + c.FixCommit[:7]
	default:
		return "resolved"
	}
}

// Outcome is a crash's verdict, with what its sentence names.
type Outcome struct {
	ID      CrashID
	Verdict Verdict
	// Cluster is as it stood when the verdict was given.
	Cluster *Cluster
	// Matches names the releases that the crash's lines fit, if it states no version.
	Version, Matches, SideBranch string
}

// Sentence tells a submitter what their crash is, and what to do.
func (o Outcome) Sentence(project string) string {
	c := o.Cluster
	switch o.Verdict {
	case VerdictIncomplete:
		return "Incomplete: the stack was cut before the program's own code. Paste the whole dump."
	case VerdictDropped:
		return "Dropped: a rule of the project's says not to keep this crash."
	case VerdictNew:
		if c != nil && o.SideBranch != "" {
			return "New: this crash has been seen only on branch " + o.SideBranch + "."
		}
		if c != nil && (o.ID.Report == "" || c.Count > int64(o.ID.Index)+1) { // more than this report has added
			return "New: this crash had been seen only on side branches, and is now on the default one."
		}
		return "New: this crash has not been seen before."
	}
	name := fmt.Sprintf("cluster %d", c.ID)
	if len(c.Issues) > 0 {
		name = c.Issues[0].Name(project)
	}
	switch {
	case o.Verdict == VerdictFixed && o.Version != "":
		return fmt.Sprintf("Known: %s, %s. You run %s: upgrade.", name, c.FixWords(), o.Version)
	case o.Verdict == VerdictFixed && o.Matches != "":
		return fmt.Sprintf("Known: %s. Your lines match %s. It is %s: upgrade.", name, o.Matches, c.FixWords())
	case o.Verdict == VerdictFixed:
		return fmt.Sprintf("Known: %s, %s. This build lacks the fix: upgrade.", name, c.FixWords())
	case o.Verdict == VerdictRegression:
		return fmt.Sprintf("Regression: %s was %s, and this build has the fix.", name, c.FixWords())
	case o.Verdict == VerdictRecurred:
		return fmt.Sprintf("Recurred: %s was %s, and there is no telling whether this is a regression.", name, c.FixWords())
	case c.Status == StatusResolved:
		return fmt.Sprintf("Known: %s, %s. This crash happened before it was resolved.", name, c.FixWords())
	case c.Status == StatusIgnored:
		return fmt.Sprintf("Known: %s, which the maintainers ignore.", name)
	case len(c.Issues) == 0:
		return fmt.Sprintf("Known: %s, seen %s. It has no issue yet.", name, times(c.Count))
	default:
		return fmt.Sprintf("Known: %s, seen %s.", name, times(c.Count))
	}
}

func times(n int64) string {
	if n == 1 {
		return "once"
	}
	return phrase.Count(n, "time")
}

// UntilWords says when a cluster's ignore ends, as in "until 2026-03-01, or a version after v1.2.0", or is empty.
func (c *Cluster) UntilWords() string {
	var ends []string
	if until := c.IgnoreUntil; !until.Time.IsZero() {
		ends = append(ends, strings.TrimSuffix(until.Time.Format("2006-01-02 15:04 MST"), " 00:00 UTC"))
	}
	if left := c.IgnoreUntil.Count - c.TrustedCount; c.IgnoreUntil.Count > 0 {
		ends = append(ends, english.Plural(int(max(left, 1)), "more crash", "more crashes"))
	}
	if c.IgnoreUntil.Version != "" {
		ends = append(ends, "a version after "+c.IgnoreUntil.Version)
	}
	if ends == nil {
		return ""
	}
	return "until " + strings.Join(ends, ", or ")
}
