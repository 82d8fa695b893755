package maintain

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// Catch is the stored crashes of one cluster that a rule catches.
type Catch struct {
	Cluster *triage.Cluster
	Crashes []triage.CrashID
	// Count is those, and the ones that have no report.
	Count int64
	// Whole says that they are all that it has.
	Whole bool

	// unkept holds the rows that count the crashes with no report, by signature.
	unkept map[string][]int64
}

// PreviewRule lists what a rule would catch of what is stored, leaving out what
// another rule has caught. With a limit, it looks only at so many of the latest
// clusters, and so many crashes of each; complete says whether that was all.
func (s *Service) PreviewRule(ctx context.Context, p *store.Project, r *rule.Rule, limit int) (catches []Catch, complete bool, err error) {
	if err := r.Check(); err != nil {
		return nil, false, problem.Invalid("%v", err)
	}
	complete = true
	query := store.ClusterQuery{Page: store.Page{Limit: cmp.Or(limit, 200)}}
	if limit > 0 { // the index narrows a preview; it may miss an outer frame
		query.Function, query.File, query.Test, query.Labels = r.Function, r.File, r.Test, r.Labels
	}
	for {
		clusters, next, err := s.db.Clusters(ctx, p, query)
		if err != nil {
			return nil, false, err
		}
		for _, c := range clusters {
			catch, all, err := s.catchIn(ctx, c, rule.NewSet(r), limit/10)
			if err != nil {
				return nil, false, err
			}
			if complete = complete && all; catch.Count > 0 {
				catches = append(catches, catch)
			}
		}
		if query.Cursor = next; next == "" || limit > 0 {
			return catches, complete && next == "", nil
		}
	}
}

func (s *Service) catchIn(ctx context.Context, c *triage.Cluster, set rule.Set, limit int) (catch Catch, all bool, err error) {
	catch = Catch{Cluster: c, Whole: true, unkept: map[string][]int64{}}
	samples := samples{db: s.db, projectID: c.ProjectID, known: map[string]rule.Crash{}}
	allUnkept, err := s.db.EachUnkept(ctx, c.ID, limit, func(id int64, signature, test string, labels label.Set, count int64) error {
		crash, err := samples.of(ctx, signature)
		crash.Test, crash.Labels = test, labels
		if !rule.Signed(signature) && set.Catch(crash) != nil {
			catch.unkept[signature], catch.Count = append(catch.unkept[signature], id), catch.Count+count
		} else {
			catch.Whole = false
		}
		return err
	})
	if err != nil {
		return catch, false, err
	}
	for last, step := (*store.Crash)(nil), cmp.Or(limit, 1000); ; {
		crashes, err := s.db.CrashesBefore(ctx, c, "", last, step)
		if err != nil {
			return catch, false, err
		}
		for _, last = range crashes {
			sample, err := samples.of(ctx, last.Signature)
			if err != nil {
				return catch, false, err
			}
			if !rule.Signed(last.Signature) && !last.Pinned && set.Catch(last.ForRules(sample.Frames)) != nil {
				catch.Crashes, catch.Count = append(catch.Crashes, last.ID), catch.Count+1
			} else {
				catch.Whole = false
			}
		}
		if len(crashes) < step || limit > 0 {
			return catch, allUnkept && len(crashes) < step, nil
		}
	}
}

// samples stand in for what is not stored: a crash's frames, and the kind and message of one that was only counted.
type samples struct {
	db        *store.DB
	projectID int64
	known     map[string]rule.Crash
}

func (s samples) of(ctx context.Context, signature string) (rule.Crash, error) {
	if crash, ok := s.known[signature]; ok {
		return crash, nil
	}
	var crash rule.Crash
	g, err := s.db.Signature(ctx, s.projectID, signature)
	if err == nil {
		crash = rule.Crash{Kind: g.Fingerprint.Kind, Message: g.Fingerprint.Message, Frames: g.Frames}
		var sample *store.Crash
		if sample, err = s.db.Crash(ctx, s.projectID, g.Sample); err == nil {
			crash.Kind, crash.Message = sample.Kind, sample.Message
		}
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return crash, err
	}
	s.known[signature] = crash
	return crash, nil
}

// unkeptSteps yields the caught counts of each signature, as many at a time as make a short step.
func (c Catch) unkeptSteps(yield func(signature string, ids []int64) bool) {
	for _, signature := range slices.Sorted(maps.Keys(c.unkept)) {
		for ids := range slices.Chunk(c.unkept[signature], crashesPerStep) {
			if !yield(signature, ids) {
				return
			}
		}
	}
}
