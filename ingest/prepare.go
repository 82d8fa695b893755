package ingest

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/parse/logrecord"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
)

// A pendingReport is a submission with all the work done that needs no lock.
type pendingReport struct {
	report  store.Report // without its crashes
	crashes []*pendingCrash
	// dropped holds the crashes that rules have taken out.
	dropped []*pendingCrash
	issue   *triage.Issue
	// firstKey is the key that the first release would have stored it under.
	firstKey string
	// searchRows is how many rows of the search index each of its signatures and tests may take.
	searchRows int
	// charged says that it counts against the strangers' budget, and sender whose share.
	charged bool
	sender  string
	// live says that it may be counted and not kept.
	live    bool
	arrived time.Time
	// written says that its text is ready to store.
	written bool
}

// A pendingCrash is a crash that is yet to be placed.
type pendingCrash struct {
	row         store.Crash
	crash       *parse.Crash
	fingerprint *cluster.Fingerprint
	frames      []parse.Frame
	modules     []string // its own, as guessed
	sighting    triage.Sighting
	text        string
	rule        *rule.Rule // the one that has caught it, if any
}

const warnLongVersion = "A version in the text is longer than 250 bytes. It was left out."

func (in *Ingester) prepare(ctx context.Context, p *store.Project, s Submission) (*pendingReport, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	reading, err := s.Reading.sound()
	if err != nil {
		return nil, err
	}
	r := &pendingReport{sender: s.Sender, live: s.Live && s.Trusted && s.Issue == nil, arrived: in.db.Now(), report: store.Report{
		ProjectID:  p.ID,
		Version:    redact.String(version.Canonical(s.Version)),
		Commit:     redact.String(strings.TrimSpace(s.Commit)),
		Branch:     redact.String(strings.TrimPrefix(strings.TrimSpace(s.Branch), "refs/heads/")),
		URL:        redact.String(s.URL),
		Trusted:    s.Trusted,
		Mention:    s.Mention,
		Redacted:   reading.Redacted,
		Warnings:   reading.Warnings,
		TextFormat: kept.Format,
	}}
	if s.Issue != nil {
		r.issue = new(*s.Issue)
		r.issue.Title = redact.String(r.issue.Title)
	}
	for i := range reading.Crashes {
		c := &reading.Crashes[i]
		if len(c.Version) > maxLabelBytes {
			r.warn(warnLongVersion)
		}
		crash := in.prepareCrash(p, c, &r.report, r.report.Version)
		crash.text, crash.sighting.Quiet = reading.Parts[i], s.Quiet
		record := logrecord.Read(crash.text)
		at := s.date(record.At, r.arrived)
		crash.sighting.Late = s.Issue == nil && r.arrived.Sub(at) > clockSlack
		r.add(crash, r.labelsOf(s.Labels, record), at)
	}
	r.setKeys(s.Key, reading.Text)
	in.bound(r, reading.size)
	in.askSource(ctx, p, r)
	r.report.Version = cmp.Or(r.report.Version, r.crashes[0].row.Version)
	if err := in.applyRules(ctx, p, r); err != nil {
		return nil, err
	}
	return r, in.askAncestry(ctx, p, r)
}

// add gives a report one more crash. The report is as old as its latest, which is what retention goes by.
func (r *pendingReport) add(c *pendingCrash, labels label.Set, at time.Time) {
	c.row.Labels, c.row.CreatedAt, c.sighting.At = labels, at, at
	if r.crashes = append(r.crashes, c); at.After(r.report.CreatedAt) {
		r.report.CreatedAt = at
	}
}

func (r *pendingReport) warn(warning string) {
	if !slices.Contains(r.report.Warnings, warning) {
		r.report.Warnings = append(slices.Clip(r.report.Warnings), warning)
	}
}

// writeText joins the texts of a report's crashes, and notes in their rows where each lies.
func writeText(report *store.Report, rows []*store.Crash, crashes []*pendingCrash) {
	texts, end := make([]string, len(crashes)), 0
	for i, c := range crashes {
		texts[i], rows[i].TextStart = c.text, end
		end += len(c.text)
		rows[i].TextEnd = end
	}
	report.SetText(strings.Join(texts, ""))
}

// prepareCrash is where every crash gets its fingerprint and signature: on ingest,
// import and regrouping alike. stated is the version that its report gives, if any.
func (in *Ingester) prepareCrash(p *store.Project, c *parse.Crash, report *store.Report, stated string) *pendingCrash {
	fingerprint, opts := cluster.NewFingerprint(c), p.Grouping(c.Frames)
	site := fingerprint.Site(opts)
	fingerprint.Version, fingerprint.Commit = cmp.Or(stated, versionInText(c, opts)), report.Commit
	crash := &pendingCrash{
		crash:       c,
		fingerprint: fingerprint,
		frames:      c.Frames,
		modules:     fingerprint.Modules,
		row: store.Crash{
			Signature:  fingerprint.Signature(),
			Kind:       c.Kind,
			Message:    c.Message,
			Site:       site,
			Test:       c.Test,
			Version:    fingerprint.Version,
			SideBranch: p.SideBranch(report.Branch),
			Goroutines: c.GoroutineCount(),
			Truncated:  c.Truncated,
			CreatedAt:  report.CreatedAt,
			Trusted:    report.Trusted,

			TestPackage: c.TestPackage(), FuzzInput: c.FuzzInput, PassedOnRetry: c.PassedOnRetry,
		},
	}
	in.db.Clip(&crash.row)
	crash.sighting = triage.Sighting{
		Version: crash.row.Version, Commit: report.Commit, SideBranch: crash.row.SideBranch, FaultAddress: c.FaultAddress,
		Trusted: report.Trusted, Incomplete: fingerprint.Incomplete, At: report.CreatedAt,
	}
	if len(opts.Modules) > 0 {
		crash.modules = opts.Modules[:1]
	}
	return crash
}

// versionInText holds the text's version to the limit of a stated one.
func versionInText(c *parse.Crash, opts cluster.Options) string {
	found := c.VersionOf(opts.Modules)
	if !isLine(found, maxLabelBytes) {
		return ""
	}
	return version.Canonical(found)
}
