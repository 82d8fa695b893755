package triage

import (
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/github/tracker"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/store"
)

// A cause is the kind of thing that has happened to a cluster.
type cause int

const (
	crashCame cause = iota
	edited
	issueClosed
	issueReopened
	merged
	crashesDeleted
	timePassed
)

// A situation is all that a transition may look at. Each cause fills in its own fields.
type situation struct {
	cause   cause
	cluster *store.Cluster

	crash   Sighting
	verdict store.Verdict
	// asked is where an edit or a close would put the cluster.
	asked store.Standing
	close tracker.Close
	// reopenedSince says that the cluster was reopened after the close.
	reopenedSince bool
	// other is the cluster that is merged in.
	other *store.Cluster
	// flag is what the crashes that are merged in, or that a deletion leaves, would flag.
	flag store.Flag
	now  time.Time
}

// A transition is a row of transitions.
type transition struct {
	name  string
	cause cause
	when  func(s situation) bool
	to    func(s situation) store.Standing
	// action is its line in the history. With news, that is worth an alert.
	action store.Action
	news   bool
	// example is a situation that this row takes, and result the status and flag that it leaves.
	example situation
	result  string
}

// transitions is every change of a cluster's status, flag or fix. The first row that fits decides.
var transitions = []transition{
	{
		name: "a first crash opens a cluster", cause: crashCame,
		when:   func(s situation) bool { return s.cluster.Count == 0 },
		to:     unchanged,
		action: store.ActionCreated, news: true,
		example: situation{cluster: &store.Cluster{Status: store.StatusOpen}}, result: "open",
	},
	{
		name: "its first on the default branch is news again", cause: crashCame,
		when:   func(s situation) bool { return arrives(s.cluster, s.crash) },
		to:     unchanged,
		action: store.ActionCreated, news: true,
		example: situation{cluster: onlyOnBranches(), crash: Sighting{Trusted: true}}, result: "open",
	},
	{
		name: "a trusted regression on the default branch reopens it", cause: crashCame,
		when:   func(s situation) bool { return s.regressed() && s.crash.Trusted },
		to:     flagged(store.FlagRegression),
		action: store.ActionRegressed, news: true,
		example: situation{cluster: fixedIn("v2.0.0"), verdict: store.VerdictRegression, crash: Sighting{Trusted: true}}, result: "open regression",
	},
	{
		name: "a stranger's regression only asks for a look", cause: crashCame,
		when:   func(s situation) bool { return s.regressed() && s.cluster.Flag != store.FlagUnconfirmed },
		to:     flagged(store.FlagUnconfirmed),
		action: store.ActionFlagged, news: true,
		example: situation{cluster: fixedIn("v2.0.0"), verdict: store.VerdictRegression}, result: "resolved unconfirmed",
	},
	{
		name: "so does a later crash from a build that may have the fix", cause: crashCame,
		when: func(s situation) bool {
			return s.verdict == store.VerdictRecurred && s.cluster.Flag == "" && !s.crash.At.Before(s.cluster.ResolvedAt)
		},
		to:     flagged(store.FlagRecurred),
		action: store.ActionFlagged, news: true,
		example: situation{cluster: fixedIn("v2.0.0"), verdict: store.VerdictRecurred, crash: Sighting{At: exampleTime}}, result: "resolved recurred",
	},
	{
		name: "an ignore ends at its count of trusted crashes", cause: crashCame,
		when: func(s situation) bool {
			return s.crash.Trusted && s.cluster.IgnoreUntil.Count > 0 && s.cluster.TrustedCount+1 >= s.cluster.IgnoreUntil.Count
		},
		to:     opened,
		action: store.ActionUnignored, news: true,
		example: situation{cluster: ignoredUntil(store.IgnoreUntil{Count: 2}), crash: Sighting{Trusted: true}}, result: "open",
	},
	{
		name: "or with a trusted crash from a newer version", cause: crashCame,
		when: func(s situation) bool {
			return s.crash.Trusted && s.crash.SideBranch == "" && version.Newer(s.crash.Version, s.cluster.IgnoreUntil.Version)
		},
		to:     opened,
		action: store.ActionUnignored, news: true,
		example: situation{cluster: ignoredUntil(store.IgnoreUntil{Version: "v1.0.0"}), crash: Sighting{Trusted: true, Version: "v1.0.1"}}, result: "open",
	},
	{
		name: "or on its date", cause: timePassed,
		when: func(s situation) bool {
			return !s.cluster.IgnoreUntil.Time.IsZero() && !s.now.Before(s.cluster.IgnoreUntil.Time)
		},
		to:     opened,
		action: store.ActionUnignored, news: true,
		example: situation{cluster: ignoredUntil(store.IgnoreUntil{Time: exampleTime}), now: exampleTime}, result: "open",
	},

	{
		name: "a maintainer dismisses a flag", cause: edited,
		when: func(s situation) bool {
			unflagged := Standing(s.cluster)
			unflagged.Flag = ""
			return s.cluster.Flag != "" && Same(unflagged, s.asked)
		},
		to:      asked,
		action:  store.ActionDismissed,
		example: situation{cluster: regressed(), asked: store.Standing{Status: store.StatusOpen}}, result: "open",
	},
	{
		name: "a maintainer resolves it, or names its fix", cause: edited,
		when:    asksFor(store.StatusResolved),
		to:      asked,
		action:  store.ActionResolved,
		example: situation{cluster: regressed(), asked: store.Standing{Status: store.StatusResolved}}, result: "resolved",
	},
	{
		name: "a maintainer ignores it", cause: edited,
		when:    asksFor(store.StatusIgnored),
		to:      asked,
		action:  store.ActionIgnored,
		example: situation{cluster: regressed(), asked: store.Standing{Status: store.StatusIgnored}}, result: "ignored",
	},
	{
		name: "a maintainer reopens it", cause: edited,
		when:    asksFor(store.StatusOpen),
		to:      asked,
		action:  store.ActionReopened,
		example: situation{cluster: fixedIn("v2.0.0"), asked: store.Standing{Status: store.StatusOpen}}, result: "open",
	},

	{
		name: "a fix on GitHub resolves an open cluster, unless it has reopened since", cause: issueClosed,
		when: func(s situation) bool {
			return s.newFix() && s.cluster.Status == store.StatusOpen && !s.reopenedSince
		},
		to:      asked,
		action:  store.ActionResolved,
		example: closing(regressed(), tracker.Close{Fixed: true}), result: "resolved",
	},
	{
		name: "it also tells more than a resolution that names no fix, or that did not hold", cause: issueClosed,
		when: func(s situation) bool {
			c := s.cluster
			namesNoFix, didNotHold := c.FixCommit == "" && len(c.FixedIn) == 0 && c.NextBuild == nil, c.Flag != "" && s.close.At.After(c.ResolvedAt)
			return s.newFix() && c.Status == store.StatusResolved && (namesNoFix || didNotHold)
		},
		to:      asked,
		action:  store.ActionResolved,
		example: closing(fixedIn(), tracker.Close{Fixed: true, Commit: "abc1234"}), result: "resolved",
	},
	{
		name: "a release brings the version of a known fix", cause: issueClosed,
		when: func(s situation) bool {
			return s.resolvedByClose() && s.close.Version != "" && len(s.cluster.FixedIn) == 0
		},
		to:      asked,
		action:  store.ActionResolved,
		example: closing(fixedIn(), tracker.Close{Fixed: true, At: exampleTime, ExaminedAt: exampleTime, Version: "v2.0.0"}), result: "resolved",
	},
	{
		name: "reopening the issue that resolved it reopens it", cause: issueReopened,
		when:    situation.resolvedByClose,
		to:      opened,
		action:  store.ActionReopened,
		example: closing(fixedIn("v2.0.0"), tracker.Close{Fixed: true, At: exampleTime}), result: "open",
	},

	{
		name: "a regression stays one in the cluster that it joins", cause: merged,
		when: func(s situation) bool {
			return s.other.Flag == store.FlagRegression && s.cluster.Flag != store.FlagRegression && s.cluster.Status != store.StatusResolved
		},
		to:      othersStanding,
		action:  store.ActionRegressed,
		example: situation{cluster: &store.Cluster{Status: store.StatusIgnored}, other: regressed()}, result: "open regression",
	},
	{
		name: "of two fixes, the one that held stands", cause: merged,
		when: func(s situation) bool {
			return s.other.Status == store.StatusResolved && s.flag == store.FlagRegression
		},
		to:      othersStanding,
		action:  store.ActionResolved,
		example: situation{cluster: fixedIn("v2.0.0"), other: fixedIn("v3.4.0"), flag: store.FlagRegression}, result: "resolved",
	},
	{
		name: "live crashes from builds with the fix reopen a resolved cluster", cause: merged,
		when:   func(s situation) bool { return s.other.Status == store.StatusOpen && s.flag == store.FlagRegression },
		to:     flagged(store.FlagRegression),
		action: store.ActionRegressed, news: true,
		example: situation{cluster: fixedIn("v2.0.0"), other: &store.Cluster{Status: store.StatusOpen}, flag: store.FlagRegression}, result: "open regression",
	},
	{
		name: "those that may have it, or that only strangers sent, flag it", cause: merged,
		when: func(s situation) bool {
			live := s.other.Status == store.StatusOpen || s.other.Flag != ""
			return live && gravity(s.flag) > gravity(s.cluster.Flag)
		},
		to:      func(s situation) store.Standing { return flagged(s.flag)(s) },
		action:  store.ActionFlagged,
		example: situation{cluster: fixedIn("v2.0.0"), other: &store.Cluster{Status: store.StatusOpen}, flag: store.FlagRecurred}, result: "resolved recurred",
	},

	{
		name: "a flag goes with the crashes that raised it", cause: crashesDeleted,
		when:    func(s situation) bool { return gravity(s.flag) < gravity(s.cluster.Flag) },
		to:      func(s situation) store.Standing { return flagged(s.flag)(s) },
		action:  store.ActionWithdrawn,
		example: situation{cluster: regressed()}, result: "resolved",
	},
}

