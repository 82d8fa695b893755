package maintain

import (
	"context"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/store"
)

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
