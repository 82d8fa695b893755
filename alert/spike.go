package alert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

const (
	// maxWatched is how many of a project's busiest clusters are looked at.
	maxWatched = 100
	// maxCounted bounds the look at one cluster's kept crashes.
	maxCounted = 20_000
)

// findSpikes adds a line to the history of each open cluster that spikes, in the projects that want to hear of it.
func findSpikes(ctx context.Context, s *store.DB) error {
	projects, err := s.ProjectsAlertedOf(ctx, spike)
	for _, id := range projects {
		if failed := findSpikesIn(ctx, s, id); !errors.Is(failed, store.ErrNotFound) { // else it has just been deleted
			err = errors.Join(err, failed)
		}
	}
	return err
}

func findSpikesIn(ctx context.Context, s *store.DB, projectID int64) error {
	p, err := s.ProjectByID(ctx, projectID)
	if err != nil {
		return err
	}
	hook, err := s.Alert(ctx, projectID)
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
		for _, d := range days[c.ID] {
			if d.Start.Before(today) {
				usual += d.Count
			} else {
				recent += d.Count
			}
		}
		if hook.Choice.Labels != "" { // days count all crashes, and noteSpike counts those with the labels
			usual = 0
		}
		if threshold := triage.SpikeThreshold(usual); recent >= threshold {
			if err := noteSpike(ctx, s, p, hook, c, threshold, today); err != nil {
				return err
			}
		}
	}
	return nil
}

func noteSpike(ctx context.Context, s *store.DB, p *store.Project, hook *store.Alert, c *triage.Cluster, threshold int64, today time.Time) error {
	earlier, _, err := s.Events(ctx, c.ID, triage.ActionSpiked, store.Page{Limit: 1})
	if err != nil || len(earlier) > 0 && s.Now().Sub(earlier[0].CreatedAt) < triage.SpikePause {
		return err
	}
	now, labels := s.Now(), hook.Choice.Labels
	recent, err := countWanted(ctx, s, p, hook, c, now.Add(-triage.SpikeWindow), now.Add(time.Minute))
	if err != nil || recent < threshold {
		return err
	}
	if labels != "" {
		usual, err := countWanted(ctx, s, p, hook, c, today.AddDate(0, 0, -triage.UsualDays), today)
		if err != nil || recent < triage.SpikeThreshold(usual) {
			return err
		}
	}
	return s.Update(ctx, p.ID, func(tx *store.Tx) error {
		return tx.AddEvents(ctx, c.ID, triage.Event{Action: triage.ActionSpiked, News: true, Labels: labels, Detail: fmt.Sprint(recent, " crashes in an hour")})
	})
}

// countWanted counts a cluster's trusted crashes in a span of time, on a webhook's branches and with its labels.
func countWanted(ctx context.Context, s *store.DB, p *store.Project, hook *store.Alert, c *triage.Cluster, since, before time.Time) (count int64, err error) {
	byBranch, err := s.TrustedByBranch(ctx, c.ID, hook.Choice.Labels, since, before, maxCounted)
	for branch, n := range byBranch {
		if onBranch(hook, p, branch) {
			count += n
		}
	}
	return count, err
}
