package maintain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
)

// A rereading is a stored crash as it reads today.
type rereading struct {
	id triage.CrashID
	*ingest.Signed
}

// readAgain gives every crash whose text is kept its signature of today. It reads
// without the lock, and takes that only for samples and for crashes that have changed.
func (r *regrouping) readAgain(ctx context.Context) error {
	db := r.db
	for after := ""; ; {
		p, err := db.ProjectByID(ctx, r.projectID)
		if err != nil {
			return err
		}
		reports, err := db.ReportsAfter(ctx, p.ID, after, regroupStep)
		if err != nil || len(reports) == 0 {
			return err
		}
		sampled, err := db.SignaturesSampledBy(ctx, reports)
		if err != nil {
			return err
		}
		var changed []rereading
		for _, report := range reports {
			some, err := r.reread(ctx, p, report, sampled)
			if err != nil {
				return err
			}
			// Saving early bounds the memory of a run of large reports.
			if changed = append(changed, some...); len(changed) >= regroupStep || report == reports[len(reports)-1] {
				if err := eachLocked(ctx, r, changed, r.save); err != nil {
					return err
				}
				changed = nil
			}
		}
		if after = reports[len(reports)-1].ID; r.progress != nil {
			r.progress(len(reports))
		}
	}
}

func (r *regrouping) reread(ctx context.Context, p *store.Project, report *store.Report, sampled []*store.Signature) (changed []rereading, err error) {
	text, err := r.db.ReportText(ctx, report.ID)
	if errors.Is(err, store.ErrNotFound) {
		r.result.Unread += len(report.Crashes)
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
		if crashes[i] == nil {
			r.result.Unread++
			continue
		}
		if r.result.Crashes++; rule.Signed(stored.Signature) { // a maintainer's rule has placed it
			continue
		}
		today, err := r.prepareAgain(ctx, p, crashes[i], report, stored)
		if err != nil {
			return nil, err
		}
		if today.Fingerprint.Incomplete {
			continue
		}
		if today.Row.Signature != stored.Signature {
			r.result.Resigned++
		}
		isSample := slices.ContainsFunc(sampled, func(g *store.Signature) bool { return g.Sample == stored.ID })
		if isSample || !reflect.DeepEqual(stored, withReading(stored, today)) {
			changed = append(changed, rereading{stored.ID, today})
		}
	}
	return changed, nil
}

// prepareAgain keeps the statement that the source once told, so that it need not be at hand.
func (r *regrouping) prepareAgain(ctx context.Context, p *store.Project, c *parse.Crash, report *store.Report, stored *store.Crash) (*ingest.Signed, error) {
	version := stored.Version
	if r.stay && isDependencysVersion(p, c, version) {
		version = ""
	}
	today := ingest.Sign(p, c, report, version)
	if !cluster.HasStatement(stored.Signature) {
		return today, nil
	}
	g, err := r.db.Signature(ctx, p.ID, stored.Signature)
	if errors.Is(err, store.ErrNotFound) { // it was deleted meanwhile
		return today, nil
	}
	if err != nil {
		return nil, err
	}
	today.Fingerprint.Statements, today.Fingerprint.Explained = g.Fingerprint.Statements, g.Fingerprint.Explained
	if g.Fingerprint.Explained != nil {
		today.Row.Site = stored.Site
	}
	today.Row.Signature = today.Fingerprint.Signature()
	return today, nil
}

// withReading returns a stored crash with all that a reading decides taken from today's.
func withReading(stored *store.Crash, c *ingest.Signed) *store.Crash {
	fresh := *stored
	fresh.Signature, fresh.Kind, fresh.Message = c.Row.Signature, c.Row.Kind, c.Row.Message
	fresh.Site, fresh.Test, fresh.Version = c.Row.Site, c.Row.Test, c.Row.Version
	fresh.TestPackage = c.Row.TestPackage
	return &fresh
}

func (r *regrouping) save(ctx context.Context, tx *store.Tx, today rereading) error {
	stored, err := tx.Crash(ctx, r.projectID, today.id)
	if err != nil {
		return err
	}
	if err := r.replace(ctx, tx, stored, today); err != nil || stored.Version == today.Row.Version || stored.ClusterID == 0 {
		return err
	}
	if err := tx.ReplaceReportVersion(ctx, stored.ID.Report, stored.Version, today.Row.Version); err != nil {
		return err
	}
	return tx.ForgetGoneBuilds(ctx, stored.ClusterID, []*store.Crash{stored})
}

func (r *regrouping) replace(ctx context.Context, tx *store.Tx, stored *store.Crash, today rereading) error {
	if cluster.HasStatement(stored.Signature) && !cluster.HasStatement(today.Row.Signature) { // the source has spoken since it was read
		return nil
	}
	old, err := tx.Signature(ctx, r.projectID, stored.Signature)
	if errors.Is(err, store.ErrNotFound) {
		old, err = &store.Signature{ClusterID: stored.ClusterID, Pinned: stored.Pinned}, nil // it was incomplete
	}
	if err != nil {
		return err
	}
	fresh := withReading(stored, today.Signed)
	if fresh.Signature != old.Value {
		return r.changeSignature(ctx, tx, stored, fresh, old, today.Signed)
	}
	if old.Sample == stored.ID {
		if err := saveSample(ctx, tx, old, today.Signed); err != nil {
			return err
		}
	}
	if reflect.DeepEqual(stored, fresh) {
		return nil
	}
	return tx.ReplaceCrash(ctx, stored, fresh)
}

