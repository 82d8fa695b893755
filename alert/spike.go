package alert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/store"
)

const (
	// maxWatched is how many of a project's busiest clusters are looked at.
	maxWatched = 100
	// maxCounted bounds the look at one cluster's kept crashes.
	maxCounted = 20_000
)

// findSpikes adds a line to the history of each open cluster that spikes, for the destinations that want to hear of it.
func (s *Service) findSpikes(ctx context.Context) error {
	destinations, err := s.DB.DestinationsOf(ctx, spike)
	for _, d := range destinations {
		for _, audience := range d.Choice.Audiences() {
			if failed := findSpikesFor(ctx, s.DB, d, audience); !errors.Is(failed, store.ErrNotFound) { // else it has just been deleted
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}

func findSpikesFor(ctx context.Context, s *store.DB, d *store.Destination, labels label.Set) error {
	p, err := s.ProjectByID(ctx, d.ProjectID)
	if err != nil {
		return err
	}
	now := s.Now()
	since, today := now.Add(-triage.SpikeWindow), now.Add(-triage.SpikeWindow).Truncate(24*time.Hour)
	clusters, _, err := s.Clusters(ctx, p, store.ClusterQuery{Status: triage.StatusOpen, Since: since, Page: store.Page{Limit: maxWatched}})
	if err != nil {
		return err
	}
	days, err := s.Days(ctx, clusters, today.AddDate(0, 0, -triage.UsualDays))
	if err != nil {
		return err
	}
	for _, c := range clusters {
		var usual, recent int64
		for _, day := range days[c.ID] {
			if day.Start.Before(today) {
				usual += day.Count
			} else {
				recent += day.Count
			}
		}
		if labels != "" { // days count all crashes, and noteSpike counts those with the labels
			usual = 0
		}
		if threshold := triage.SpikeThreshold(usual); recent >= threshold {
			if err := noteSpike(ctx, s, p, d, labels, c, threshold, today); err != nil {
				return err
			}
		}
	}
	return nil
}

func noteSpike(ctx context.Context, s *store.DB, p *store.Project, d *store.Destination, labels label.Set, c *triage.Cluster, threshold int64, today time.Time) error {
	earlier, _, err := s.Events(ctx, c.ID, triage.ActionSpiked, store.Page{})
	isRecent := func(e *triage.Event) bool { return e.Labels == labels && s.Now().Sub(e.CreatedAt) < triage.SpikePause }
	if err != nil || slices.ContainsFunc(earlier, isRecent) {
		return err
	}
	now := s.Now()
	recent, err := countWanted(ctx, s, p, d, labels, c, now.Add(-triage.SpikeWindow), now.Add(time.Minute))
	if err != nil || recent < threshold {
		return err
	}
	if labels != "" {
		usual, err := countWanted(ctx, s, p, d, labels, c, today.AddDate(0, 0, -triage.UsualDays), today)
		if err != nil || recent < triage.SpikeThreshold(usual) {
			return err
		}
	}
	return s.Update(ctx, p.ID, func(tx *store.Tx) error {
		return tx.AddEvents(ctx, c.ID, triage.Event{Action: triage.ActionSpiked, News: true, Labels: labels, Audience: labels, Detail: fmt.Sprint(recent, " crashes in an hour")})
	})
}

// countWanted counts a cluster's trusted crashes in a span of time, on a destination's branches and with some labels.
func countWanted(ctx context.Context, s *store.DB, p *store.Project, d *store.Destination, labels label.Set, c *triage.Cluster, since, before time.Time) (count int64, err error) {
	byBranch, err := s.TrustedByBranch(ctx, c.ID, labels, since, before, maxCounted)
	for branch, n := range byBranch {
		if onBranch(d, p, branch) {
			count += n
		}
	}
	return count, err
}
