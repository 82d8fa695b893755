package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

// Submission is a reading and what is known of where it came from. Only Reading is required.
type Submission struct {
	Reading *Reading
	// Version overrides the one that the text gives.
	Version, Commit, Branch string
	// URL is the CI job or the issue comment.
	URL string
	// Key makes a repeat of this submission count once.
	Key string
	// Trusted is false for a stranger, whose report changes no status or setting.
	Trusted bool
	// At is when it was written; now if zero.
	At time.Time
	// Issue is where it was found. With Mention, that was in a comment, which
	// does not link the issue to the cluster.
	Issue   *store.Issue
	Mention bool
	// Quiet keeps it out of alerts and feeds, as for an import of old issues.
	Quiet bool
}

const (
	maxLabelBytes = 250
	maxURLBytes   = 2000
)

// Validate checks the labels, so that a caller can refuse them before it reads a log.
func (s *Submission) Validate() error {
	for _, field := range []struct {
		name, value string
		limit       int
	}{{"version", s.Version, maxLabelBytes}, {"commit", s.Commit, maxLabelBytes}, {"branch", s.Branch, maxLabelBytes}, {"url", s.URL, maxURLBytes}} {
		if len(field.value) > field.limit || !utf8.ValidString(field.value) || strings.ContainsFunc(strings.TrimSpace(field.value), unicode.IsControl) {
			return store.InvalidError(fmt.Sprintf("the %s must be one line of at most %d bytes of text", field.name, field.limit))
		}
	}
	if u, err := url.Parse(s.URL); s.URL != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https") {
		return store.InvalidError("the url must start with http:// or https://")
	}
	return nil
}

// A draft is a submission with all the work done that needs no lock.
type draft struct {
	report  store.Report // without its crashes
	crashes []*draftCrash
	issue   *store.Issue
	quiet   bool
}

type draftCrash struct {
	crash        store.Crash // not yet placed
	fingerprint  *cluster.Fingerprint
	frames       []parse.Frame
	modules      []string // its own, as guessed
	faultAddress string
	incomplete   bool
	// hasFix holds what commit ancestry has told, by fixing commit.
	hasFix map[string]bool
}

func (in *Ingester) prepare(ctx context.Context, p *store.Project, s Submission) (*draft, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if s.At.IsZero() {
		s.At = time.Now()
	}
	d := &draft{issue: s.Issue, quiet: s.Quiet, report: store.Report{
		ProjectID: p.ID,
		CreatedAt: s.At.UTC().Truncate(time.Millisecond),
		Version:   redact.String(version.Canonical(s.Version)),
		Commit:    redact.String(strings.TrimSpace(s.Commit)),
		Branch:    redact.String(strings.TrimPrefix(strings.TrimSpace(s.Branch), "refs/heads/")),
		URL:       redact.String(s.URL),
		Trusted:   s.Trusted,
		Mention:   s.Mention,
		Redacted:  s.Reading.Redacted,
		Warnings:  s.Reading.Warnings,
	}}
	if s.Key != "" {
		// Strangers have keys of their own, so that none can shut out a CI job's report.
		sum := sha256.Sum256(fmt.Appendf(nil, "%t %s", s.Trusted, s.Key))
		d.report.Key = hex.EncodeToString(sum[:16])
	}
	for i := range s.Reading.Crashes {
		dc := newDraftCrash(p, &s.Reading.Crashes[i])
		dc.crash.Version = cmp.Or(d.report.Version, dc.crash.Version)
		dc.crash.CreatedAt, dc.crash.SideBranch = d.report.CreatedAt, sideBranch(p, d.report.Branch)
		d.crashes = append(d.crashes, dc)
	}
	d.report.Version = cmp.Or(d.report.Version, d.crashes[0].crash.Version)
	return d, in.askAncestry(ctx, p, d)
}

func newDraftCrash(p *store.Project, c *parse.Crash) *draftCrash {
	fingerprint, opts := cluster.NewFingerprint(c), p.Grouping(c.Frames)
	dc := &draftCrash{
		fingerprint:  fingerprint,
		frames:       c.Frames,
		modules:      fingerprint.Modules,
		faultAddress: c.FaultAddress,
		incomplete:   fingerprint.Incomplete,
		crash: store.Crash{
			Signature:  fingerprint.Signature(),
			Kind:       c.Kind,
			Message:    c.Message,
			Site:       fingerprint.Site(opts),
			Test:       c.Test,
			Version:    c.Version,
			Goroutines: c.GoroutineCount(),
			Truncated:  c.Truncated,
		},
	}
	if len(opts.Modules) > 0 {
		dc.modules = opts.Modules[:1]
	}
	// A library's version is in its paths, whatever program it crashed in.
	if site := dc.crash.Site; site != nil && len(opts.Modules) > 0 && site.Own(opts.Modules) {
		_, own := site.Module()
		dc.crash.Version = cmp.Or(own, c.Version)
	}
	dc.crash.Version = version.Canonical(dc.crash.Version)
	return dc
}

func sideBranch(p *store.Project, branch string) string {
	usual := []string{"main", "master", "trunk"}
	if branch == p.DefaultBranch || p.DefaultBranch == "" && slices.Contains(usual, branch) {
		return ""
	}
	return branch
}
