package writing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// Planning a write and making it are apart, so that a preview shows just what would be sent.

// The kinds of write.
const (
	WriteComment = "comment"
	WriteLabel   = "label"
	WriteReopen  = "reopen"
)

const (
	maxPlanned   = 1000
	maxPreviewed = 20
	maxLabelName = 50 // GitHub's limit
)

var errNoCredentials = problem.Invalid("writing to GitHub needs credentials: start the server with --github-token, or as a GitHub App")

// Planned is a write that is yet to be made.
type Planned struct {
	Kind  string
	Issue *triage.Issue
	// Text is the comment, or the label's name.
	Text string
	// name is what it is recorded under, so that it is made once.
	name string
}

// SetWriting changes what the server may write for a project.
func (w *Writer) SetWriting(ctx context.Context, projectID int64, to store.Writing) error {
	to.Label = strings.TrimSpace(to.Label)
	if !utf8.ValidString(to.Label) || utf8.RuneCountInString(to.Label) > maxLabelName || strings.ContainsFunc(to.Label, unicode.IsControl) {
		return problem.Invalid("a label is one line of at most %d characters", maxLabelName)
	}
	if !w.Access.HasCredentials() && (to.Comment || to.Label != "" || to.Reopen || to.Buttons) {
		return errNoCredentials
	}
	return w.DB.Tracker(projectID).EditWriting(ctx, func(settings *store.Writing) error {
		if to.Comment && !settings.Comment {
			settings.CommentSince = w.DB.Clock().Now()
		}
		if to.Label != "" && settings.Label == "" {
			settings.LabelSince = w.DB.Clock().Now()
		}
		if to.Reopen && !settings.Reopen {
			settings.ReopenSince = w.DB.Clock().Now()
		}
		settings.Comment, settings.Label, settings.Reopen, settings.Buttons, settings.LastError = to.Comment, to.Label, to.Reopen, to.Buttons, ""
		return nil
	})
}

// Waiting returns the latest writes that are due under a project's settings, and not made yet.
func (w *Writer) Waiting(ctx context.Context, p *store.Project) ([]Planned, error) {
	t := w.DB.Tracker(p.ID)
	settings, err := t.Writing(ctx)
	if err != nil {
		return nil, err
	}
	sync, err := t.Sync(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil || sync.Imports > 0 && !sync.Imported {
		return nil, err
	}
	return w.plan(ctx, p, settings, sync.Baseline, maxPreviewed)
}

// Example returns the comment as it reads for one of a project's duplicates, or "" if it has none.
func (w *Writer) Example(ctx context.Context, p *store.Project) (string, error) {
	ids, err := w.DB.Tracker(p.ID).Groups(ctx, p.Name, false, 0, 1)
	if err != nil || len(ids) == 0 {
		return "", err
	}
	c, err := w.DB.Cluster(ctx, ids[0])
	if err != nil {
		return "", err
	}
	if first := original(c.OwnIssues(p.Name)); first != nil {
		return w.duplicateComment(p, c, first), nil
	}
	return "", nil
}

func (w *Writer) plan(ctx context.Context, p *store.Project, settings store.Writing, baseline, limit int) (plan []Planned, err error) {
	if settings.Reopen {
		if plan, err = w.planReopenings(ctx, p, cmp.Or(settings.ReopenSince, settings.Since), limit); err != nil {
			return nil, err
		}
	}
	t := w.DB.Tracker(p.ID)
	for _, kind := range []struct {
		name  string
		on    bool
		since time.Time
	}{{WriteComment, settings.Comment, settings.CommentSince}, {WriteLabel, settings.Label != "", settings.LabelSince}} {
		if !kind.on {
			continue
		}
		issues, err := t.Newcomers(ctx, p.Name, baseline, cmp.Or(kind.since, settings.Since), kind.name, limit)
		if err != nil {
			return nil, err
		}
		for _, issue := range slices.Backward(issues) {
			clusters, err := t.Clusters(ctx, issue.ID)
			if err != nil {
				return nil, err
			}
			next := Planned{Kind: kind.name, Issue: issue, Text: w.commentFor(p, clusters, issue), name: kind.name}
			if next.Kind == WriteLabel {
				if next.Text == retraction {
					continue
				}
				next.Text = settings.Label
			}
			plan = append(plan, next)
		}
	}
	return w.unmade(ctx, p, plan)
}

func (w *Writer) commentFor(p *store.Project, clusters []*triage.Cluster, issue *triage.Issue) string {
	for _, c := range clusters {
		if first := original(c.OwnIssues(p.Name)); first != nil && first.Number < issue.Number {
			return w.duplicateComment(p, c, first)
		}
	}
	return retraction
}

// original returns the oldest issue that was not itself closed as a duplicate, if there is one.
func original(issues []*triage.Issue) *triage.Issue {
	if len(issues) == 0 {
		return nil
	}
	return issues[max(0, slices.IndexFunc(issues, func(i *triage.Issue) bool { return i.StateReason != "duplicate" }))]
}

// planReopenings picks for each regression the issue whose fix did not hold, or else the
// oldest. An open duplicate does not stand in for it, but one reopened issue is enough.
func (w *Writer) planReopenings(ctx context.Context, p *store.Project, since time.Time, limit int) (plan []Planned, err error) {
	t := w.DB.Tracker(p.ID)
	events, err := t.Regressions(ctx, since, limit)
	if err != nil {
		return nil, err
	}
	for _, e := range events {
		c, err := w.DB.Cluster(ctx, e.ClusterID)
		if err != nil {
			return nil, err
		}
		issues := c.OwnIssues(p.Name)
		if len(issues) == 0 || slices.ContainsFunc(issues, func(i *triage.Issue) bool { return i.StateReason == "reopened" }) {
			continue
		}
		name := fmt.Sprint(WriteReopen, " ", e.ID)
		if made, err := t.Wrote(ctx, name); err != nil {
			return nil, err
		} else if made {
			continue
		}
		issue := original(issues)
		if at := slices.IndexFunc(issues, func(i *triage.Issue) bool { return i.ClosedAt.Equal(c.ResolvedAt) }); at >= 0 {
			issue = issues[at]
		}
		if issue.State == "closed" && !issue.Locked {
			plan = append(plan, Planned{Kind: WriteReopen, Issue: issue, Text: w.regressionComment(p, c, issue, e.Detail), name: name})
		}
	}
	return plan, nil
}

// unmade leaves out what has been written. Only a comment is ever brought up to date.
func (w *Writer) unmade(ctx context.Context, p *store.Project, plan []Planned) (left []Planned, err error) {
	for _, next := range plan {
		made, err := w.DB.Tracker(p.ID).Write(ctx, next.Issue.ID, next.name)
		switch {
		case errors.Is(err, store.ErrNotFound):
			if next.Text != retraction {
				left = append(left, next)
			}
		case err != nil:
			return nil, err
		case made.At.IsZero(), next.Kind == WriteComment && made.CommentID != 0 && made.Body != next.Text:
			left = append(left, next)
		}
	}
	return left, nil
}
