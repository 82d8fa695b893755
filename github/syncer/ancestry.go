package syncer

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/store"
)

// A comparison asks whether the build at a commit or tag has a fixing commit.
type comparison struct {
	projectID        int64
	repo, fix, build string
}

var tagName = regexp.MustCompile(`^\w[\w+-]*(?:[./@][\w+-]+)*$`)

const (
	// A comparison that failed is remembered for failureLife, so that one run does not make it twice.
	// A report may ask again after reportRetry.
	failureLife = time.Hour
	reportRetry = time.Minute
)

// A failure records when a comparison failed, and why.
type failure struct {
	err error
	at  time.Time
}

// Ancestry is an [ingest.Ancestry]. It does not accept a branch as a build, since a branch
// moves. A stranger gets only what GitHub has already told of a trusted build.
func (f *Syncer) Ancestry(ctx context.Context, p *store.Project, fix, build string, trusted bool) (has, known bool) {
	if !isFixedPoint(fix) || !isFixedPoint(build) {
		return false, false
	}
	if version.IsCommit(build) {
		build = strings.ToLower(build)
		if strings.HasPrefix(fix, build) || strings.HasPrefix(build, fix) {
			return true, true
		}
	}
	for _, q := range comparisons(p, fix, build) {
		has, err := f.DB.Tracker(p.ID).Ancestry(ctx, q.fix, q.build)
		if trusted && errors.Is(err, store.ErrNotFound) {
			var c rest.Client
			if c, err = f.Access.For(ctx, p.Name); err == nil {
				has, err = f.hasFix(ctx, c, q, f.clock.Now().Add(-reportRetry))
			}
		}
		if !errors.Is(err, store.ErrNotFound) && !rest.HasStatus(err, http.StatusNotFound) {
			return has, err == nil
		}
	}
	return false, false
}

// comparisons spells a question in the ways that the repository's tags may: with or without
// a "v", or with a component's folder. It takes both names to be spelt alike.
func comparisons(p *store.Project, fix, build string) (all []comparison) {
	fixes, builds := version.Spellings(fix), version.Spellings(build)
	const most = 3 // each costs a request
	for i := range min(max(len(fixes), len(builds)), most) {
		all = append(all, comparison{p.ID, p.Name, fixes[min(i, len(fixes)-1)], builds[min(i, len(builds)-1)]})
	}
	return all
}

func isFixedPoint(name string) bool {
	return version.IsCommit(name) || version.Ordered(name) && tagName.MatchString(name)
}

// hasFix gives the same error again for a comparison that has failed since a time.
func (f *Syncer) hasFix(ctx context.Context, c rest.Client, q comparison, since time.Time) (bool, error) {
	t := f.DB.Tracker(q.projectID)
	if has, err := t.Ancestry(ctx, q.fix, q.build); !errors.Is(err, store.ErrNotFound) {
		return has, err
	}
	if failed, ok := f.unanswered.Get(q); ok && failed.at.After(since) {
		return false, failed.err
	}
	has, err := compare(ctx, c, q)
	if err == nil {
		return has, t.SaveAncestry(ctx, q.fix, q.build, has)
	}
	if refusal, ok := errors.AsType[*rest.Error](err); !ok {
		f.unanswered.Add(q, failure{&rest.Error{Reason: "GitHub did not answer in time"}, f.clock.Now()})
	} else if refusal.RetryAfter == 0 { // a limit says nothing about this comparison
		f.unanswered.Add(q, failure{err, f.clock.Now()})
	}
	return false, err
}

// compare asks for the second page: the first has the whole diff, on which GitHub may time out.
func compare(ctx context.Context, c rest.Client, q comparison) (bool, error) {
	var compared struct{ Status string }
	if _, err := c.Get(ctx, "repos/"+q.repo+"/compare/"+url.PathEscape(q.fix)+"..."+url.PathEscape(q.build)+"?per_page=1&page=2", "", &compared); err != nil {
		return false, err
	}
	has, known := map[string]bool{"ahead": true, "identical": true, "behind": false, "diverged": false}[compared.Status]
	if !known {
		return false, &rest.Error{Status: http.StatusOK, Reason: "GitHub did not say how the commits are related"}
	}
	return has, nil
}
