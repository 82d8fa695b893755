package ingest

import (
	"context"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/version"
)

// An alertKey names one kind of news about one cluster, for some labels.
type alertKey struct {
	cluster  int64
	action   triage.Action
	audience label.Set
}

// labelEvents says where a crash's events happened. If some of the project's destinations are
// limited to labels which the crash has, it adds what is news only to them.
func (b *batch) labelEvents(ctx context.Context, c *triage.Cluster, pending *pendingCrash, verdict triage.Verdict, events []triage.Event) ([]triage.Event, error) {
	labels := pending.Row.Labels
	// A destination that is limited to a component asks for the label service.
	if component, _ := version.Split(pending.Row.Version); component != "" && labels.Get(label.Service) == "" {
		labels += label.Line(label.Service, component)
	}
	if labels == "" || !pending.Row.Trusted {
		return events, nil
	}
	audiences, err := b.tx.Audiences(ctx)
	if err != nil {
		return nil, err
	}
	own, wanted := events, label.Set("")
	for _, audience := range audiences {
		wanted += audience
		if !labels.Has(audience) {
			continue
		}
		repeats, err := b.repeatsFor(ctx, c, pending.facts, verdict, audience, own)
		if err != nil {
			return nil, err
		}
		events = append(events, repeats...)
	}
	for i := range events {
		events[i].Labels = labels.Only(func(key, _ string) bool { return key == label.Environment || wanted.Get(key) != "" })
	}
	return events, nil
}

// repeatsFor returns what is news only to one audience. own is what the crash has added to the history already.
func (b *batch) repeatsFor(ctx context.Context, c *triage.Cluster, s triage.Crash, verdict triage.Verdict, wanted label.Set, own []triage.Event) (events []triage.Event, err error) {
	if c.Flag == triage.FlagRegression && !b.alerted[alertKey{c.ID, triage.ActionReturned, wanted}] {
		if s, err = b.evidence.Attach(ctx, b.queries, c, s); err != nil {
			return nil, err
		}
	}
	for _, repeat := range triage.Repeats(c, s, verdict) {
		key := alertKey{c.ID, repeat.Event.Action, wanted}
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
			repeat.Event.Audience = wanted
			events = append(events, repeat.Event)
		}
	}
	return events, nil
}

// wasAlerted reports whether this news has been sent for the wanted labels. For a new cluster it asks
// the crashes, since one with those labels may have come before the alerts were limited to them.
// Only the history knows of a service that a version named.
func (b *batch) wasAlerted(ctx context.Context, c *triage.Cluster, repeat triage.Repeat, wanted label.Set) (bool, error) {
	if repeat.Of == triage.ActionCreated {
		if seen, err := b.tx.SeenWith(ctx, c.ID, wanted); seen || err != nil || wanted.Get(label.Service) == "" {
			return seen, err
		}
	}
	return b.tx.HasEventWith(ctx, c.ID, repeat.Of, repeat.Event.Action, wanted)
}
