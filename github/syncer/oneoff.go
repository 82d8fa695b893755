package syncer

import (
	"context"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

// maxFixRequests bounds what a one-off run spends on finding out which closes were
// fixes. That takes a request or more for each issue, where reading takes one for a hundred.
const maxFixRequests = 60

// OneOff marks a run that has no server behind it, and serves only to list duplicates.
type OneOff struct {
	// Progress is told how the import stands, now and then.
	Progress func(Status)
	// Focus, if set, makes the run serve one question: it asks again only about the
	// oldest issues, and examines only the closes, of the clusters that Focus returns.
	Focus func() ([]int64, error)
	// Unexamined counts the closed issues that the next run will look for a fix in.
	Unexamined int

	// lastRequest is the count of requests at which it stops looking for fixes.
	lastRequest int64
}

// choose keeps the closes that could show an open issue's crash to be fixed.
func (o *OneOff) choose(ctx context.Context, r *run, closes []*triage.Close) ([]*triage.Close, error) {
	o.Unexamined = 0
	if o.lastRequest == 0 {
		o.lastRequest = r.syncer.Access.Requests() + maxFixRequests
	}
	if o.Focus != nil {
		focus, err := o.Focus()
		return slices.DeleteFunc(closes, func(x *triage.Close) bool { return !slices.Contains(focus, x.ClusterID) }), err
	}
	ids := make([]int64, len(closes))
	for i, x := range closes {
		ids[i] = x.ClusterID
	}
	clusters, err := r.syncer.DB.ClustersByID(ctx, ids)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(closes, func(x *triage.Close) bool {
		c := clusters[x.ClusterID]
		return c == nil || !slices.ContainsFunc(c.OwnIssues(r.project.Name), func(i *triage.Issue) bool { return i.State == "open" })
	}), nil
}

// hasRequestsFor reports whether a close can still be examined, and counts it if not.
func (o *OneOff) hasRequestsFor(r *run, x *triage.Close) bool {
	if r.syncer.Access.Requests() < o.lastRequest {
		return true
	}
	if x.ExaminedAt.IsZero() && mayBeFix(x) {
		o.Unexamined++
	}
	return false
}
