package ingest

import (
	"context"
	"slices"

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

// alertLabels returns the labels that destinations go by. A stranger's crash has none.
func (c *pendingCrash) alertLabels() label.Set {
	if !c.Row.Trusted {
		return ""
	}
	labels := c.Row.Labels
	// A destination that is limited to a component asks for the label service.
	if component, _ := version.Split(c.Row.Version); component != "" && labels.Get(label.Service) == "" {
		labels += label.Line(label.Service, component)
	}
	return labels
}

// labelEvents says where a crash's events happened. If some of the project's destinations are
// limited to labels which the crash has, it adds what is news only to them.
func (b *batch) labelEvents(ctx context.Context, c *triage.Cluster, pending *pendingCrash, verdict triage.Verdict, events []triage.Event) ([]triage.Event, error) {
	labels := pending.alertLabels()
	if labels == "" {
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

// wasAlerted reports whether this news was sent for the wanted labels before this batch. It asks
// at once for all the clusters that the batch's crashes with those labels are known to belong to.
func (b *batch) wasAlerted(ctx context.Context, c *triage.Cluster, repeat triage.Repeat, wanted label.Set) (bool, error) {
	key := func(id int64) alertKey { return alertKey{id, repeat.Event.Action, wanted} }
	if was, asked := b.alertedBefore[key(c.ID)]; asked {
		return was, nil
	}
	ids := []int64{c.ID}
	for _, crash := range b.crashes {
		if other := b.knownCluster(crash); other != nil && other.Flag == c.Flag && crash.alertLabels().Has(wanted) {
			ids = append(ids, other.ID)
		}
	}
	alerted, err := b.alertedOf(ctx, ids, repeat, wanted)
	for _, id := range ids {
		b.alertedBefore[key(id)] = slices.Contains(alerted, id)
	}
	return b.alertedBefore[key(c.ID)], err
}

// alertedOf lists the clusters for which some news has been sent. For a new cluster it asks the crashes,
// since one with those labels may have come before the alerts were limited to them.
// Only the history knows of a service that a version named.
func (b *batch) alertedOf(ctx context.Context, ids []int64, repeat triage.Repeat, wanted label.Set) (seen []int64, err error) {
	if repeat.Of == triage.ActionCreated {
		if seen, err = b.tx.SeenWith(ctx, wanted, ids...); err != nil || wanted.Get(label.Service) == "" {
			return seen, err
		}
	}
	unseen := slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return slices.Contains(seen, id) })
	told, err := b.tx.WithEvent(ctx, repeat.Of, repeat.Event.Action, wanted, unseen)
	return append(seen, told...), err
}
