package triage

import (
	"slices"
	"time"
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
	cluster *Cluster

	crash   Crash
	verdict Verdict
	// asked is where an edit or a close would put the cluster.
	asked Standing
	close Close
	// reopenedSince says that the cluster was reopened after the close.
	reopenedSince bool
	// other is the cluster that is merged in.
	other *Cluster
	// flag is what the crashes that are merged in, or that a deletion leaves, would flag.
	flag Flag
	now  time.Time
}

// A transition is a row of transitions.
type transition struct {
	name  string
	cause cause
	when  func(s situation) bool
	to    func(s situation) Standing
	// action is its line in the history. With news, that is worth an alert.
	action Action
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
		action: ActionCreated, news: true,
		example: situation{cluster: &Cluster{Status: StatusOpen}}, result: "open",
	},
	{
		name: "its first on the default branch is news again", cause: crashCame,
		when:   func(s situation) bool { return arrives(s.cluster, s.crash) },
		to:     unchanged,
		action: ActionCreated, news: true,
		example: situation{cluster: onlyOnBranches(), crash: Crash{Trusted: true}}, result: "open",
	},
	{
		name: "a trusted regression on the default branch reopens it", cause: crashCame,
		when:   func(s situation) bool { return s.regressed() && s.crash.Trusted },
		to:     flagged(FlagRegression),
		action: ActionRegressed, news: true,
		example: situation{cluster: fixedIn("v2.0.0"), verdict: VerdictRegression, crash: Crash{Trusted: true}}, result: "open regression",
	},
	{
		name: "a stranger's regression only asks for a look", cause: crashCame,
		when:   func(s situation) bool { return s.regressed() && s.cluster.Flag != FlagUnconfirmed },
		to:     flagged(FlagUnconfirmed),
		action: ActionFlagged, news: true,
		example: situation{cluster: fixedIn("v2.0.0"), verdict: VerdictRegression}, result: "resolved unconfirmed",
	},
	{
		name: "so does a later crash from a build that may have the fix", cause: crashCame,
		when: func(s situation) bool {
			return s.verdict == VerdictRecurred && s.cluster.Flag == "" && !s.crash.At.Before(s.cluster.ResolvedAt)
		},
		to:     flagged(FlagRecurred),
		action: ActionFlagged, news: true,
		example: situation{cluster: fixedIn("v2.0.0"), verdict: VerdictRecurred, crash: Crash{At: exampleTime}}, result: "resolved recurred",
	},
	{
		name: "an ignore ends at its count of trusted crashes", cause: crashCame,
		when: func(s situation) bool {
			return s.crash.Trusted && s.cluster.IgnoreUntil.Count > 0 && s.cluster.TrustedCount+1 >= s.cluster.IgnoreUntil.Count
		},
		to:     opened,
		action: ActionUnignored, news: true,
		example: situation{cluster: ignoredUntil(IgnoreUntil{Count: 2}), crash: Crash{Trusted: true}}, result: "open",
	},
	{
		name: "or with a trusted crash from a newer version", cause: crashCame,
		when: func(s situation) bool {
			return s.crash.Trusted && s.crash.SideBranch == "" && s.crash.newerThan(s.cluster.IgnoreUntil.Version)
		},
		to:     opened,
		action: ActionUnignored, news: true,
		example: situation{cluster: ignoredUntil(IgnoreUntil{Version: "v1.0.0"}), crash: Crash{Trusted: true, Version: "v1.0.1"}}, result: "open",
	},
	{
		name: "or on its date", cause: timePassed,
		when: func(s situation) bool {
			return !s.cluster.IgnoreUntil.Time.IsZero() && !s.now.Before(s.cluster.IgnoreUntil.Time)
		},
		to:     opened,
		action: ActionUnignored, news: true,
		example: situation{cluster: ignoredUntil(IgnoreUntil{Time: exampleTime}), now: exampleTime}, result: "open",
	},

	{
		name: "a maintainer dismisses a flag", cause: edited,
		when: func(s situation) bool {
			unflagged := s.cluster.Standing()
			unflagged.Flag = ""
			return s.cluster.Flag != "" && unflagged.Equal(s.asked)
		},
		to:      asked,
		action:  ActionDismissed,
		example: situation{cluster: regressed(), asked: Standing{Status: StatusOpen}}, result: "open",
	},
	{
		name: "a maintainer resolves it, or names its fix", cause: edited,
		when:    asksFor(StatusResolved),
		to:      asked,
		action:  ActionResolved,
		example: situation{cluster: regressed(), asked: Standing{Status: StatusResolved}}, result: "resolved",
	},
	{
		name: "a maintainer ignores it", cause: edited,
		when:    asksFor(StatusIgnored),
		to:      asked,
		action:  ActionIgnored,
		example: situation{cluster: regressed(), asked: Standing{Status: StatusIgnored}}, result: "ignored",
	},
	{
		name: "a maintainer reopens it", cause: edited,
		when:    asksFor(StatusOpen),
		to:      asked,
		action:  ActionReopened,
		example: situation{cluster: fixedIn("v2.0.0"), asked: Standing{Status: StatusOpen}}, result: "open",
	},

	{
		name: "a fix on GitHub resolves an open cluster, unless it has reopened since", cause: issueClosed,
		when: func(s situation) bool {
			return s.newFix() && s.cluster.Status == StatusOpen && !s.reopenedSince
		},
		to:      asked,
		action:  ActionResolved,
		example: closing(regressed(), Close{Fixed: true}), result: "resolved",
	},
	{
		name: "it also tells more than a resolution that names no fix, or that did not hold", cause: issueClosed,
		when: func(s situation) bool {
			c := s.cluster
			namesNoFix, didNotHold := !c.NamesFix(), c.Flag != "" && s.close.At.After(c.ResolvedAt)
			return s.newFix() && c.Status == StatusResolved && (namesNoFix || didNotHold)
		},
		to:      asked,
		action:  ActionResolved,
		example: closing(fixedIn(), Close{Fixed: true, Commit: "abc1234"}), result: "resolved",
	},
	{
		name: "a release brings the version of a known fix", cause: issueClosed,
		when: func(s situation) bool {
			return s.resolvedByClose() && s.close.Version != "" && len(s.cluster.FixedIn) == 0
		},
		to:      asked,
		action:  ActionResolved,
		example: closing(fixedIn(), Close{Fixed: true, At: exampleTime, ExaminedAt: exampleTime, Version: "v2.0.0"}), result: "resolved",
	},
	{
		name: "reopening the issue that resolved it reopens it", cause: issueReopened,
		when:    situation.resolvedByClose,
		to:      opened,
		action:  ActionReopened,
		example: closing(fixedIn("v2.0.0"), Close{Fixed: true, At: exampleTime}), result: "open",
	},

	{
		name: "a regression stays one in the cluster that it joins", cause: merged,
		when: func(s situation) bool {
			return s.other.Flag == FlagRegression && s.cluster.Flag != FlagRegression && s.cluster.Status != StatusResolved
		},
		to:      othersStanding,
		action:  ActionRegressed,
		example: situation{cluster: &Cluster{Status: StatusIgnored}, other: regressed()}, result: "open regression",
	},
	{
		name: "of two fixes, the one that held stands", cause: merged,
		when: func(s situation) bool {
			return s.other.Status == StatusResolved && s.flag == FlagRegression
		},
		to:      othersStanding,
		action:  ActionResolved,
		example: situation{cluster: fixedIn("v2.0.0"), other: fixedIn("v3.4.0"), flag: FlagRegression}, result: "resolved",
	},
	{
		name: "live crashes from builds with the fix reopen a resolved cluster", cause: merged,
		when:   func(s situation) bool { return s.other.Status == StatusOpen && s.flag == FlagRegression },
		to:     flagged(FlagRegression),
		action: ActionRegressed, news: true,
		example: situation{cluster: fixedIn("v2.0.0"), other: &Cluster{Status: StatusOpen}, flag: FlagRegression}, result: "open regression",
	},
	{
		name: "those that may have it, or that only strangers sent, flag it", cause: merged,
		when: func(s situation) bool {
			live := s.other.Status == StatusOpen || s.other.Flag != ""
			return live && gravity(s.flag) > gravity(s.cluster.Flag)
		},
		to:      func(s situation) Standing { return flagged(s.flag)(s) },
		action:  ActionFlagged,
		example: situation{cluster: fixedIn("v2.0.0"), other: &Cluster{Status: StatusOpen}, flag: FlagRecurred}, result: "resolved recurred",
	},

	{
		name: "a flag goes with the crashes that raised it", cause: crashesDeleted,
		when:    func(s situation) bool { return gravity(s.flag) < gravity(s.cluster.Flag) },
		to:      func(s situation) Standing { return flagged(s.flag)(s) },
		action:  ActionWithdrawn,
		example: situation{cluster: regressed()}, result: "resolved",
	},
}

