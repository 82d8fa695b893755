package ingest

import (
	"context"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
)

// An echoed is a cluster of which the project's alerts have heard something.
type echoed struct {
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
		if events, err = b.addEchoes(ctx, c, pending.sighting, verdict, wanted, events); err != nil {
			return nil, err
		}
	}
	for i := range events {
		events[i].Labels = labels.Only(func(key, _ string) bool { return key == label.Environment || wanted.Get(key) != "" })
	}
	return events, nil
}

func (b *batch) addEchoes(ctx context.Context, c *triage.Cluster, s triage.Crash, verdict triage.Verdict, wanted label.Set, events []triage.Event) ([]triage.Event, error) {
	if c.Flag == triage.FlagRegression && !b.echoed[echoed{c.ID, triage.ActionReturned}] {
		var err error
		if s, err = b.evidence.Attach(ctx, b.queries, c, s); err != nil {
			return nil, err
		}
	}
	own := events
	for _, echo := range triage.Echoes(c, s, verdict) {
		key := echoed{c.ID, echo.Event.Action}
		if b.echoed[key] {
			continue
		}
		b.echoed[key] = true
		if len(own) > 0 && own[0].Action == echo.Of { // this crash is the first anywhere
			continue
		}
		heard, err := b.heardOf(ctx, c, echo, wanted)
		if err != nil {
			return nil, err
		}
		if !heard {
			events = append(events, echo.Event)
		}
	}
	return events, nil
}

// heardOf asks the crashes whether a cluster has arrived, since it may have before the alerts were limited.
func (b *batch) heardOf(ctx context.Context, c *triage.Cluster, echo triage.Echo, wanted label.Set) (bool, error) {
	if echo.Of == triage.ActionCreated {
		return b.tx.SeenWith(ctx, c.ID, wanted)
	}
	return b.tx.Echoed(ctx, c.ID, echo.Of, echo.Event.Action, wanted)
}
