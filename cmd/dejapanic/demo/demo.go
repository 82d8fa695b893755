// Package demo fills a database with the sample program's crashes, and an
// invented history of triage.
package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/maintain/mirror"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

const (
	day         = 24 * time.Hour
	releaseDays = 14
	actor       = "demo"
)

// A fix is a release that was thought to fix a bug. If it did, later ones lack the bug.
type fix struct {
	bug, version string
	held         bool
}

var fixes = []fix{{"nil-author", "v2.0.0", true}, {"page-index", "v1.2.0", false}}

// An issue is one that was filed for a bug, in a release's time.
type issue struct {
	bug, version, title string
	number              int
	closed              bool
}

var issues = []issue{
	{"nil-author", "v1.0.0", "Crash on a book without an author", 12, true},
	{"map-race", "v1.0.0", "Random crash under load", 17, true},
	{"page-index", "v1.1.0", "Panic on the last page", 23, true},
	{"lock-order", "v1.1.0", "The server stops answering", 31, false},
	{"lock-order", "v1.2.0", "Hangs after an hour or so", 40, false},
	{"lock-order", "v2.0.0", "Frozen since the upgrade", 52, false},
}

// AddSource writes the sample program's repository to dir, and lets anyone see it in the demo's project.
func AddSource(ctx context.Context, s *store.DB, mirrors *mirror.Service, dir string) error {
	p, err := s.EnsureProject(ctx, sample.Project)
	if err != nil {
		return err
	}
	if err := sample.WriteRepository(ctx, dir, sample.Revisions()); err != nil {
		return err
	}
	return mirrors.Set(ctx, p.ID, mirror.Change{Enabled: true, URL: &dir, Public: new(true)})
}

// Fill writes the demo through ingest, like any other reports.
func Fill(ctx context.Context, s *store.DB, in *ingest.Ingester) error {
	p, err := s.EnsureProject(ctx, sample.Project)
	if err != nil {
		return err
	}
	if p, err = s.EditProject(ctx, p.ID, func(p *store.Project) { p.Public = true }); err != nil {
		return err
	}
	dumps := sample.All()
	var versions []string
	for _, d := range dumps {
		versions = append(versions, d.Version)
	}
	versions = slices.Compact(versions)
	random := rand.New(rand.NewPCG(1, 2))
	clusters := map[string]int64{}
	for i, version := range versions {
		released := time.Now().Add(-time.Duration(len(versions)-i) * releaseDays * day)
		for _, f := range fixes {
			if f.version == version {
				edit := triage.Edit{Actor: actor, Status: new(triage.StatusResolved), FixedIn: &[]string{version}, At: released}
				if _, err := maintain.New(s, nil).Edit(ctx, clusters[f.bug], edit); err != nil {
					return err
				}
			}
		}
		for _, d := range dumps {
			if d.Version != version || slices.Contains(fixes, fix{d.Bug, version, true}) {
				continue
			}
			submissions, err := occurrences(d, released, random)
			if err != nil {
				return err
			}
			reports, err := in.SubmitAll(ctx, p, submissions)
			if err != nil {
				return err
			}
			clusters[d.Bug] = reports[0].Crashes[0].ClusterID
		}
	}
	return nil
}

func occurrences(d sample.Dump, released time.Time, random *rand.Rand) ([]ingest.Submission, error) {
	reading, err := ingest.Read(strings.NewReader(d.Text))
	if err != nil {
		return nil, fmt.Errorf("%s in %s: %w", d.Bug, d.Version, err)
	}
	submissions := make([]ingest.Submission, 1+random.IntN(1+random.IntN(30)))
	for i := range submissions {
		at := released.Add(time.Duration(random.Int64N(int64(releaseDays * day))))
		submissions[i] = ingest.Submission{Reading: reading, Version: d.Version, Trusted: true, At: at, Labels: labelsOf(&reading.Crashes()[0], i)}
	}
	slices.SortFunc(submissions, func(a, b ingest.Submission) int { return a.At.Compare(b.At) })
	for _, i := range issues {
		if i.bug != d.Bug || i.version != d.Version {
			continue
		}
		filed := &triage.Issue{
			URL:  fmt.Sprintf("https://github.com/%s/issues/%d", sample.Project, i.number),
			Repo: sample.Project, Number: i.number, Title: i.title, State: "open", CreatedAt: submissions[0].At,
		}
		if i.closed {
			filed.State, filed.StateReason, filed.ClosedAt = "closed", "completed", released.Add(releaseDays*day)
		}
		submissions[0].Issue = filed
	}
	return submissions, nil
}

// labelsOf puts a test's crash in CI, and most others in production.
func labelsOf(crash *parse.Crash, nth int) label.Set {
	switch {
	case crash.Test != "":
		return label.Line(label.Environment, "ci")
	case nth%5 == 4:
		return label.Line(label.Environment, "staging")
	}
	return label.Line(label.Environment, "production") + label.Line(label.Region, []string{"eu-west", "us-east", "eu-west"}[nth%3])
}
