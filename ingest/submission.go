package ingest

import (
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
)

// Submission is a reading and what is known of where it came from. Only Reading is required.
type Submission struct {
	Reading *Reading
	// Version overrides the one that the text gives.
	Version, Commit, Branch string
	// Component is the service or command that crashed; by default, the service label.
	Component string
	// Fits lists the releases that the lines fit, if the sender has looked. It counts for a crash that states no build.
	Fits []string
	// URL is the CI job or the issue comment.
	URL string
	// Key makes a repeat of this submission count once. With other crashes or labels, it is another submission.
	Key string
	// Trusted is false for a stranger, whose report changes no status or setting.
	Trusted bool
	// Sender tells strangers apart, as by their address, so that none can spend the budget of all.
	Sender string
	// At is when it was written. If it is zero, a trusted report's crashes are dated by their
	// own lines of the log, or else by DefaultAt, or else now. A time that is to come is now too.
	At, DefaultAt time.Time
	// Issue is where it was found. With Mention, that was in a comment, which
	// does not link the issue to the cluster.
	Issue   *triage.Issue
	Mention bool
	// Quiet keeps it out of alerts and feeds, as for an import of old issues.
	Quiet bool
	// Labels says where it ran, in a line KEY=VALUE for each label.
	Labels label.Set
	// Live says that it is one event from a running service. Its Key alone then
	// makes a repeat count once, and in a storm it may be counted and not kept. Only a trusted one can be.
	Live bool
	// Repeats is how many more times a live one has happened, up to [MaxRepeats]. They are counted with it, under its key.
	Repeats int
}

// MaxRepeats keeps the project's lock short.
const MaxRepeats = 1000

const (
	maxLabelBytes = 250
	maxFitsBytes  = 16 << 10
	maxURLBytes   = 2000
)

// Validate checks the build and the URL, so that a caller can refuse them before it reads a log.
func (s *Submission) Validate() error {
	for _, field := range []struct {
		name, value string
		limit       int
	}{{"version", s.Version, maxLabelBytes}, {"commit", s.Commit, maxLabelBytes}, {"component", s.Component, maxLabelBytes}, {"list of releases", strings.Join(s.Fits, " "), maxFitsBytes}, {"branch", s.Branch, maxLabelBytes}, {"url", s.URL, maxURLBytes}} {
		if !isLine(field.value, field.limit) {
			return problem.Invalid("the %s must be one line of at most %d bytes of text", field.name, field.limit)
		}
	}
	if u, err := url.Parse(s.URL); s.URL != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https") {
		return problem.Invalid("the url must start with http:// or https://")
	}
	return nil
}

func isLine(text string, maxBytes int) bool {
	return len(text) <= maxBytes && utf8.ValidString(text) && !strings.ContainsFunc(strings.TrimSpace(text), unicode.IsControl)
}
