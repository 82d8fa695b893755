package ingest

import (
	"context"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
)

// An alertKey names one kind of news about one cluster.
type alertKey struct {
	cluster int64
	action  triage.Action
}

// labelEvents says where a crash's events happened. If the project's alerts are
// limited to labels which the crash has, it adds what is news only to them.
func (b *batch) labelEvents(ctx context.Context, c *triage.Cluster, pending *pendingCrash, verdict triage.Verdict, events []triage.Event) ([]triage.Event, error) {
	labels := pending.Row.Labels
	if labels == "" || !pending.Row.Trusted {
		return events, nil
	}
	wanted, err := b.tx.AlertLabels(ctx)
	if err != nil {
		return nil, err
	}
	if wanted != "" && labels.Has(wanted) {
		if events, err = b.addRepeats(ctx, c, pending.facts, verdict, wanted, events); err != nil {
			return nil, err
		}
	}
	for i := range events {
		events[i].Labels = labels.Only(func(key, _ string) bool { return key == label.Environment || wanted.Get(key) != "" })
	}
	return events, nil
}

func (b *batch) addRepeats(ctx context.Context, c *triage.Cluster, s triage.Crash, verdict triage.Verdict, wanted label.Set, events []triage.Event) ([]triage.Event, error) {
	if c.Flag == triage.FlagRegression && !b.alerted[alertKey{c.ID, triage.ActionReturned}] {
		var err error
		if s, err = b.evidence.Attach(ctx, b.queries, c, s); err != nil {
			return nil, err
		}
	}
	own := events
	for _, repeat := range triage.Repeats(c, s, verdict) {
		key := alertKey{c.ID, repeat.Event.Action}
		if b.alerted[key] {
			continue
		}
		b.alerted[key] = true
		if len(own) > 0 && own[0].Action == repeat.Of { // this crash is the first anywhere
			continue
		}
		alerted, err := b.wasAlerted(ctx, c, repeat, wanted)
		if err != nil {
			return nil, err
		}
		if !alerted {
			events = append(events, repeat.Event)
		}
	}
	return events, nil
}

// wasAlerted reports whether this news has been sent for the wanted labels. For a new cluster it asks
// the crashes, not the history, since one with those labels may have come before the alerts were limited to them.
func (b *batch) wasAlerted(ctx context.Context, c *triage.Cluster, repeat triage.Repeat, wanted label.Set) (bool, error) {
	if repeat.Of == triage.ActionCreated {
		return b.tx.SeenWith(ctx, c.ID, wanted)
	}
	return b.tx.HasEventWith(ctx, c.ID, repeat.Of, repeat.Event.Action, wanted)
}
