package store

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/parse"
)

// ParseCrashID reads what [CrashID.String] writes.
func ParseCrashID(text string) (triage.CrashID, error) {
	report, position, _ := strings.Cut(clip(text, maxName), "-")
	index, err := strconv.Atoi(position)
	if err != nil {
		return triage.CrashID{}, problem.Invalid("%q is not a crash's id: take it from a report's crashes", clip(text, maxName))
	}
	return triage.CrashID{Report: report, Index: index}, nil
}

// Crash is one failure of a report, and where it was placed.
type Crash struct {
	ID triage.CrashID
	// ClusterID is its cluster today; 0 for an incomplete crash.
	ClusterID int64
	// Pinned says that it stays in its cluster wherever its signature goes.
	Pinned    bool
	Signature string
	Kind      parse.Kind
	Message   string
	Site      *parse.Frame
	Test      string
	Version   string
	// Commit is copied from its report.
	Commit string
	// Component is the service that it came from, if that is known.
	Component string
	// SideBranch is its report's branch, unless that is the default one.
	SideBranch string
	Goroutines int
	Truncated  bool
	CreatedAt  time.Time
	// Trusted is copied from its report.
	Trusted bool
	Verdict triage.Verdict
	Answer  Answer
	// TextStart and TextEnd say where it lies in its report's text. Both are 0 in a report of the first release.
	TextStart, TextEnd int
	// Code is the line at which it failed, if the source told. It is only for those who may read the repository.
	Code string
	Hang Hang
	// Matches names the releases that its lines fit, if it states no build.
	Matches string
	// TestPackage, FuzzInput and PassedOnRetry are as in [parse.Crash].
	TestPackage, FuzzInput string
	PassedOnRetry          bool
	// LogFile is the uploaded file that it was found in. Like a label, it may name a machine.
	LogFile string
	// Labels says where it ran, in a line KEY=VALUE for each label.
	Labels label.Set

	// tallied is Labels as its cluster counts them.
	tallied      label.Set
	storedAnswer string
}

const crashColumns = `report_id, position, cluster_id, pinned, signature, kind, message, site_func, site_file, site_line,
	test, version, side_branch, goroutines, truncated, created_at, verdict, answer, text_start, text_end, code, matches,
	test_package, fuzz_input, passed_on_retry, labels, tallied, component, hang, log_file`

const selectCrash = `SELECT ` + crashColumns + `,
	(SELECT trusted FROM reports WHERE id = report_id), (SELECT commit_id FROM reports WHERE id = report_id) FROM crashes`

// scanCrash leaves Answer empty, since most readers have no use for it: see AttachAnswers.
func scanCrash(rows *sql.Rows) (*Crash, error) {
	var (
		c         Crash
		clusterID sql.NullInt64
		site      parse.Frame
	)
	err := rows.Scan(&c.ID.Report, &c.ID.Index, &clusterID, &c.Pinned, &c.Signature, &c.Kind, &c.Message, &site.Func, &site.File,
		&site.Line, &c.Test, &c.Version, &c.SideBranch, &c.Goroutines, &c.Truncated, millis{&c.CreatedAt}, &c.Verdict,
		&c.storedAnswer, &c.TextStart, &c.TextEnd, &c.Code, &c.Matches, &c.TestPackage, &c.FuzzInput, &c.PassedOnRetry,
		&c.Labels, &c.tallied, &c.Component, &c.Hang, &c.LogFile, &c.Trusted, &c.Commit)
	if c.ClusterID = clusterID.Int64; site.Func != "" {
		c.Site = &site
	}
	return &c, err
}

// Clip cuts a crash's texts to what their columns keep, so that its first answer is the one read back later.
func (c *Crash) Clip() {
	c.Message, c.Test, c.Version = clip(c.Message, maxMessage), clip(c.Test, maxName), clip(c.Version, maxName)
	c.Code, c.Matches = clip(c.Code, maxName), clip(c.Matches, maxName)
	c.TestPackage, c.FuzzInput = clip(c.TestPackage, maxName), clip(c.FuzzInput, maxName)
	c.Site, c.Answer.Reason = clipSite(c.Site), clip(c.Answer.Reason, maxReason)
	for i := range c.Answer.Similar {
		c.Answer.Similar[i].Reason = clip(c.Answer.Similar[i].Reason, maxReason)
	}
}

func clipSite(site *parse.Frame) *parse.Frame {
	if site == nil {
		return nil
	}
	return &parse.Frame{Func: clip(site.Func, maxMessage), File: clip(site.File, maxMessage), Line: site.Line}
}

func (c *Crash) row() []any {
	site := cmp.Or(c.Site, &parse.Frame{})
	return []any{c.ID.Report, c.ID.Index, orNull(c.ClusterID), c.Pinned, c.Signature, string(c.Kind), c.Message, site.Func, site.File,
		site.Line, c.Test, c.Version, c.SideBranch, c.Goroutines, c.Truncated, toMillis(c.CreatedAt), string(c.Verdict),
		c.storedAnswer, c.TextStart, c.TextEnd, c.Code, c.Matches, c.TestPackage, c.FuzzInput, c.PassedOnRetry, string(c.Labels), string(c.tallied), c.Component, c.Hang.text(), c.LogFile}
}

