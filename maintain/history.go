package maintain

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
)

// Repository is where a project's history is searched.
type Repository struct {
	*source.Repo
	// State changes whenever the repository does.
	State string
	// Dependencies may be nil.
	Dependencies source.Dependencies
}

// SearchHistory looks for a cluster's fix and its origin, unless what is kept still holds, and keeps the result.
// If the repository fails it, the result has a note, and is returned with the error.
func (s *Service) SearchHistory(ctx context.Context, repo Repository, c *triage.Cluster) (*store.History, error) {
	p, err := s.db.ProjectByID(ctx, c.ProjectID)
	if err != nil {
		return nil, err
	}
	bug, err := s.storedBugOf(ctx, p, c)
	if err != nil {
		return nil, err
	}
	before, err := s.db.Histories(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	h := &store.History{ClusterID: c.ID, SourceState: repo.State, CrashesState: bug.state(p), CrashCount: c.Count, SearchedAt: s.db.Now()}
	var failure error
	switch old := before[c.ID]; {
	case old != nil && old.SourceState == h.SourceState && old.CrashesState == h.CrashesState:
		if old.CrashCount == c.Count {
			return old, nil
		}
		h.History = old.History
	case bug.newest.crash != nil:
		h.History, failure = guard.Value(func() (source.History, error) { return s.search(ctx, repo, p, c, bug) })
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if failure != nil && h.Note == "" {
		h.Note = "The repository's history could not be searched."
	}
	return h, errors.Join(failure, s.db.Update(ctx, p.ID, func(tx *store.Tx) error { return tx.SaveHistory(ctx, h) }))
}

func (s *Service) search(ctx context.Context, repo Repository, p *store.Project, c *triage.Cluster, stored storedBug) (source.History, error) {
	// A search that takes this long will not end well, and holds up the others.
	const patience = 5 * time.Minute
	ctx, cancel := s.db.Clock().WithTimeout(ctx, patience)
	defer cancel()
	first, err := stored.first.locate(ctx, repo.Repo, p)
	if err != nil {
		return source.History{}, err
	}
	newest, err := stored.newest.locate(ctx, repo.Repo, p)
	if err != nil {
		return source.History{}, err
	}
	var judging error
	outlived := func(fix source.Fix) bool {
		return slices.ContainsFunc(stored.builds, func(build triage.Crash) bool {
			state, err := s.JudgeCandidate(ctx, p, c, fix, build)
			judging = errors.Join(judging, err)
			return state == triage.HasFix || err != nil
		})
	}
	h, err := repo.History(ctx, source.Bug{First: first, Newest: newest, Issues: stored.issues, Outlived: outlived, Dependencies: repo.Dependencies})
	return h, errors.Join(err, judging)
}

// JudgeCandidate says whether a crash's build has a commit, as if the cluster had been resolved with it.
func (s *Service) JudgeCandidate(ctx context.Context, p *store.Project, c *triage.Cluster, fix source.Fix, crash triage.Crash) (triage.FixState, error) {
	resolved := *c
	resolved.Status, resolved.ResolvedAt, resolved.FixCommit, resolved.FixedIn, resolved.NextBuild = triage.StatusResolved, s.db.Now(), fix.Hash, nil, nil
	if version.Ordered(fix.Release) {
		resolved.FixedIn = fix.Releases()
	}
	crash.Verdict = "" // it was about another fix, if any
	ruling, err := s.JudgeFix(ctx, p, &resolved, crash)
	return ruling.State, err
}

// ProbableFix returns the fix that was found for an open cluster, if it would help a crash:
// that is, unless the crash names a build that may have it already.
func (s *Service) ProbableFix(ctx context.Context, p *store.Project, c *triage.Cluster, fix *source.Fix, crash triage.Crash) (*source.Fix, error) {
	if fix == nil || c.Status != triage.StatusOpen {
		return nil, nil
	}
	component, _ := version.Split(crash.Version)
	fix = fix.For(cmp.Or(component, crash.Component))
	state, err := s.JudgeCandidate(ctx, p, c, *fix, crash)
	if state == triage.LacksFix || state == triage.FixUnknown && crash.Build().Name == "" && err == nil {
		return fix, err
	}
	return nil, err
}

// A storedBug is what a search needs of a cluster.
type storedBug struct {
	// first and newest are its crashes of the lowest and the highest version.
	first, newest storedCrash
	// builds holds the latest in which it has crashed.
	builds []triage.Crash
	issues []int
}

type storedCrash struct {
	crash       *parse.Crash
	fingerprint *cluster.Fingerprint
}

func (c storedCrash) locate(ctx context.Context, repo *source.Repo, p *store.Project) (source.Located, error) {
	return repo.Locate(ctx, c.crash, c.fingerprint, p.Grouping(c.crash.Frames))
}

// state is the same for as long as more crashes would change no answer.
func (b storedBug) state(p *store.Project) string {
	hash := sha256.New()
	fmt.Fprint(hash, p.Modules, p.Helpers, b.issues)
	for _, build := range b.builds {
		fmt.Fprintln(hash, build.Component, build.Version, build.Commit)
	}
	for _, c := range []storedCrash{b.first, b.newest} {
		if c.crash == nil {
			continue
		}
		fmt.Fprintln(hash, c.fingerprint.Version, c.fingerprint.Commit)
		for _, frame := range c.crash.Frames {
			fmt.Fprintln(hash, frame.Func, frame.Line)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}

func (s *Service) storedBugOf(ctx context.Context, p *store.Project, c *triage.Cluster) (bug storedBug, err error) {
	signatures, err := s.db.Signatures(ctx, c.ID, 1)
	if len(signatures) == 0 {
		return bug, err
	}
	for _, issue := range c.OwnIssues(p.Name) {
		bug.issues = append(bug.issues, issue.Number)
	}
	// A signature keeps its sample's frames when the text has gone.
	f := signatures[0].Fingerprint
	bug.first = storedCrash{&parse.Crash{Kind: f.Kind, Message: f.Message, Frames: signatures[0].Frames}, f}
	bug.newest = bug.first
	crashes, err := s.someCrashes(ctx, c)
	if len(crashes) == 0 {
		return bug, err
	}
	bug.builds = latestBuilds(c, crashes)
	lowest := max(slices.IndexFunc(crashes, func(crash *store.Crash) bool { return version.Ordered(crash.Version) }), 0)
	if err := s.reread(ctx, p, crashes[lowest], &bug.first); err != nil {
		return bug, err
	}
	return bug, s.reread(ctx, p, crashes[len(crashes)-1], &bug.newest)
}

// someCrashes returns a cluster's samples and its latest crashes, the lowest version first, and otherwise the oldest.
func (s *Service) someCrashes(ctx context.Context, c *triage.Cluster) ([]*store.Crash, error) {
	const recent = 20
	reports, _, err := s.db.ClusterReports(ctx, c, "", store.Page{Limit: recent})
	if err != nil {
		return nil, err
	}
	crashes, err := s.db.Samples(ctx, c.ID, recent)
	if err != nil {
		return nil, err
	}
	for _, report := range slices.Backward(reports) {
		crashes = append(crashes, report.Crashes[0])
	}
	// Anyone can make up a version.
	crashes = slices.DeleteFunc(crashes, func(crash *store.Crash) bool { return !crash.Trusted && c.TrustedCount > 0 })
	slices.SortStableFunc(crashes, func(x, y *store.Crash) int { return version.Compare(x.Version, y.Version) })
	return crashes, nil
}

// latestBuilds returns a cluster's highest versions, and the last few builds of some of its crashes.
func latestBuilds(c *triage.Cluster, crashes []*store.Crash) (builds []triage.Crash) {
	const most = 4 // of each kind, since each may cost a walk through the history
	add := func(build triage.Crash) {
		if build.Build().Name != "" && !slices.ContainsFunc(builds, func(b triage.Crash) bool { return b.Build() == build.Build() && b.Commit == build.Commit }) {
			builds = append(builds, build)
		}
	}
	for _, crash := range slices.Backward(crashes) {
		if seen := crash.ForTriage(); len(builds) < most {
			add(triage.Crash{Component: seen.Component, Version: seen.Version, Commit: seen.Commit})
		}
	}
	for _, v := range c.Versions[max(len(c.Versions)-most, 0):] {
		if c.TrustedCount == 0 || !slices.Contains(c.StrangerVersions, v) {
			add(triage.Crash{Version: v})
		}
	}
	return builds
}

// reread reads a crash again from its report's text. If that has gone, it leaves into as it is.
func (s *Service) reread(ctx context.Context, p *store.Project, stored *store.Crash, into *storedCrash) error {
	reports, err := s.db.ReportsByID(ctx, p.ID, []string{stored.ID.Report})
	if len(reports) == 0 {
		return err
	}
	text, err := s.db.ReportText(ctx, reports[0].ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	crash, err := kept.Crash(reports[0], text, stored.ID.Index)
	if crash != nil {
		*into = storedCrash{crash, cluster.NewFingerprint(crash)}
		into.fingerprint.Version, into.fingerprint.Commit = stored.Version, reports[0].Commit
	}
	return err
}
