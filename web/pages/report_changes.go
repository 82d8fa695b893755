package pages

import (
	"fmt"
	"slices"

	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/store"
)

// changes says what has become of a crash's cluster since its answer was given.
func (found result) changes(project string) (changes []string) {
	then, now := found.crash.Answer.Cluster, found.cluster
	if now == nil || found.kept != nil {
		return nil
	}
	if then == nil {
		then = &store.Cluster{Status: store.StatusOpen}
	}
	if then.ID != now.ID {
		changes = append(changes, fmt.Sprintf("It is now part of cluster %d.", now.ID))
	}
	if change := found.statusChange(then, now); change != "" {
		changes = append(changes, change)
	}
	for _, issue := range now.Issues[:min(len(now.Issues), 3)] {
		if !slices.ContainsFunc(then.Issues, func(old *store.Issue) bool { return old.URL == issue.URL }) {
			changes = append(changes, "It was linked to "+phrase.Issue(project, issue)+".")
		}
	}
	if now.LastSeen.After(found.report.CreatedAt) {
		changes = append(changes, "It has been seen again, and has "+phrase.Count(now.Count, "crash")+" in all.")
	}
	return changes
}

func (found result) statusChange(then, now *store.Cluster) string {
	cameBack := found.crash.Verdict == store.VerdictRegression || found.crash.Verdict == store.VerdictRecurred
	sameFix := slices.Equal(then.FixedIn, now.FixedIn) && then.FixCommit == now.FixCommit
	switch {
	case now.Status == store.StatusResolved && (then.Status != now.Status || !sameFix):
		if found.lacksFix() {
			return "It was " + phrase.Fix(now) + ". This report is from " + found.crash.Version + ": upgrade."
		}
		return "It was " + phrase.Fix(now) + "."
	case now.Status == then.Status:
		return ""
	case now.Status == store.StatusIgnored:
		return "The maintainers chose to ignore it."
	case cameBack: // this very crash reopened it
		return ""
	}
	return "It is open again."
}

// lacksFix reports whether, as things stand today, the crash's build is older than its fix.
func (found result) lacksFix() bool {
	if found.cluster == nil || found.cluster.Status != store.StatusResolved {
		return false
	}
	has, known := version.HasFix(found.crash.Version, found.cluster.FixedIn)
	return known && !has || !known && found.crash.Verdict == store.VerdictFixed
}
