package ingest_test

import (
	"errors"
	"testing"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store"
)

// Two ingesters on one database are two replicas. Each keeps what its last commit has read.
func TestACommitSeesWhatOthersHaveDone(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		ctx, replica := s.t.Context(), ingest.New(s.db, ingest.Options{})
		crash := ingest.Submission{Reading: read(dump("no crates", "weigh")), Trusted: true, Version: "v1.0.0"}
		answer := func(in *ingest.Ingester) *store.Crash { return must(in.Submit(ctx, s.project, crash)).Crashes[0] }
		for i, in := range []*ingest.Ingester{s.Ingester, s.Ingester, replica, s.Ingester, replica, replica, s.Ingester} {
			s.equal("the count", answer(in).Answer.Cluster.Count, int64(i+1))
		}

		c := must(s.db.Cluster(ctx, answer(s.Ingester).ClusterID))
		issue := triage.Issue{Repo: "acme/shelf", Number: 7, URL: "https://github.com/acme/shelf/issues/7", State: "open"}
		c.Status, c.FixedIn = triage.StatusResolved, []string{"v1.1.0"}
		s.equal("triage", s.db.Update(ctx, s.project.ID, func(tx *store.Tx) error {
			return errors.Join(tx.SaveCluster(ctx, c), tx.SaveIssue(ctx, &issue), tx.Link(ctx, c.ID, issue.ID))
		}), nil)
		s.equal("the verdict after resolving", answer(s.Ingester).Verdict, triage.VerdictFixed)

		issue.State, issue.UpdatedAt = "closed", s.db.Now()
		other := must(s.db.EnsureProject(ctx, "acme/shelf"))
		s.equal("closing", s.db.Update(ctx, other.ID, func(tx *store.Tx) error { return tx.SaveIssue(ctx, &issue) }), nil)
		s.equal("an issue that another project saw closed", answer(s.Ingester).Answer.Cluster.Issues[0].State, "closed")

		neighbour := s.submit(ingest.Submission{Reading: read(dump("runtime error: integer divide by zero", "weigh")), Trusted: true}).Crashes[0]
		similar := answer(s.Ingester).Answer.Similar
		s.equal("a new neighbour", len(similar) == 1 && similar[0].Cluster.ID == neighbour.ClusterID, true)
	})
}
