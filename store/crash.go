package store

import (
	"context"
	"database/sql"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/parse"
)

// Verdict is what a submitter is told about one crash.
type Verdict string

// The verdicts.
const (
	VerdictNew        Verdict = "new"        // no cluster matched, or only this side branch has seen it
	VerdictKnown      Verdict = "known"      // its cluster is open or ignored
	VerdictFixed      Verdict = "fixed"      // resolved, and this build lacks the fix
	VerdictRegression Verdict = "regression" // resolved, and this build has the fix
	VerdictRecurred   Verdict = "recurred"   // resolved, and there is no telling
	VerdictIncomplete Verdict = "incomplete" // cut before its site
)

// CrashID names a crash by its place in a report.
type CrashID struct {
	Report string `json:"report"`
	Index  int    `json:"index"`
}

func (id CrashID) String() string { return id.Report + "-" + strconv.Itoa(id.Index) }

// ParseCrashID reads what [CrashID.String] writes.
func ParseCrashID(text string) (CrashID, error) {
	report, position, _ := strings.Cut(clip(text, maxName), "-")
	index, err := strconv.Atoi(position)
	if err != nil {
		return CrashID{}, invalid("%q is not a crash's id: take it from a report's crashes", clip(text, maxName))
	}
	return CrashID{report, index}, nil
}

// Crash is one failure of a report, and where it was placed.
type Crash struct {
	ID CrashID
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
	// SideBranch is its report's branch, unless that is the default one.
	SideBranch string
	Goroutines int
	Truncated  bool
	CreatedAt  time.Time
	Verdict    Verdict
	Answer     Answer
}

// Answer is what the submitter was told, as things stood then.
type Answer struct {
	Cluster *Cluster  `json:"cluster,omitempty"`
	Reason  string    `json:"reason"`
	Similar []Similar `json:"similar,omitempty"`
}

// Similar is a cluster that a crash or another cluster nearly matched.
type Similar struct {
	Cluster *Cluster `json:"cluster"`
	Score   float64  `json:"score"`
	Reason  string   `json:"reason"`
}

const crashColumns = `report_id, position, cluster_id, pinned, signature, kind, message, site_func, site_file, site_line,
	test, version, side_branch, goroutines, truncated, created_at, verdict, answer`

const selectCrash = `SELECT ` + crashColumns + ` FROM crashes`

func scanCrash(rows *sql.Rows) (*Crash, error) {
	var (
		c         Crash
		clusterID sql.NullInt64
		site      parse.Frame
	)
	err := rows.Scan(&c.ID.Report, &c.ID.Index, &clusterID, &c.Pinned, &c.Signature, &c.Kind, &c.Message, &site.Func, &site.File,
		&site.Line, &c.Test, &c.Version, &c.SideBranch, &c.Goroutines, &c.Truncated, millis{&c.CreatedAt}, &c.Verdict, asJSON{&c.Answer})
	if c.ClusterID = clusterID.Int64; site.Func != "" {
		c.Site = &site
	}
	return &c, err
}

// row clips the crash itself, so that its first answer is the one read back later.
func (c *Crash) row() []any {
	c.Message, c.Test, c.Version = clip(c.Message, maxMessage), clip(c.Test, maxName), clip(c.Version, maxName)
	var site parse.Frame
	if c.Site != nil {
		site = parse.Frame{Func: clip(c.Site.Func, maxMessage), File: clip(c.Site.File, maxMessage), Line: c.Site.Line}
		c.Site = &site
	}
	return []any{c.ID.Report, c.ID.Index, orNull(c.ClusterID), c.Pinned, c.Signature, string(c.Kind), c.Message, site.Func, site.File,
		site.Line, c.Test, c.Version, c.SideBranch, c.Goroutines, c.Truncated, toMillis(c.CreatedAt), string(c.Verdict), asJSON{c.Answer}}
}

// ClusterReports lists a cluster's crashes, newest first, each as a report
// that holds it alone, and returns the cursor of the next page, or "".
func (s *database) ClusterReports(ctx context.Context, clusterID int64, page Page) (reports []*Report, next string, err error) {
	at, last := int64(math.MaxInt64), CrashID{}
	if err := page.position(&at, &last.Report, &last.Index); err != nil {
		return nil, "", err
	}
	crashes, err := queryAll(ctx, s, scanCrash, selectCrash+`
		WHERE cluster_id = $1 AND (created_at, report_id, position) < ($2, $3, $4)
		ORDER BY created_at DESC, report_id DESC, position DESC LIMIT $5`,
		clusterID, at, clip(last.Report, maxName), last.Index, page.Size()+1)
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
