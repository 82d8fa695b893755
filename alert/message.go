package alert

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

const maxListed = 10

// A message is some news, before it takes a destination's form. It quotes no code, since a channel may have any readers.
type message struct {
	// id grows with each message, and is the same when one is sent again.
	id                  int64
	at                  time.Time
	project, projectURL string
	// summary is such as "1 regression and 2 new clusters". It has no words of a user's.
	summary string
	counts  map[string]int
	items   []item
	// more counts the news that items leaves out.
	more int
}

// An item is one piece of news. Its JSON is the signed webhook's.
type item struct {
	ID      int64  `json:"id"`
	URL     string `json:"url"`
	Title   string `json:"title"`
	Event   string `json:"event"`
	Version string `json:"version"`
	Commit  string `json:"commit,omitempty"`
	// Labels are the crash's environment, and those that the project's destinations are limited to.
	Labels  map[string]string `json:"labels,omitempty"`
	Service string            `json:"service,omitempty"`
	Site    *parse.Frame      `json:"site,omitempty"`
	Count   int64             `json:"count,omitempty"`
	Owners  []string          `json:"owners,omitempty"`
	// Fix is the one that it came back from.
	Fix string `json:"fix,omitempty"`

	// where has its release and labels, as in "v1.4.0, production".
	where string
}

// compose takes each event's news newest first, and lists the gravest events first.
func (s *Service) compose(ctx context.Context, project *store.Project, news map[string][]*triage.Event) (*message, error) {
	const maxBuilds = 300
	builds, _, err := s.DB.Builds(ctx, project.ID, store.Page{Limit: maxBuilds})
	if err != nil {
		return nil, err
	}
	m, services := s.newMessage(project), triage.ServicesOf(builds)
	var counts []string
	for _, kind := range Events {
		events := news[kind.Name]
		if len(events) == 0 {
			continue
		}
		m.id, m.counts[kind.Name] = max(m.id, events[0].ID), len(events)
		counts = append(counts, phrase.Count(len(events), kind.Noun))
		listed := events[:min(len(events), maxListed-len(m.items))]
		m.more += len(events) - len(listed)
		for _, e := range listed {
			next, err := s.itemOf(ctx, kind.Name, *e, services)
			if err != nil {
				return nil, err
			}
			m.items = append(m.items, next)
		}
	}
	m.summary = english.WordSeries(counts, "and")
	return m, nil
}

func (s *Service) newMessage(p *store.Project) *message {
	return &message{at: s.DB.Now(), project: p.Name, projectURL: s.BaseURL + "/projects/" + p.Name, counts: map[string]int{}}
}

func (s *Service) example(p *store.Project) *message {
	m := s.newMessage(p)
	m.summary = "a test"
	m.items = []item{{URL: m.projectURL, Title: "Alerts for this project will look like this", Event: "test", where: "v1.2.3, production", Count: 1,
		Site: &parse.Frame{Func: "main.example", File: "main.go", Line: 1}}}
	return m
}

func (s *Service) itemOf(ctx context.Context, event string, e triage.Event, services triage.Services) (item, error) {
	c, err := s.DB.Cluster(ctx, e.ClusterID)
	if err != nil {
		return item{}, err
	}
	owners, pending, err := s.Owners(ctx, c)
	if pending && s.DB.Now().Sub(e.CreatedAt) < nameOwnersWait {
		return item{}, errOwnersPending
	}
	it := item{
		ID: c.ID, URL: fmt.Sprintf("%s/clusters/%d", s.BaseURL, c.ID), Title: c.Title, Event: event, Commit: e.Commit, Labels: e.Labels.Map(),
		Service: serviceOf(&e), Site: c.Site, Count: c.Count, Owners: owners,
	}
	if event != spike {
		e.Detail = services.Name(triage.Build{Component: e.Component, Name: e.Detail})
		it.Version = e.Detail
	}
	if c.Flag != "" {
		it.Fix = cmp.Or(strings.Join(c.FixedIn, ", "), shortCommit(c.FixCommit))
	}
	it.where = whereOf(&e)
	return it, err
}

func shortCommit(commit string) string {
	return strings.ToValidUTF8(commit[:min(len(commit), 12)], "")
}

func whereOf(e *triage.Event) string {
	parts := []string{cmp.Or(e.Detail, shortCommit(e.Commit)), e.Labels.Get(label.Environment)}
	parts = append(parts, e.Labels.Only(func(key, _ string) bool { return key != label.Environment }).Pairs()...)
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// These keep ten items within Discord's 6,000 characters, which is the tightest limit, even where each is escaped.
const maxHeadline, maxFacts = 120, 280

func (it item) headline() string { return oneLine(it.Event+": "+it.Title, maxHeadline) }

// facts is the line below an item's headline, as plain text. Each part is cut by itself, so that none pushes another out.
func (it item) facts() string {
	var facts []string
	add := func(before, value string, limit int) {
		if value != "" {
			facts = append(facts, before+oneLine(value, limit))
		}
	}
	if !strings.Contains(it.where, it.Service) {
		add("", it.Service, 30)
	}
	add("", it.where, 70)
	if it.Site != nil && it.Site.File != "" {
		add("", fmt.Sprintf("%s:%d", oneLine(path.Base(it.Site.File), 40), it.Site.Line), 50)
	}
	add("", phrase.Count(it.Count, "crash"), 30)
	add("was fixed in ", it.Fix, 40)
	add("owned by ", strings.Join(it.Owners, " "), 60)
	return oneLine(strings.Join(facts, " · "), maxFacts)
}

// oneLine cuts text to a limit in bytes, which holds however a service counts characters.
func oneLine(text string, limit int) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit-1], "") + "…"
	}
	return text
}

func (m *message) heading() string { return m.project + ": " + m.summary }

func (m *message) andMore() string { return fmt.Sprintf("and %d more", m.more) }
