package app

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/maintain/mirror"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
	"github.com/dejapanic/dejapanic/web/auth"
)

// MayReadCode reports whether the user may see a project's code and its history.
// Whoever can read a private project has been given its repository too.
func (a *App) MayReadCode(scope Scope) bool {
	if scope.Project == nil || !scope.Access.Has(auth.Read) {
		return false
	}
	return !scope.Public || scope.Access.Has(auth.Maintain) || a.Source.Public(scope.ID)
}

const (
	// SourceWait is how long a page waits for the source.
	SourceWait = 3 * time.Second
	// historyWait is how long the history is read for after that, so that the next visit has it.
	historyWait = time.Minute
)

// SourceNote words an error of the source for a page.
func SourceNote(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "The source is taking long to read. Load the page again in a moment."
	}
	return "Shown without the source: " + err.Error() + "."
}

// History returns nil if the source is off, or the user may not see it.
func (a *App) History(ctx context.Context, scope Scope, c *triage.Cluster, signatures []*store.Signature) (*source.History, error) {
	if !a.Source.On(scope.ID) || !a.MayReadCode(scope) || len(signatures) == 0 {
		return nil, nil
	}
	first, newest, err := a.firstAndNewest(ctx, c, signatures)
	if err != nil {
		return nil, err
	}
	waiting, cancel := a.Store.Clock().WithTimeout(ctx, SourceWait)
	defer cancel()
	done := a.histories.DoChan(fmt.Sprint(c.ID), func() (any, error) {
		reading, cancel := a.Store.Clock().WithTimeout(context.WithoutCancel(ctx), historyWait)
		defer cancel()
		return guard.Value(func() (source.History, error) { return a.readHistory(reading, scope.Project, first, newest) })
	})
	select {
	case <-waiting.Done():
		return &source.History{Note: SourceNote(waiting.Err())}, nil
	case result := <-done:
		if result.Err != nil {
			return &source.History{Note: SourceNote(result.Err)}, nil
		}
		h := new(result.Val.(source.History))
		if c.Status == triage.StatusResolved {
			h.Fix, h.Candidates = nil, nil
		}
		return h, nil
	}
}

// A sighting is a crash as the source needs it.
type sighting struct {
	crash       *parse.Crash
	fingerprint *cluster.Fingerprint
}

// firstAndNewest returns the crashes of the lowest and the highest version among a cluster's samples and latest reports.
func (a *App) firstAndNewest(ctx context.Context, c *triage.Cluster, signatures []*store.Signature) (first, newest sighting, err error) {
	const recent = 20
	reports, _, err := a.Store.ClusterReports(ctx, c, "", store.Page{Limit: recent})
	if err != nil {
		return first, newest, err
	}
	crashes, err := a.Store.Samples(ctx, c.ID, recent)
	if err != nil {
		return first, newest, err
	}
	for _, report := range slices.Backward(reports) {
		crashes = append(crashes, report.Crashes[0])
	}
	// Anyone can make up a version.
	crashes = slices.DeleteFunc(crashes, func(crash *store.Crash) bool { return !crash.Trusted && c.TrustedCount > 0 })
	slices.SortStableFunc(crashes, func(x, y *store.Crash) int { return version.Compare(x.Version, y.Version) })
	// A signature keeps its sample's frames when the text has gone.
	stored := sighting{&parse.Crash{Kind: signatures[0].Fingerprint.Kind, Frames: signatures[0].Frames}, signatures[0].Fingerprint}
	if len(crashes) == 0 {
		return stored, stored, nil
	}
	lowest := max(slices.IndexFunc(crashes, func(crash *store.Crash) bool { return version.Valid(crash.Version) }), 0)
	if first, err = a.readSighting(ctx, c.ProjectID, crashes[lowest], stored); err != nil {
		return first, newest, err
	}
	newest, err = a.readSighting(ctx, c.ProjectID, crashes[len(crashes)-1], stored)
	return first, newest, err
}

func (a *App) readSighting(ctx context.Context, projectID int64, stored *store.Crash, otherwise sighting) (sighting, error) {
	reports, err := a.Store.ReportsByID(ctx, projectID, []string{stored.ID.Report})
	if len(reports) == 0 {
		return otherwise, err
	}
	report := reports[0]
	text, err := a.Store.ReportText(ctx, report.ID)
	if errors.Is(err, store.ErrNotFound) {
		return otherwise, nil
	}
	if err != nil {
		return otherwise, err
	}
	c, err := kept.Crash(report, text, stored.ID.Index)
	if err != nil || c == nil {
		return otherwise, err
	}
	f := cluster.NewFingerprint(c)
	f.Version, f.Commit = stored.Version, report.Commit
	return sighting{c, f}, nil
}

func (a *App) readHistory(ctx context.Context, p *store.Project, first, newest sighting) (h source.History, err error) {
	err = a.Source.Read(ctx, p.ID, func(repo *source.Repo) error {
		var seen [2]source.Located
		for i, s := range []sighting{first, newest} {
			if seen[i], err = repo.Locate(ctx, s.crash, s.fingerprint, p.Grouping(s.crash.Frames)); err != nil {
				return err
			}
		}
		h, err = repo.History(ctx, source.Bug{First: seen[0], Newest: seen[1]})
		return err
	})
	return h, err
}

// twoStatements warns of a cluster that the source would split, were it open and not pinned.
func twoStatements(signatures []*store.Signature) []string {
	var located [][]statement.Statement
	for _, g := range signatures {
		if s := g.Fingerprint.Statements; len(s) == 1 {
			located = append(located, s)
		}
	}
	// A statement may be followed through several forms, so only one that is like no earlier one counts.
	for i, s := range located {
		if i > 0 && !slices.ContainsFunc(located[:i], func(earlier []statement.Statement) bool { return statement.RelateAll(earlier, s).One() }) {
			first := located[0][0]
			return []string{fmt.Sprintf("This may be two bugs: the source shows two statements, at %s:%d and at %s:%d. Split its signatures to part them.",
				first.File(), first.Line, s[0].File(), s[0].Line)}
		}
	}
	return nil
}

// StatusFor keeps an address that the administrator set, and errors that may repeat it, from others.
func StatusFor(scope Scope, status mirror.Status) mirror.Status {
	if status.URL == "" || scope.Access.Has(auth.Administer) {
		return status
	}
	if status.URL = ""; status.Detail != "" {
		status.Detail = "the repository that the administrator set could not be read"
	}
	return status
}

// ownLine finds the last line that a reason names, which is that of the crash being placed.
var ownLine = regexp.MustCompile(`^(.*(?:failure|the other) at )[^\s"]+\.go:\d+`)

// Quote puts a crash's code in a reason about it, in place of its line. Stored
// reasons name only the line, since not all their readers may see code.
func Quote(reason string, c *store.Crash) string {
	at := ownLine.FindStringSubmatchIndex(reason)
	if at == nil || c.Code == "" {
		return reason
	}
	return reason[:at[3]] + "`" + c.Code + "`" + reason[at[1]:]
}
