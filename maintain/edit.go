package maintain

import (
	"cmp"
	"context"
	"errors"
	"regexp"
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
		if err := tx.SaveChange(ctx, c, events); err != nil || edit.Title == nil || *edit.Title == c.Title {
			return err
		}
		c.Title = redact.String(strings.Join(strings.Fields(*edit.Title), " "))
		c.Renamed = c.Title != ""
		if err := refresh(ctx, tx, c); err != nil {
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

// EndIgnores opens the clusters that were ignored until now.
func (s *Service) EndIgnores(ctx context.Context) error {
	ids, err := s.db.IgnoredUntilNow(ctx)
	for _, id := range ids {
		err = errors.Join(err, s.changeCluster(ctx, id, func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
			return tx.SaveChange(ctx, c, triage.OnTime(c, tx.Now()))
		}))
	}
	return err
}
