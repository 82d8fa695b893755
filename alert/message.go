package alert

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/store"
)

const maxListed = 10

// A message has Slack's text, and the same for programs.
type message struct {
	Text        string `json:"text"`
	UnfurlLinks bool   `json:"unfurl_links"`
	// ID grows with each message, and is the same when one is sent again.
	ID          int64     `json:"id"`
	SentAt      time.Time `json:"sent_at"`
	Project     string    `json:"project"`
	New         int       `json:"new"`
	Regressions int       `json:"regressions"`
	// The other counts are there only for a project that has chosen them.
	Recurrences int      `json:"recurrences,omitempty"`
	Spikes      int      `json:"spikes,omitempty"`
	Unignored   int      `json:"unignored,omitempty"`
	Clusters    []listed `json:"clusters"`
}

type listed struct {
	ID      int64  `json:"id"`
	URL     string `json:"url"`
	Title   string `json:"title"`
	Event   string `json:"event"`
	Version string `json:"version"`
	Commit  string `json:"commit,omitempty"`
	// Labels are the crash's environment, and those that the alerts are limited to.
	Labels map[string]string `json:"labels,omitempty"`
}

// Escaped, and inside a link's label, a title can neither mention anyone nor link elsewhere.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\n", " ")

// compose takes each event's news newest first, and lists the gravest events first.
func compose(ctx context.Context, s *store.DB, baseURL string, project *store.Project, news map[string][]*triage.Event) (*message, error) {
	m := &message{
		SentAt: s.Now(), Project: project.Name, New: len(news["new"]), Regressions: len(news["regression"]),
		Recurrences: len(news["recurrence"]), Spikes: len(news[spike]), Unignored: len(news["unignored"]),
	}
	const maxBuilds = 300
	builds, _, err := s.Builds(ctx, project.ID, store.Page{Limit: maxBuilds})
	if err != nil {
		return nil, err
	}
	services := triage.ServicesOf(builds)
	var counts, lines []string
	total := 0
	for _, kind := range Events {
		events := news[kind.Name]
		if len(events) == 0 {
			continue
		}
		m.ID, total, counts = max(m.ID, events[0].ID), total+len(events), append(counts, phrase.Count(len(events), kind.Noun))
		for _, e := range events[:min(len(events), maxListed-len(m.Clusters))] {
			c, err := s.Cluster(ctx, e.ClusterID)
			if err != nil {
				return nil, err
			}
			item := listed{ID: c.ID, URL: fmt.Sprintf("%s/clusters/%d", baseURL, c.ID), Title: c.Title, Event: kind.Name, Commit: e.Commit, Labels: e.Labels.Map()}
			if kind.Name != spike {
				e.Detail = services.Name(triage.Build{Component: e.Component, Name: e.Detail})
				item.Version = e.Detail
			}
			m.Clusters, lines = append(m.Clusters, item), append(lines, fmt.Sprintf("• %s: <%s|%s>", item.Event, item.URL, slackEscaper.Replace(c.Title+whereOf(e))))
		}
	}
	if total > maxListed {
		lines = append(lines, fmt.Sprintf("and %d more", total-maxListed))
	}
	m.Text = fmt.Sprintf("<%s/projects/%s|%[2]s>: %s\n%s", baseURL, project.Name, english.WordSeries(counts, "and"), strings.Join(lines, "\n"))
	return m, nil
}

// whereOf names an event's release and environment, as in " (v1.4.0, production)", or is empty.
func whereOf(e *triage.Event) string {
	const shortCommit = 12
	parts := []string{cmp.Or(e.Detail, strings.ToValidUTF8(e.Commit[:min(len(e.Commit), shortCommit)], "")), e.Labels.Get(label.Environment)}
	parts = append(parts, e.Labels.Only(func(key, _ string) bool { return key != label.Environment }).Pairs()...)
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}
