package maintain

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/store"
)

// Edit changes a cluster's status or title, and returns the result.
func (s *Service) Edit(ctx context.Context, id int64, edit triage.Edit) (*triage.Cluster, error) {
	if err := s.changeCluster(ctx, id, editing(edit)); err != nil {
		return nil, err
	}
	return s.db.Cluster(ctx, id)
}

// EditAll makes one edit to several clusters of a project.
func (s *Service) EditAll(ctx context.Context, projectID int64, ids []int64, edit triage.Edit) error {
	stages := make([]stage, len(ids))
	for i, id := range ids {
		stages[i] = onCluster(id, editing(edit))
	}
	return s.change(ctx, projectID, stages...)
}

func editing(edit triage.Edit) func(context.Context, *store.Tx, *triage.Cluster) error {
	return func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
		edit.At = cmp.Or(edit.At, tx.Now())
		events, err := triage.OnEdit(c, edit)
		if err != nil {
			return err
		}
		if edit.Assignee != nil {
			name := strings.TrimPrefix(strings.TrimSpace(*edit.Assignee), "@")
			if utf8.RuneCountInString(name) > 100 || !assigneeName.MatchString(name) {
				return problem.Invalid("an assignee is a name such as a GitHub login, of at most 100 letters, digits, spaces and ._/-")
			}
			if name != c.Assignee {
				c.Assignee, events = name, append(events, triage.Event{Actor: edit.Actor, Action: triage.ActionAssigned, Detail: name})
			}
		}
		if err := record(ctx, tx, c, events); err != nil || edit.Title == nil || *edit.Title == c.Title {
			return err
		}
		c.Title = redact.String(strings.Join(strings.Fields(*edit.Title), " "))
		c.Renamed = c.Title != ""
		if err := Refresh(ctx, tx, c); err != nil {
			return err
		}
		renamed := triage.Event{Actor: edit.Actor, Action: triage.ActionRenamed}
		if c.Renamed { // its own title is a report's text, which the history must not outlive
			renamed.Detail = c.Title
		}
		return tx.AddEvents(ctx, c.ID, renamed)
	}
}

var assigneeName = regexp.MustCompile(`^[\pL\d ._/-]*$`)

const maxCommentBytes = 4000

// Comment adds to a cluster's history, and returns the new line.
func (s *Service) Comment(ctx context.Context, clusterID int64, text, actor string) (added *triage.Event, err error) {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	if text == "" || len(text) > maxCommentBytes {
		return nil, problem.Invalid("a comment needs some text, and may have %d bytes", maxCommentBytes)
	}
	err = s.changeCluster(ctx, clusterID, func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
		if err := tx.AddEvents(ctx, c.ID, triage.Event{Actor: actor, Action: triage.ActionCommented, Detail: redact.String(text)}); err != nil {
			return err
		}
		latest, _, err := tx.Events(ctx, c.ID, triage.ActionCommented, store.Page{Limit: 1})
		if err == nil {
			added = latest[0]
		}
		return err
	})
	return added, err
}

// DeleteComment deletes a comment for good.
func (s *Service) DeleteComment(ctx context.Context, clusterID, id int64) error {
	return s.changeCluster(ctx, clusterID, func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
		return tx.DeleteComment(ctx, c.ID, id)
	})
}

// EndIgnores opens the clusters that were ignored until now.
func (s *Service) EndIgnores(ctx context.Context) error {
	ids, err := s.db.IgnoredUntilNow(ctx)
	for _, id := range ids {
		err = errors.Join(err, s.changeCluster(ctx, id, func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
			return record(ctx, tx, c, triage.OnTime(c, tx.Now()))
		}))
	}
	return err
}

// Link ties a cluster to an issue, which it stores too.
func (s *Service) Link(ctx context.Context, clusterID int64, issue *triage.Issue, actor string) error {
	return s.changeCluster(ctx, clusterID, func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
		if err := tx.SaveIssue(ctx, issue); err != nil {
			return err
		}
		if err := tx.Link(ctx, c.ID, issue.ID); err != nil {
			return err
		}
		if slices.ContainsFunc(c.Issues, func(i *triage.Issue) bool { return i.ID == issue.ID }) {
			return nil
		}
		return tx.AddEvents(ctx, c.ID, triage.Event{Actor: actor, Action: triage.ActionLinked, Detail: issue.URL})
	})
}

// Unlink unties a cluster from an issue, also for later imports.
func (s *Service) Unlink(ctx context.Context, clusterID, issueID int64, actor string) error {
	return s.changeCluster(ctx, clusterID, func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
		for _, issue := range slices.Concat(c.Issues, c.Mentions) {
			if issue.ID != issueID {
				continue
			}
			if err := tx.Unlink(ctx, c.ID, issueID); err != nil {
				return err
			}
			return tx.AddEvents(ctx, c.ID, triage.Event{Actor: actor, Action: triage.ActionUnlinked, Detail: issue.URL})
		}
		return store.ErrNotFound
	})
}
