package maintain

import (
	"context"
	"errors"
	"reflect"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

// Redaction counts what [Service.Redact] did.
type Redaction struct {
	// Reports were read, and Changed of them held a secret.
	Reports, Changed int
	// Others counts the titles, reasons and lines of history that held one.
	Others int
}

const redactStep = 100

// Redact applies today's rules to all that a project has stored. Signatures and
// clusters stay as they are. It can be stopped and run again, also beside a running server.
func (s *Service) Redact(ctx context.Context, projectID int64) (done Redaction, err error) {
	for after := ""; ; {
		reports, err := s.db.ReportsAfter(ctx, projectID, after, redactStep)
		if err != nil {
			return done, err
		}
		if len(reports) == 0 {
			break
		}
		for _, r := range reports {
			changed, err := s.redactReport(ctx, r)
			if err != nil {
				return done, err
			}
			done.Reports, after = done.Reports+1, r.ID
			if changed {
				done.Changed++
			}
		}
	}
	if err := s.redactSignatures(ctx, projectID); err != nil {
		return done, err
	}
	if done.Others, err = s.db.RewriteTexts(ctx, projectID, redact.String); err != nil {
		return done, err
	}
	ids, err := s.db.ClusterIDs(ctx, projectID)
	if err != nil {
		return done, err
	}
	stages := make([]stage, len(ids))
	for i, id := range ids {
		stages[i] = unlessGone(onCluster(id, redactCluster))
	}
	return done, s.change(ctx, projectID, stages...)
}

// unlessGone lets a stage's subject be deleted while the stage waits for its turn.
func unlessGone(do stage) stage {
	return func(ctx context.Context, tx *store.Tx) error {
		if err := do(ctx, tx); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		return nil
	}
}

// redactCluster makes its title and search words afresh. A title is a message
// cut short, in which the rules may no longer know a secret.
func redactCluster(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
	title := c.Title
	if err := refresh(ctx, tx, c); err != nil || c.Title == title {
		return err
	}
	return tx.ForgetQuotes(ctx, c, "The reason quoted a secret.")
}

func (s *Service) redactReport(ctx context.Context, r *store.Report) (changed bool, err error) {
	text, err := s.db.ReportText(ctx, r.ID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return false, err
	}
	changed = ingest.RedactStored(r, string(text))
	stages := []stage{func(ctx context.Context, tx *store.Tx) error { return tx.ReplaceReport(ctx, r) }}
	for _, listed := range r.Crashes {
		if reflect.DeepEqual(listed, ingest.RedactStoredCrash(listed)) {
			continue
		}
		stages = append(stages, unlessGone(func(ctx context.Context, tx *store.Tx) error {
			c, err := tx.Crash(ctx, r.ProjectID, listed.ID) // it may have moved since it was listed
			if err != nil {
				return err
			}
			return tx.ReplaceCrash(ctx, c, ingest.RedactStoredCrash(c))
		}))
	}
	if !changed && len(stages) == 1 {
		return false, nil
	}
	return true, s.change(ctx, r.ProjectID, stages...)
}

func (s *Service) redactSignatures(ctx context.Context, projectID int64) error {
	for after := int64(0); ; {
		signatures, err := s.db.SignaturesAfter(ctx, projectID, after, redactStep)
		if err != nil || len(signatures) == 0 {
			return err
		}
		var stages []stage
		for _, listed := range signatures {
			after = listed.ID
			if !redactSignature(listed) {
				continue
			}
			stages = append(stages, unlessGone(func(ctx context.Context, tx *store.Tx) error {
				g, err := tx.Signature(ctx, projectID, listed.Value)
				if err != nil || !redactSignature(g) {
					return err
				}
				return tx.SaveSignature(ctx, g)
			}))
		}
		if err := s.change(ctx, projectID, stages...); err != nil {
			return err
		}
	}
}

// redactSignature reports whether it found a secret.
func redactSignature(g *store.Signature) (changed bool) {
	clean := func(text *string, redacted func(string) string) {
		fresh := redacted(*text)
		changed, *text = changed || fresh != *text, fresh
	}
	clean(&g.Fingerprint.Message, redact.String)
	clean(&g.Fingerprint.Version, redact.String)
	stacks := [][]parse.Frame{g.Frames}
	for _, stack := range g.Fingerprint.Stacks {
		stacks = append(stacks, stack.Frames)
	}
	for _, frames := range stacks {
		for i := range frames {
			clean(&frames[i].File, redact.Path)
		}
	}
	return changed
}