// apply moves a cluster by the first transition that fits, and returns that, or nil.
func apply(s situation) *transition {
	for i := range transitions {
		if t := &transitions[i]; t.cause == s.cause && t.when(s) {
			s.cluster.SetStanding(t.to(s))
			return t
		}
	}
	return nil
}

func (s situation) regressed() bool {
	return s.verdict == VerdictRegression && s.crash.SideBranch == "" && s.cluster.Status == StatusResolved
}

func (s situation) newFix() bool { return s.close.Fixed && s.close.ExaminedAt.IsZero() }

func (s situation) resolvedByClose() bool {
	return s.close.Fixed && s.cluster.Status == StatusResolved && s.cluster.ResolvedAt.Equal(s.close.At)
}

func asksFor(status Status) func(situation) bool {
	return func(s situation) bool { return s.asked.Status == status && !s.asked.Equal(s.cluster.Standing()) }
}

func unchanged(s situation) Standing      { return s.cluster.Standing() }
func opened(situation) Standing           { return Standing{Status: StatusOpen} }
func asked(s situation) Standing          { return s.asked }
func othersStanding(s situation) Standing { return s.other.Standing() }

// flagged keeps the fix, which a regression's pages and comments name.
func flagged(flag Flag) func(situation) Standing {
	return func(s situation) Standing {
		standing := s.cluster.Standing()
		standing.Status, standing.Flag = StatusResolved, flag
		if flag == FlagRegression {
			standing.Status = StatusOpen
		}
		return standing
	}
}

func gravity(flag Flag) int {
	return slices.Index([]Flag{"", FlagRecurred, FlagUnconfirmed, FlagRegression}, flag)
}

// These build the tables' examples.

var exampleTime = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)

func fixedIn(versions ...string) *Cluster {
	return &Cluster{Status: StatusResolved, FixedIn: versions, ResolvedAt: exampleTime, Count: 1}
}

func ignoredUntil(until IgnoreUntil) *Cluster {
	return &Cluster{Status: StatusIgnored, IgnoreUntil: until, Count: 1, TrustedCount: 1}
}

func regressed() *Cluster {
	return &Cluster{Status: StatusOpen, Flag: FlagRegression, Count: 2}
}