// changeSignature files a crash under its new signature. An unseen one joins the
// crash's cluster, and placeAgain decides whether it stays there.
func (r *regrouping) changeSignature(ctx context.Context, tx *store.Tx, stored, fresh *store.Crash, old *store.Signature, today *ingest.Signed) error {
	successor, err := tx.Signature(ctx, r.projectID, fresh.Signature)
	if errors.Is(err, store.ErrNotFound) {
		successor, err = addSuccessor(ctx, tx, stored.ID, old, today)
	}
	if err != nil {
		return err
	}
	if old.Sample == stored.ID {
		// The old signature stays, so that the crashes whose text is gone keep their cluster.
		old.Retired, old.Represents = true, false
		if err := tx.SaveSignature(ctx, old); err != nil {
			return err
		}
	}
	fresh.ClusterID = cmp.Or(stored.ClusterID, successor.ClusterID)
	if fresh.ClusterID == successor.ClusterID || stored.Pinned {
		return tx.ReplaceCrash(ctx, stored, fresh)
	}
	clusters, err := tx.ClustersByID(ctx, []int64{stored.ClusterID, successor.ClusterID})
	if err != nil {
		return err
	}
	from, to := clusters[stored.ClusterID], clusters[successor.ClusterID]
	stays, err := r.staysPut(ctx, tx, successor, from, to)
	if err != nil {
		return err
	}
	fresh.Pinned = stays || old.Pinned
	if fresh.Pinned {
		// Its repeats go to the other cluster from now on, so this one would fall silent without a word.
		twin := cluster.Match{Cluster: to.ID, Score: 1, Reason: "They share a signature now, so they are probably one bug."}
		if err := tx.AddNeighbours(ctx, from.ID, []cluster.Match{twin}); err != nil {
			return err
		}
		return tx.ReplaceCrash(ctx, stored, fresh)
	}
	fresh.ClusterID = to.ID
	if err := tx.ReplaceCrash(ctx, stored, fresh); err != nil {
		return err
	}
	return r.followSample(ctx, tx, old, from, to, old.Sample == stored.ID)
}

func addSuccessor(ctx context.Context, tx *store.Tx, sample triage.CrashID, old *store.Signature, today *ingest.Signed) (*store.Signature, error) {
	g := &store.Signature{
		Value: today.Row.Signature, ClusterID: old.ClusterID, Represents: old.Represents || old.Retired || old.ClusterID == 0 || len(today.Fingerprint.Statements) == 1,
		Pinned: old.Pinned, Reason: old.Reason, Sample: sample, SampleRank: today.Rank(), Fingerprint: today.Fingerprint, Frames: today.Frames,
		OtherFrames: today.OtherFrames(),
	}
	if g.ClusterID == 0 {
		home := &triage.Cluster{}
		if err := tx.AddCluster(ctx, home); err != nil {
			return nil, err
		}
		g.ClusterID = home.ID
	}
	if err := tx.AddSignature(ctx, g); err != nil {
		return nil, err
	}
	return g, tx.IndexOtherFrames(ctx, g)
}

// followSample finishes a crash's move to the cluster that holds its new signature.
// If it was its old signature's sample, the other crashes with that go too.
func (r *regrouping) followSample(ctx context.Context, tx *store.Tx, old *store.Signature, from, to *triage.Cluster, wasSample bool) error {
	const why = "Its crashes now have a signature of that cluster."
	left, err := tx.Signatures(ctx, from.ID, 1)
	switch {
	case err != nil:
		return err
	case from.Count == 1 || wasSample && len(left) == 0:
		r.note(old.Value, from, to, true, why)
		return mergeUnpinned(ctx, tx, from, to, r.actor)
	case wasSample:
		r.note(old.Value, from, to, false, why)
		return splitUnpinned(ctx, tx, from, to, []string{old.Value}, r.actor)
	}
	if r.movedTo[signatureMove{old.Value, to.ID}] {
		return nil
	}
	r.note(old.Value, from, to, false, why)
	return recordSplit(ctx, tx, from, to, r.actor)
}

// note lists a move once, and every merge.
func (r *regrouping) note(signature string, from, to *triage.Cluster, merges bool, why string) {
	line := fmt.Sprintf("%s moves from cluster %d to %d", signature, from.ID, to.ID)
	if merges {
		line += fmt.Sprintf(", which merges cluster %d away", from.ID)
	}
	if key := (signatureMove{signature, to.ID}); merges || !r.movedTo[key] {
		r.movedTo[key], r.result.Moves = true, append(r.result.Moves, line+": "+why)
	}
}

// saveSample gives a signature today's reading of its sample.
func saveSample(ctx context.Context, tx *store.Tx, g *store.Signature, today *ingest.Signed) error {
	indexed := g.OtherFrames
	g.Fingerprint, g.Frames, g.OtherFrames = today.Fingerprint, today.Frames, today.OtherFrames()
	if err := tx.SaveSignature(ctx, g); err != nil || reflect.DeepEqual(indexed, g.OtherFrames) {
		return err
	}
	return tx.IndexOtherFrames(ctx, g)
}
