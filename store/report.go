package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/base32"
	"encoding/binary"
	"time"

	"github.com/klauspost/compress/zstd"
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

	packed []byte
}

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// NewReportID returns an id that nobody can guess. It starts with the time, so
// that new rows go to the end of their indexes.
func NewReportID() string {
	var id [22]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixMilli()))
	rand.Read(id[8:])
	return idEncoding.EncodeToString(id[2:])
}

// Neither constructor can fail with these options.
var (
	packer, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	unpacker, _ = zstd.NewReader(nil, zstd.WithDecoderLowmem(true))
)

// SetText compresses the text to store with the report. It is a step of its
// own so that it can be done outside the transaction.
func (r *Report) SetText(text string) {
	r.packed = packer.EncodeAll([]byte(text), nil)
}

// ReportText returns a report's stored text, or [ErrNotFound] once retention has dropped it.
func (s *database) ReportText(ctx context.Context, id string) ([]byte, error) {
	packed, err := queryOne(ctx, s, scanValue[[]byte], `SELECT text FROM reports WHERE id = $1 AND text IS NOT NULL`, id)
	if err != nil {
		return nil, err
	}
	return unpacker.DecodeAll(packed, nil)
}

const selectReport = `
	SELECT id, project_id, created_at, version, commit_id, branch, url, trusted, COALESCE(idempotency_key, ''),
		COALESCE(issue_id, 0), mention, redacted, warnings
	FROM reports`

func scanReport(rows *sql.Rows) (*Report, error) {
	var r Report
	return &r, rows.Scan(&r.ID, &r.ProjectID, millis{&r.CreatedAt}, &r.Version, &r.Commit, &r.Branch, &r.URL, &r.Trusted,
		&r.Key, &r.IssueID, &r.Mention, asJSON{&r.Redacted}, asJSON{&r.Warnings})
}

// Report finds a report with its crashes.
func (s *database) Report(ctx context.Context, id string) (*Report, error) {
	r, err := queryOne(ctx, s, scanReport, selectReport+` WHERE id = $1`, clip(id, maxName))
	if err != nil {
		return nil, err
	}
	return r, s.attachCrashes(ctx, []*Report{r})
}

// ReportsByKey finds a project's reports that were stored under any of the keys.
func (s *database) ReportsByKey(ctx context.Context, projectID int64, keys []string) ([]*Report, error) {
	reports, err := queryIn(ctx, s, scanReport, selectReport+` WHERE project_id = $1 AND idempotency_key IN (...)`, distinct(keys), projectID)
	if err != nil {
		return nil, err
	}
	return reports, s.attachCrashes(ctx, reports)
}

// Reports lists a project's reports, the latest to arrive first, and returns
// the cursor of the next page, or "".
func (s *database) Reports(ctx context.Context, projectID int64, page Page) (reports []*Report, next string, err error) {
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
	return reports, next, s.attachCrashes(ctx, reports)
}

func (s *database) attachCrashes(ctx context.Context, reports []*Report) error {
	owners := map[string]*Report{}
	var ids []string
	for _, r := range reports {
		owners[r.ID] = r
		ids = append(ids, r.ID)
	}
	crashes, err := queryIn(ctx, s, scanCrash, selectCrash+` WHERE report_id IN (...) ORDER BY report_id, position`, ids)
	for _, c := range crashes {
		owners[c.ID.Report].Crashes = append(owners[c.ID.Report].Crashes, c)
	}
	return err
}