// ReplaceCrash saves a new reading of a stored crash, and brings the counts in line. Its verdict and its place in the text stay.
func (tx *Tx) ReplaceCrash(ctx context.Context, old, fresh *Crash) error {
	site := cmp.Or(fresh.Site, &parse.Frame{})
	err := tx.exec(ctx, `
		UPDATE crashes SET cluster_id = $3, pinned = $4, signature = $5, kind = $6, message = $7,
			site_func = $8, site_file = $9, site_line = $10, test = $11, test_package = $12, version = $13, side_branch = $14, component = $15
		WHERE report_id = $1 AND position = $2`,
		fresh.ID.Report, fresh.ID.Index, orNull(fresh.ClusterID), fresh.Pinned, fresh.Signature, string(fresh.Kind), fresh.Message,
		site.Func, site.File, site.Line, fresh.Test, fresh.TestPackage, fresh.Version, fresh.SideBranch, fresh.Component)
	if err == nil && fresh.Labels != old.Labels {
		err = tx.replaceLabels(ctx, fresh)
	}
	if err != nil {
		return err
	}
	return tx.follow(ctx, []string{old.ID.Report}, []occurrence{old.occurrence().removed(), fresh.occurrence()})
}

// Crash finds one of a project's crashes, without its answer.
func (s *Queries) Crash(ctx context.Context, projectID int64, id triage.CrashID) (*Crash, error) {
	return queryOne(ctx, s, scanCrash, selectCrash+`
		WHERE report_id = $1 AND position = $2 AND (SELECT project_id FROM reports WHERE id = report_id) = $3`, clip(id.Report, maxName), id.Index, projectID)
}

// PinnedCrashes lists the crashes that are in a cluster by a maintainer's choice, not by their signature.
func (s *Queries) PinnedCrashes(ctx context.Context, clusterID int64) ([]*Crash, error) {
	return queryAll(ctx, s, scanCrash, selectCrash+` WHERE pinned AND cluster_id = $1 ORDER BY report_id, position`, clusterID)
}

// Samples lists the crashes that can speak for a cluster, the oldest first: its signatures' samples, and those pinned to it.
func (s *Queries) Samples(ctx context.Context, clusterID int64, limit int) ([]*Crash, error) {
	samples, err := queryAll(ctx, s, scanCrash, selectCrash+` WHERE (report_id, position) IN (
			SELECT sample_report, sample_index FROM signatures WHERE cluster_id = $1 AND NOT retired ORDER BY sample_rank DESC, id LIMIT $2)
		ORDER BY report_id, position`, clusterID, limit)
	if err != nil {
		return nil, err
	}
	pinned, err := s.PinnedCrashes(ctx, clusterID)
	return append(samples, pinned...), err
}

// CrashesBefore lists a cluster's crashes, newest first, after one or, for nil, from the newest. With labels, it lists only the trusted ones that have them.
func (s *Queries) CrashesBefore(ctx context.Context, c *triage.Cluster, labels label.Set, last *Crash, limit int) ([]*Crash, error) {
	at, id := int64(math.MaxInt64), triage.CrashID{}
	if last != nil {
		at, id = toMillis(last.CreatedAt), last.ID
	}
	p := params{c.ID, at, clip(id.Report, maxName), id.Index, limit}
	labelled, err := s.crashesWith(ctx, &p, c, labels)
	if err != nil {
		return nil, err
	}
	return queryAll(ctx, s, scanCrash, selectCrash+`
		WHERE cluster_id = $1 AND (created_at, report_id, position) < ($2, $3, $4)`+labelled+`
		ORDER BY created_at DESC, report_id DESC, position DESC LIMIT $5`, p...)
}

// ClusterReports lists what CrashesBefore does, each crash as a report
// that holds it alone, without its answer, and returns the cursor of the next page, or "".
func (s *Queries) ClusterReports(ctx context.Context, c *triage.Cluster, labels label.Set, page Page) (reports []*Report, next string, err error) {
	at, last := int64(math.MaxInt64/2), triage.CrashID{}
	if err := page.position(&at, &last.Report, &last.Index); err != nil {
		return nil, "", err
	}
	crashes, err := s.CrashesBefore(ctx, c, labels, &Crash{CreatedAt: time.UnixMilli(at), ID: last}, page.Size()+1)
	if err != nil {
		return nil, "", err
	}
	crashes, next = cutPage(crashes, page, func(c *Crash) []any { return []any{toMillis(c.CreatedAt), c.ID.Report, c.ID.Index} })
	var ids []string
	for _, c := range crashes {
		ids = append(ids, c.ID.Report)
	}
	found, err := queryIn(ctx, s, scanReport, selectReport+` WHERE id IN (...)`, distinct(ids))
	owners := map[string]Report{}
	for _, r := range found {
		owners[r.ID] = *r
	}
	for _, c := range crashes {
		if r, ok := owners[c.ID.Report]; ok {
			r.Crashes = []*Crash{c}
			reports = append(reports, &r)
		}
	}
	return reports, next, err
}

// Summary tells a submitter what their crash is, and what to do.
func (c *Crash) Summary(project string) string {
	outcome := triage.Outcome{ID: c.ID, Verdict: c.Verdict, Cluster: c.Answer.Cluster, Version: c.Version, Matches: c.Matches, SideBranch: c.SideBranch}
	return outcome.Sentence(project)
}

// SaveCode stores the line at which a crash failed.
func (tx *Tx) SaveCode(ctx context.Context, id triage.CrashID, code string) error {
	return tx.exec(ctx, `UPDATE crashes SET code = $3 WHERE report_id = $1 AND position = $2`, id.Report, id.Index, clip(code, maxName))
}

// ForTriage returns what triage knows of a crash.
func (c *Crash) ForTriage() triage.Crash {
	return triage.Crash{
		Component: c.Component, Version: c.Version, Commit: c.Commit, SideBranch: c.SideBranch, Trusted: c.Trusted, At: c.CreatedAt, Verdict: c.Verdict,
	}
}
