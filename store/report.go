package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/base32"
	"encoding/binary"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/dejapanic/dejapanic/internal/redact"
)

// Report is one submission.
type Report struct {
	ID        string
	ProjectID int64
	CreatedAt time.Time
	Version   string
	Commit    string
	Branch    string
	URL       string // where it came from: a CI job or an issue comment
	// Trusted is false for a stranger's paste.
	Trusted bool
	// Key makes a repeated submission count once. It is empty or a hash.
	Key string
	// IssueID is the issue that it was found in; with Mention, only in a comment.
	IssueID int64
	Mention bool
	// Redacted names the kinds of secret that were taken out of its text.
	Redacted []string
	Warnings []string
	Crashes  []*Crash
	// MoreCrashes counts those that a list of reports leaves out of Crashes.
	MoreCrashes int
	// TextFormat numbers the layout of its stored text.
	TextFormat int

	packed []byte
}

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// NewReportID returns an id that nobody can guess. It starts with the time, so
// that new rows go to the end of their indexes.
func NewReportID() string {
	var id [22]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixMilli())) //nolint:forbidigo // ids keep their order while a test stops the clock
	rand.Read(id[8:])
	return idEncoding.EncodeToString(id[2:])
}

// Neither constructor can fail with these options.
var (
	packer, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	unpacker, _ = zstd.NewReader(nil, zstd.WithDecoderLowmem(true))
)

// SetText compresses the texts of a report's crashes, to store with it. It is a step
// of its own so that it can be done outside the transaction.
func (r *Report) SetText(parts []redact.Clean) {
	var text []byte
	for _, part := range parts {
		text = append(text, part.String()...)
	}
	r.packed = packer.EncodeAll(text, nil)
}

// PlaceTexts notes in each crash where its part lies in the text that [Report.SetText] makes.
func PlaceTexts(crashes []*Crash, parts []redact.Clean) {
	end := 0
	for i, c := range crashes {
		c.TextStart = end
		end += len(parts[i].String())
		c.TextEnd = end
	}
}

// ReportText returns a report's stored text, or [ErrNotFound] once retention has dropped it.
func (s *Queries) ReportText(ctx context.Context, id string) ([]byte, error) {
	packed, err := queryOne(ctx, s, scanValue[[]byte], `SELECT text FROM reports WHERE id = $1 AND text IS NOT NULL`, id)
	if err != nil {
		return nil, err
	}
	return unpacker.DecodeAll(packed, nil)
}

const selectReport = `
	SELECT id, project_id, created_at, version, commit_id, branch, url, trusted, COALESCE(idempotency_key, ''),
		COALESCE(issue_id, 0), mention, redacted, warnings, text_format
	FROM reports`

func scanReport(rows *sql.Rows) (*Report, error) {
	var r Report
	return &r, rows.Scan(&r.ID, &r.ProjectID, millis{&r.CreatedAt}, &r.Version, &r.Commit, &r.Branch, &r.URL, &r.Trusted,
		&r.Key, &r.IssueID, &r.Mention, asJSON{&r.Redacted}, asJSON{&r.Warnings}, &r.TextFormat)
}

// Report finds a report with its crashes.
func (s *Queries) Report(ctx context.Context, id string) (*Report, error) {
	r, err := queryOne(ctx, s, scanReport, selectReport+` WHERE id = $1`, clip(id, maxName))
	if err != nil {
		return nil, err
	}
	return r, s.attachAnswered(ctx, []*Report{r})
}

// ReportsByKey finds a project's reports that were stored under any of the keys.
func (s *Queries) ReportsByKey(ctx context.Context, projectID int64, keys []string) ([]*Report, error) {
	reports, err := queryIn(ctx, s, scanReport, selectReport+` WHERE project_id = $1 AND idempotency_key IN (...)`, distinct(keys), projectID)
	if err != nil {
		return nil, err
	}
	return reports, s.attachAnswered(ctx, reports)
}

