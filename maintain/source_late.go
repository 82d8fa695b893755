package maintain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
)

// sourceActor is whom a cluster's history names for a move that the source called for.
const sourceActor = "the source"

// ApplySource places again, by their statements, the crashes that were placed
// without the source: those of the reports whose ids lie after one and up to
// another. It moves crashes only between open clusters that no maintainer has
// pinned, and otherwise lists the clusters as similar. holds and staysPut have the
// exceptions. It can be stopped and run again.
func (s *Service) ApplySource(ctx context.Context, projectID int64, repo *source.Repo, after, until string) error {
	r := &regrouping{db: s.db, projectID: projectID, actor: sourceActor, movedTo: map[signatureMove]bool{}}
	for after < until {
		p, err := s.db.ProjectByID(ctx, projectID)
		if err != nil {
			return err
		}
		reports, err := s.db.ReportsAfter(ctx, projectID, after, regroupStep)
		if err != nil || len(reports) == 0 {
			return err
		}
		var located []rereading
		for _, report := range reports {
			some, err := s.findStatements(ctx, p, report, repo)
			if err != nil {
				return err
			}
			located = append(located, some...)
		}
		if err := r.moveByStatement(ctx, located); err != nil {
			return err
		}
		if err := r.followStatements(ctx, leadersOf(reports, located)); err != nil {
			return err
		}
		after = reports[len(reports)-1].ID
	}
	return nil
}

// findStatements returns those of a report's crashes that had no statement, and now have one.
func (s *Service) findStatements(ctx context.Context, p *store.Project, report *store.Report, repo *source.Repo) (located []rereading, err error) {
	lacksStatement := func(c *store.Crash) bool {
		return c.ClusterID != 0 && !cluster.HasStatement(c.Signature) && !rule.Signed(c.Signature)
	}
	if !slices.ContainsFunc(report.Crashes, lacksStatement) {
		return nil, nil
	}
	text, err := s.db.ReportText(ctx, report.ID)
	if errors.Is(err, store.ErrNotFound) { // they follow their signature's sample
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	crashes, err := kept.Crashes(report, text)
	if err != nil {
		return nil, err
	}
	for i, stored := range report.Crashes {
		if crashes[i] == nil || !lacksStatement(stored) {
			continue
		}
		today := ingest.Sign(p, crashes[i], report, stored.Version)
		opts := p.Grouping(today.Frames)
		if today.Fingerprint.StatementFrame(repo.Options(opts, today.Fingerprint)) == nil && !hang.Is(stored.Kind) {
			continue
		}
		found, err := repo.Find(ctx, crashes[i], today.Fingerprint, opts)
		if err != nil {
			return nil, err
		}
		today.AddSource(found)
		if len(found.Statements) > 0 || today.Fingerprint.HasCause() {
			located = append(located, rereading{stored.ID, today})
		}
	}
	return located, nil
}

// moveByStatement gives each crash its new signature and, right after the first
// crash to have it, places that signature. So every step leaves the project whole.
func (r *regrouping) moveByStatement(ctx context.Context, located []rereading) error {
	return eachLocked(ctx, r, located, func(ctx context.Context, tx *store.Tx, today rereading) error {
		known, err := tx.KnownSignatures(ctx, r.projectID, []string{today.Row.Signature})
		if err != nil {
			return err
		}
		if err := tx.SaveCode(ctx, today.id, today.Row.Code); err != nil {
			return err
		}
		if err := r.save(ctx, tx, today); err != nil || len(known) > 0 {
			return err
		}
		g, err := tx.Signature(ctx, r.projectID, today.Row.Signature)
		if err != nil {
			return err
		}
		return r.placeByStatement(ctx, tx, g, today.Row.CreatedAt)
	})
}

// placeByStatement moves a signature only where the source itself says so, and not for what the stacks suggest.
// first is the time of its first crash.
func (r *regrouping) placeByStatement(ctx context.Context, tx *store.Tx, g *store.Signature, first time.Time) error {
	placement, err := cluster.Place(ctx, tx.IndexBefore(r.projectID, g.ID), g.Fingerprint, tx.Project.Grouping(g.Frames))
	if err != nil {
		return err
	}
	here, err := siblingsOf(ctx, tx, g.ClusterID, g)
	if err != nil || here.same {
		return err
	}
	there, err := siblingsOf(ctx, tx, placement.Cluster, g)
	if err != nil {
		return err
	}
	if !there.same {
		there, placement.Match = siblings{cluster: &triage.Cluster{}}, cluster.Match{Reason: "The source shows that it fails at another statement."}
		if g.Fingerprint.HasCause() {
			placement.Reason = "The source shows that it hangs for another cause."
		}
	}
	switch {
	case !there.same && !here.other:
		return nil
	case here.holds(first) && !there.same: // the cluster's page tells of its two statements
		return nil
	case here.holds(first) || there.decided():
		return tx.AddNeighbours(ctx, g.ClusterID, []cluster.Match{placement.Match})
	case !there.same:
		if err := tx.AddCluster(ctx, there.cluster); err != nil {
			return err
		}
	}
	g.Reason = placement.Reason
	if err := r.moveSignature(ctx, tx, g, here.cluster, there.cluster); err != nil {
		return err
	}
	// A cluster that was merged away is hidden among the similar ones.
	return tx.AddNeighbours(ctx, there.cluster.ID, placement.Similar)
}

// siblings is what a cluster's other signatures say about one statement.
type siblings struct {
	cluster *triage.Cluster
	// same says that one of them fails at it, and other that one fails at another.
	same, other bool
	// pinned says that a maintainer has merged or split the cluster.
	pinned bool
}

// decided reports whether a maintainer has spoken on the cluster.
func (s siblings) decided() bool {
	return s.pinned || s.cluster.ID != 0 && s.cluster.Status != triage.StatusOpen
}

// disowns reports whether the source shows the cluster to be about another statement.
func (s siblings) disowns() bool { return s.other && !s.same }

// holds reports whether a maintainer's decision keeps a crash in the cluster. Whoever
// resolved it had not seen the later crashes, so those of another statement may leave.
func (s siblings) holds(crashed time.Time) bool {
	unseen := s.cluster.Status == triage.StatusResolved && !crashed.Before(s.cluster.ResolvedAt) && s.disowns()
	return s.pinned || s.decided() && !unseen
}

// staysPut reports whether a crash stays in its cluster though its new signature is another's.
func (r *regrouping) staysPut(ctx context.Context, tx *store.Tx, successor *store.Signature, from, to *triage.Cluster) (bool, error) {
	switch {
	case r.actor != sourceActor:
		return r.stay || from.Status != triage.StatusOpen || to.Status != triage.StatusOpen, nil
	case from.Status == triage.StatusOpen: // it goes where it would have, had the source been in time
		return false, nil
	}
	here, err := siblingsOf(ctx, tx, from.ID, successor)
	return here.pinned || !here.disowns(), err
}

func siblingsOf(ctx context.Context, tx *store.Tx, clusterID int64, g *store.Signature) (s siblings, err error) {
	const maxSignatures = 200
	if clusterID == 0 {
		return s, nil
	}
	if s.cluster, err = tx.ClusterRow(ctx, clusterID); err != nil {
		return s, err
	}
	signatures, err := tx.Signatures(ctx, clusterID, maxSignatures)
	for _, sibling := range signatures {
		s.pinned = s.pinned || sibling.Pinned
		if sibling.ID != g.ID {
			one, two := cluster.BySource(sibling.Fingerprint, g.Fingerprint)
			s.same, s.other = s.same || one, s.other || two
		}
	}
	return s, err
}
