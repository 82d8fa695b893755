package syncer

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github/issuetext"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/store"
)

const (
	maxReleasePages = 10
	// maxReleasesTried bounds the comparisons for a commit that is in no release. Each is made once.
	maxReleasesTried = 100
)

// A release may be a plain tag, which has no date.
type release struct {
	Tag               string    `json:"tag_name"`
	At                time.Time `json:"published_at"`
	Draft, Prerelease bool
}

func (r release) version() string { return issuetext.VersionIn(r.Tag) }

// findVersion sets Version, if it can: from a milestone, or else from the first release that has the commit.
func (e *examiner) findVersion(ctx context.Context, x *triage.Close) error {
	listing, err := e.run.tracker.Listing(ctx, x.Number)
	if err == nil && listing.Milestone != "" {
		x.Version = listing.Milestone
	} else if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if x.Version != "" || x.Commit == "" {
		return nil
	}
	if first := e.run.syncer.FirstRelease; first != nil {
		x.Version = issuetext.VersionIn(first(ctx, e.run.project, x.Commit))
		if x.Version != "" {
			return nil
		}
	}
	if !e.loaded {
		e.releases, e.loadErr = e.loadReleases(ctx)
		e.loaded = true
	}
	if e.loadErr != nil {
		return e.loadErr
	}
	first, err := firstWithFix(e.releases, x.At.Add(-closeDelay), func(r release) (bool, error) {
		p := e.run.project
		return e.run.syncer.hasFix(ctx, e.run.github, comparison{p.ID, p.Name, strings.ToLower(x.Commit), r.Tag}, e.run.sync.StartedAt)
	})
	x.Version = first.version()
	if rest.Absent(err) {
		return nil
	}
	return err
}

// firstWithFix returns the zero release if none has the fix. An issue may be closed
// long after its fix, so the releases from before the close come first.
func firstWithFix(releases []release, closed time.Time, hasFix func(release) (bool, error)) (first release, err error) {
	split, _ := slices.BinarySearchFunc(releases, closed, func(r release, at time.Time) int { return r.At.Compare(at) })
	earlier, later := slices.Clone(releases[:split]), releases[split:]
	slices.SortFunc(earlier, func(a, b release) int { return version.Compare(a.version(), b.version()) })
	// Bisect, starting at the highest: as a rule it lacks the fix, and so do all below it.
	for low, high, at := 0, len(earlier), len(earlier)-1; low < high; at = (low + high) / 2 {
		switch has, err := hasFix(earlier[at]); {
		case err != nil:
			return release{}, err
		case has:
			first, high = earlier[at], at
		default:
			low = at + 1
		}
	}
	if first.Tag != "" {
		return first, nil
	}
	for _, r := range later[:min(len(later), maxReleasesTried)] {
		if has, err := hasFix(r); err != nil {
			return release{}, err
		} else if has {
			return r, nil
		}
	}
	return release{}, nil
}

// loadReleases takes the tags of a repository that publishes no release of its program.
func (e *examiner) loadReleases(ctx context.Context) ([]release, error) {
	repo := e.run.project.Name
	all, err := rest.GetAll[release](ctx, e.run.github, "repos/"+repo+"/releases", maxReleasePages)
	if err != nil && !rest.Absent(err) {
		return nil, err
	}
	slices.Reverse(all)
	if !slices.ContainsFunc(all, func(r release) bool { return likeness(r, repo) >= likeProgram }) {
		tags, err := rest.GetAll[struct{ Name string }](ctx, e.run.github, "repos/"+repo+"/tags", maxReleasePages)
		if err != nil && !rest.Absent(err) {
			return nil, err
		}
		for _, tag := range tags {
			if !slices.ContainsFunc(all, func(r release) bool { return r.Tag == tag.Name }) {
				all = append(all, release{Tag: tag.Name, Prerelease: strings.Contains(issuetext.VersionIn(tag.Name), "-")})
			}
		}
	}
	releases := ofProgram(all, repo)
	slices.SortStableFunc(releases, func(a, b release) int { return a.At.Compare(b.At) })
	return releases, nil
}

// How surely a tag is one of the repository's program, and not of something else that it releases.
const (
	unlike      = iota // helm-chart-4.11.3, or no version
	likeAny            // operator-1.2.3
	likeChart          // shelf-1.2.3: the repository's name, which its chart bears too
	likeProgram        // controller-v1.2.3
	likeOwn            // shelf-v1.2.3
	plain              // v1.2.3 or 1.2.3
)

// prefix is what stands before a tag's version, with its "v".
func (r release) prefix() string {
	tag := strings.ToLower(r.Tag)
	before, _, _ := strings.Cut(tag, strings.ToLower(strings.TrimPrefix(r.version(), "v")))
	return before
}

func likeness(r release, repo string) int {
	prefix, name := r.prefix(), strings.ToLower(path.Base(repo))
	switch {
	case r.version() == "" || r.Draft || r.Prerelease:
		return unlike
	case prefix == "" || prefix == "v":
		return plain
	case prefix == name+"-v":
		return likeOwn
	case prefix == name+"-":
		return likeChart
	case strings.Contains(prefix, "chart") || strings.Contains(prefix, "helm"):
		return unlike
	case strings.HasSuffix(prefix, "-v"):
		return likeProgram
	}
	return likeAny
}

// ofProgram keeps the releases that are most like the program's. If those are of several things, there is no telling.
func ofProgram(all []release, repo string) (kept []release) {
	best := likeAny
	for _, r := range all {
		switch like := likeness(r, repo); {
		case like > best:
			best, kept = like, []release{r}
		case like == best:
			kept = append(kept, r)
		}
	}
	if best != plain && slices.ContainsFunc(kept, func(r release) bool { return r.prefix() != kept[0].prefix() }) {
		return nil
	}
	return kept
}
