package ingest

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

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
	// charged says that it counts against the strangers' budget, and sender names whose share of that it uses.
	charged bool
	sender  string
	// live says that it may be counted and not kept.
	live    bool
	arrived time.Time
	// repeats is how many more times it counts. isRepeat marks one of those, which has no text of its own to keep.
	repeats  int
	isRepeat bool
	// history holds what the repository has said of its build.
	history map[question]triage.FixState
	// written says that its text is ready to store.
	written bool
}

// A pendingCrash is a crash that is yet to be placed.
type pendingCrash struct {
	*Signed
	crash *parse.Crash
	facts triage.Crash
	text  redact.Clean
	rule  *rule.Rule // the one that has caught it, if any
}

const warnLongVersion = "A version in the text is longer than 250 bytes. It was left out."

func (in *Ingester) prepare(ctx context.Context, p *store.Project, s Submission) (*pendingReport, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if s.Reading == nil || len(s.Reading.crashes) == 0 {
		return nil, &NoCrashError{}
	}
	r := newPendingReport(p, s.redact(), in.db.Now())
	in.bound(r, s.Reading.size)
	in.askSource(ctx, p, r)
	r.report.Version = cmp.Or(r.report.Version, r.crashes[0].Row.Version)
	if err := in.applyRules(ctx, p, r); err != nil {
		return nil, err
	}
	return r, in.askHistory(ctx, p, r)
}

func newPendingReport(p *store.Project, s redactedSubmission, now time.Time) *pendingReport {
	reading := s.Reading
	r := &pendingReport{sender: s.Sender, issue: s.Issue, live: s.Live && s.Trusted && s.Issue == nil, arrived: now, report: store.Report{
		ProjectID:  p.ID,
		Version:    version.Canonical(s.Version),
		Commit:     strings.TrimSpace(s.Commit),
		Branch:     strings.TrimPrefix(strings.TrimSpace(s.Branch), "refs/heads/"),
		URL:        s.URL,
		Trusted:    s.Trusted,
		Mention:    s.Mention,
		Redacted:   reading.redacted,
		Warnings:   reading.warnings,
		TextFormat: kept.Format,
	}}
	if r.live {
		r.repeats = s.Repeats
	}
	for i := range reading.crashes {
		c := &pendingCrash{crash: &reading.crashes[i], text: reading.parts[i]}
		if len(c.crash.Version) > maxLabelBytes {
			r.warn(warnLongVersion)
		}
		c.Signed = Sign(p, c.crash, &r.report, r.report.Version)
		record := logrecord.Read(c.text.String())
		at := s.date(record.At, now)
		c.Row.Labels, c.Row.CreatedAt = r.labelsOf(s.Labels, record), at
		c.Row.Component = cmp.Or(s.Component, c.Row.Labels.Get(label.Service))
		c.facts = c.Row.ForTriage()
		c.facts.FaultAddress, c.facts.Incomplete, c.facts.Quiet = c.crash.FaultAddress, c.Fingerprint.Incomplete, s.Quiet
		c.facts.Late = s.Issue == nil && now.Sub(at) > clockSlack
		c.setFits(s.Fits)
		r.crashes = append(r.crashes, c)
		// A report is as old as its latest crash, which is what retention goes by.
		if at.After(r.report.CreatedAt) {
			r.report.CreatedAt = at
		}
	}
	r.setKeys(s.Key, reading)
	return r
}

func (r *pendingReport) warn(warning string) {
	if !slices.Contains(r.report.Warnings, warning) {
		r.report.Warnings = append(slices.Clip(r.report.Warnings), warning)
	}
}

// writeText gives a report the texts of its crashes, and notes in their rows where each lies.
func writeText(report *store.Report, rows []*store.Crash, crashes []*pendingCrash) {
	parts := make([]redact.Clean, len(crashes))
	for i, c := range crashes {
		parts[i] = c.text
	}
	report.SetText(parts)
	store.PlaceTexts(rows, parts)
}

// setFits takes the releases that a crash's lines fit, as a client that has the source says.
func (c *pendingCrash) setFits(releases []string) {
	if c.facts.Build().Name == "" {
		c.facts.Fits, c.Row.Matches = releases, version.Span(releases)
	}
}
