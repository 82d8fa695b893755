package ingest

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dejapanic/dejapanic/internal/label"
)

// A crash loop is counted in full, and only a sample of its reports is kept. What
// is counted is in the database. What picks the sample is only in this process:
// a restart or another replica keeps a few more, and no post waits for it.

const (
	// keptInFull is how many live crashes alike are all kept in an hour.
	keptInFull = 100
	// maxUnsampled is how far the latest crash that is kept may be behind the latest that came.
	maxUnsampled = time.Minute
)

const (
	warnCounted = "This crash keeps coming, so this report was counted and not kept. The first 100 in an hour are kept, and then about one a minute."
	warnRepeat  = "A report with this key has been counted already, so this one was not."
)

// A storm is the live crashes that are alike, and arrive in one hour. A new build
// or environment starts another, so its first crashes are kept.
type storm struct {
	project                                                    int64
	signature, component, version, commit, branch, environment string
	hour                                                       time.Time
	// siteLine tells apart two bugs with one stack. The source needs a kept crash of each.
	siteLine int
}

func (r *pendingReport) storm(c *pendingCrash) storm {
	return storm{r.report.ProjectID, c.Row.Signature, c.Row.Component, c.Row.Version, r.report.Commit, c.Row.SideBranch, c.Row.Labels.Get(label.Environment), r.arrived.Truncate(time.Hour), c.Row.SiteLine()}
}

// isSampled picks the first hundred, then the 200th and the 300th, and past the 1,000th the 2,000th, and so on.
func isSampled(nth int) bool {
	if nth <= keptInFull {
		return true
	}
	for nth%10 == 0 {
		nth /= 10
	}
	return nth < 10
}

// storms counts the crashes of each storm.
type storms struct {
	mu     sync.Mutex
	counts *lru.Cache[storm, stormCount]
}

type stormCount struct {
	crashes  int
	lastKept time.Time
}

func newStorms() *storms {
	counts, _ := lru.New[storm, stormCount](1 << 14) // it fails only for a size below 1
	return &storms{counts: counts}
}

// add counts a crash, and reports whether it is picked.
func (s *storms) add(key storm, arrived time.Time) (picked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	count, _ := s.counts.Get(key)
	count.crashes++
	picked = isSampled(count.crashes) || arrived.Sub(count.lastKept) >= maxUnsampled
	if picked {
		count.lastKept = arrived
	}
	s.counts.Add(key, count)
	return picked
}

// takeBack undoes add. That crash may have been the sample, so the next crash is kept in its place.
func (s *storms) takeBack(key storm) {
	s.mu.Lock()
	defer s.mu.Unlock()
	count, _ := s.counts.Get(key)
	s.counts.Add(key, stormCount{crashes: max(0, count.crashes-1)})
}

// mayGoUnkept reports whether a report is in a storm, and so will probably only be counted.
func (s *storms) mayGoUnkept(r *pendingReport) bool {
	if !r.live {
		return false
	}
	for _, c := range r.crashes {
		if count, _ := s.counts.Peek(r.storm(c)); count.crashes < keptInFull {
			return false
		}
	}
	return true
}

// sample counts a live report's crashes in their storms, and reports whether any of them is picked.
func (b *batch) sample(r *pendingReport) (picked bool) {
	if r.isRepeat {
		return false
	}
	for _, c := range r.crashes {
		key := r.storm(c)
		b.stormed = append(b.stormed, key)
		// The list of flaky tests is made from kept crashes.
		picked = b.storms.add(key, r.arrived) || c.Row.PassedOnRetry || picked
	}
	return picked
}

// addRepeats counts the crashes that a report stands for. Each is judged as if it had been posted, so that a threshold is met at the right one.
func (b *batch) addRepeats(ctx context.Context, r *pendingReport) error {
	if r.repeats == 0 {
		return nil
	}
	repeat := *r
	repeat.isRepeat, repeat.report.Key = true, ""
	for range r.repeats {
		if _, err := b.add(ctx, &repeat); err != nil {
			return err
		}
	}
	return nil
}
