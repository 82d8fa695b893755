package alert

import (
	"fmt"
	"strings"
	"time"
)

// webhookBody has fields for programs, and a text that Slack accepts.
func webhookBody(m *message) any {
	lines := []string{fmt.Sprintf("<%s|%s>: %s", m.projectURL, m.project, m.summary)}
	for _, it := range m.items {
		title := it.Title
		if it.where != "" {
			title += " (" + it.where + ")"
		}
		lines = append(lines, fmt.Sprintf("• %s: <%s|%s>", it.Event, it.URL, slackEscaper.Replace(title)))
	}
	if m.more > 0 {
		lines = append(lines, m.andMore())
	}
	return struct {
		Text        string    `json:"text"`
		UnfurlLinks bool      `json:"unfurl_links"`
		ID          int64     `json:"id"`
		SentAt      time.Time `json:"sent_at"`
		Project     string    `json:"project"`
		New         int       `json:"new"`
		Regressions int       `json:"regressions"`
		// The other counts are there only for a destination that has chosen them.
		Recurrences int    `json:"recurrences,omitempty"`
		Spikes      int    `json:"spikes,omitempty"`
		Unignored   int    `json:"unignored,omitempty"`
		Clusters    []item `json:"clusters"`
	}{
		Text: strings.Join(lines, "\n"), ID: m.id, SentAt: m.at, Project: m.project, New: m.counts["new"], Regressions: m.counts["regression"],
		Recurrences: m.counts["recurrence"], Spikes: m.counts[spike], Unignored: m.counts["unignored"], Clusters: m.items,
	}
}
