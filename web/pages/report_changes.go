package pages

import (
	"fmt"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/phrase"
)

// changes says what has become of a crash's cluster since its answer was given.
func (found result) changes(project string) (changes []string) {
	then, now := found.crash.Answer.Cluster, found.cluster
	if now == nil || found.kept != nil {
		return nil
	}
	if then == nil {
		then = &triage.Cluster{Status: triage.StatusOpen}
	}
	if then.ID != now.ID {
		changes = append(changes, fmt.Sprintf("It is now part of cluster %d.", now.ID))
	}
	if change := found.statusChange(then, now); change != "" {
		changes = append(changes, change)
	}
	for _, issue := range now.Issues[:min(len(now.Issues), 3)] {
		if !slices.ContainsFunc(then.Issues, func(old *triage.Issue) bool { return old.URL == issue.URL }) {
			changes = append(changes, "It was linked to "+issue.Name(project)+".")
		}
	}
	if now.LastSeen.After(found.report.CreatedAt) {
		changes = append(changes, "It has been seen again, and has "+phrase.Count(now.Count, "crash")+" in all.")
	}
	return changes
}

func (found result) statusChange(then, now *triage.Cluster) string {
	cameBack := found.crash.Verdict == triage.VerdictRegression || found.crash.Verdict == triage.VerdictRecurred
	sameFix := slices.Equal(then.FixedIn, now.FixedIn) && then.FixCommit == now.FixCommit
	switch {
	case now.Status == triage.StatusResolved && (then.Status != now.Status || !sameFix):
		if found.lacksFix && found.crash.Version != "" {
			return "It was " + now.FixWords() + ". This report is from " + found.crash.Version + ": upgrade."
		}
		return "It was " + now.FixWords() + "."
	case now.Status == then.Status:
		return ""
	case now.Status == triage.StatusIgnored:
		return "The maintainers chose to ignore it."
	case cameBack: // this very crash reopened it
		return ""
	}
	return "It is open again."
}
