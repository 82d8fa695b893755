package alert

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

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
	Clusters    []listed  `json:"clusters"`
}

type listed struct {
	ID      int64  `json:"id"`
	URL     string `json:"url"`
	Title   string `json:"title"`
	Event   string `json:"event"`
	Version string `json:"version"`
}

// Escaped, and inside a link's label, a title can neither mention anyone nor link elsewhere.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\n", " ")

// compose takes news newest first, and lists regressions before new clusters.
func compose(ctx context.Context, s store.Internal, baseURL string, projectID int64, news []*store.Event) (*message, error) {
	project, err := s.ProjectByID(ctx, projectID)
	if err != nil {
		return nil, err
	}
	var regressed, created []*store.Event
	for _, e := range news {
		if e.Action == store.ActionRegressed {
			regressed = append(regressed, e)
		} else {
			created = append(created, e)
		}
	}
	m := &message{ID: news[0].ID, SentAt: time.Now().UTC(), Project: project.Name, New: len(created), Regressions: len(regressed)}
	var counts []string
	if m.Regressions > 0 {
		counts = append(counts, phrase.Count(m.Regressions, "regression"))
	}
	if m.New > 0 {
		counts = append(counts, phrase.Count(m.New, "new cluster"))
	}
	lines := []string{fmt.Sprintf("<%s/projects/%s|%[2]s>: %s", baseURL, project.Name, strings.Join(counts, " and "))}
	for _, e := range slices.Concat(regressed, created)[:min(len(news), maxListed)] {
		c, err := s.Cluster(ctx, e.ClusterID)
		if err != nil {
			return nil, err
		}
		item := listed{ID: c.ID, URL: fmt.Sprintf("%s/clusters/%d", baseURL, c.ID), Title: c.Title, Event: "new", Version: e.Detail}
		if e.Action == store.ActionRegressed {
			item.Event = "regression"
		}
		m.Clusters = append(m.Clusters, item)
		label := c.Title
		if item.Version != "" {
			label += " (" + item.Version + ")"
		}
		lines = append(lines, fmt.Sprintf("• %s: <%s|%s>", item.Event, item.URL, slackEscaper.Replace(label)))
	}
	if rest := len(news) - maxListed; rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	m.Text = strings.Join(lines, "\n")
	return m, nil
}