// Reports lists a project's reports, the latest to arrive first, each with only its
// first crash. It returns the cursor of the next page, or "".
func (s *Queries) Reports(ctx context.Context, projectID int64, page Page) (reports []*Report, next string, err error) {
	before := "~" // past every id
	if err := page.position(&before); err != nil {
		return nil, "", err
	}
	reports, err = queryAll(ctx, s, scanReport, selectReport+` WHERE project_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3`,
		projectID, clip(before, maxName), page.Size()+1)
	if err != nil {
		return nil, "", err
	}
	reports, next = cutPage(reports, page, func(r *Report) []any { return []any{r.ID} })
	err = s.attachFirstCrashes(ctx, reports)
	// One may have been deleted between the two queries.
	return slices.DeleteFunc(reports, func(r *Report) bool { return len(r.Crashes) == 0 }), next, err
}

// ReportsAfter lists a project's reports in the order of their arrival, without their answers.
func (s *Queries) ReportsAfter(ctx context.Context, projectID int64, afterID string, limit int) ([]*Report, error) {
	reports, err := queryAll(ctx, s, scanReport, selectReport+` WHERE project_id = $1 AND id > $2 ORDER BY id LIMIT $3`, projectID, afterID, limit)
	if err != nil {
		return nil, err
	}
	return reports, s.attachCrashes(ctx, reports)
}

// ReportsByID finds those of a project's reports that exist, without their answers.
func (s *Queries) ReportsByID(ctx context.Context, projectID int64, ids []string) ([]*Report, error) {
	reports, err := queryIn(ctx, s, scanReport, selectReport+` WHERE project_id + 0 = $1 AND id IN (...)`, ids, projectID)
	if err != nil {
		return nil, err
	}
	return reports, s.attachCrashes(ctx, reports)
}

// StrangersReports lists the ids of the latest reports since a time that came without a token, and not from an issue.
func (s *Queries) StrangersReports(ctx context.Context, projectID int64, since time.Time, limit int) ([]string, error) {
	return queryAll(ctx, s, scanValue[string], `
		SELECT id FROM reports WHERE project_id = $1 AND NOT trusted AND issue_id IS NULL AND created_at >= $2
		ORDER BY created_at DESC LIMIT $3`, projectID, toMillis(since), limit)
}

// CountReports counts a project's reports.
func (s *Queries) CountReports(ctx context.Context, projectID int64) (int64, error) {
	return queryOne(ctx, s, scanValue[int64], `SELECT count(*) FROM reports WHERE project_id = $1`, projectID)
}

func (s *Queries) attachAnswered(ctx context.Context, reports []*Report) error {
	if err := s.attachCrashes(ctx, reports); err != nil {
		return err
	}
	return s.AttachAnswers(ctx, reports)
}

func (s *Queries) attachCrashes(ctx context.Context, reports []*Report) error {
	return s.attachSelected(ctx, reports, ` WHERE report_id IN (...) ORDER BY report_id, position`)
}

func (s *Queries) attachSelected(ctx context.Context, reports []*Report, where string) error {
	owners, ids := reportsByID(reports)
	crashes, err := queryIn(ctx, s, scanCrash, selectCrash+where, ids)
	for _, c := range crashes {
		owners[c.ID.Report].Crashes = append(owners[c.ID.Report].Crashes, c)
	}
	return err
}

func (s *Queries) attachFirstCrashes(ctx context.Context, reports []*Report) error {
	if err := s.attachSelected(ctx, reports, ` WHERE report_id IN (...) AND position = 0`); err != nil {
		return err
	}
	owners, ids := reportsByID(reports)
	_, err := queryIn(ctx, s, func(rows *sql.Rows) (id string, err error) {
		var last int
		if err = rows.Scan(&id, &last); err == nil {
			owners[id].MoreCrashes = last
		}
		return id, err
	}, `SELECT report_id, max(position) FROM crashes WHERE report_id IN (...) GROUP BY report_id`, ids)
	return err
}

func reportsByID(reports []*Report) (owners map[string]*Report, ids []string) {
	owners = map[string]*Report{}
	for _, r := range reports {
		owners[r.ID], ids = r, append(ids, r.ID)
	}
	return owners, ids
}