// apply moves a cluster by the first transition that fits, and returns that, or nil.
func apply(s situation) *transition {
	for i := range transitions {
		if t := &transitions[i]; t.cause == s.cause && t.when(s) {
			SetStanding(s.cluster, t.to(s))
			return t
		}
	}
	return nil
}

func (s situation) regressed() bool {
	return s.verdict == store.VerdictRegression && s.crash.SideBranch == "" && s.cluster.Status == store.StatusResolved
}

func (s situation) newFix() bool { return s.close.Fixed && s.close.ExaminedAt.IsZero() }

func (s situation) resolvedByClose() bool {
	return s.close.Fixed && s.cluster.Status == store.StatusResolved && s.cluster.ResolvedAt.Equal(s.close.At)
}

func asksFor(status store.Status) func(situation) bool {
	return func(s situation) bool { return s.asked.Status == status && !Same(s.asked, Standing(s.cluster)) }
}

func unchanged(s situation) store.Standing      { return Standing(s.cluster) }
func opened(situation) store.Standing           { return store.Standing{Status: store.StatusOpen} }
func asked(s situation) store.Standing          { return s.asked }
func othersStanding(s situation) store.Standing { return Standing(s.other) }

// flagged keeps the fix, which a regression's pages and comments name.
func flagged(flag store.Flag) func(situation) store.Standing {
	return func(s situation) store.Standing {
		standing := Standing(s.cluster)
		if standing.Status, standing.Flag = store.StatusResolved, flag; flag == store.FlagRegression {
			standing.Status = store.StatusOpen
		}
		return standing
	}
}

func gravity(flag store.Flag) int {
	return slices.Index([]store.Flag{"", store.FlagRecurred, store.FlagUnconfirmed, store.FlagRegression}, flag)
}

// These build the tables' examples.

var exampleTime = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)

func fixedIn(versions ...string) *store.Cluster {
	return &store.Cluster{Status: store.StatusResolved, FixedIn: versions, ResolvedAt: exampleTime, Count: 1}
}

func ignoredUntil(until store.IgnoreUntil) *store.Cluster {
	return &store.Cluster{Status: store.StatusIgnored, IgnoreUntil: until, Count: 1, TrustedCount: 1}
}

func regressed() *store.Cluster {
	return &store.Cluster{Status: store.StatusOpen, Flag: store.FlagRegression, Count: 2}
}
