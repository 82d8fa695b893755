package triage

// Alerts may be limited to some labels, such as environment=production. What staging
// has seen first is news to them all the same, once a crash with those labels shows it.

// A Repeat is a line of history that repeats an earlier one, for crashes with some labels.
type Repeat struct {
	Of    Action
	Event Event
}

// repeats lists what a trusted crash can be the first with its labels to show. Every row that fits counts.
var repeats = []struct {
	name       string
	of, action Action
	when       func(s situation) bool
	example    situation
}{
	{
		name: "the cluster is there", of: ActionCreated, action: ActionArrived,
		when:    func(situation) bool { return true },
		example: situation{cluster: &Cluster{Status: StatusOpen, Count: 1}},
	},
	{
		name: "a regression is there, unless that build lacks the fix", of: ActionRegressed, action: ActionReturned,
		when: func(s situation) bool {
			afterFix := s.crash.SideBranch == "" && !s.crash.predates(s.cluster) && JudgeFix(s.cluster, s.crash).State != LacksFix
			return s.cluster.Flag == FlagRegression && afterFix
		},
		example: situation{cluster: regressed()},
	},
	{
		name: "a recurrence is there", of: ActionFlagged, action: ActionRecurred,
		when: func(s situation) bool {
			return s.cluster.Flag != "" && s.verdict == VerdictRecurred && !s.crash.At.Before(s.cluster.ResolvedAt)
		},
		example: situation{cluster: &Cluster{Status: StatusResolved, Flag: FlagRecurred}, verdict: VerdictRecurred},
	},
}

// Repeats returns what a trusted crash adds to a cluster's history if it is the first with its labels to show that. Call it after [OnCrash].
func Repeats(c *Cluster, s Crash, verdict Verdict) (all []Repeat) {
	for _, row := range repeats {
		if row.when(situation{cluster: c, crash: s, verdict: verdict}) {
			all = append(all, Repeat{row.of, s.event(c, row.action, true)})
		}
	}
	return all
}
