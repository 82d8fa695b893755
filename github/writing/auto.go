package writing

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
)

const (
	// autoActor is whom a cluster's history names for an issue that nobody asked for.
	autoActor = "dejapanic"
	maxPerDay = 100
	// PreviewDays is how far back a preview looks.
	PreviewDays = 7
)

func (w *Writer) checkAuto(auto store.AutoFiling) error {
	switch {
	case !w.Access.HasCredentials():
		return errNoCredentials
	case !auto.New && auto.Count == 0, auto.Count < 0:
		return problem.Invalid("choose new crashes, or a count of at least 1, or both")
	case auto.PerDay < 1 || auto.PerDay > maxPerDay:
		return problem.Invalid("the daily limit is from 1 to %d issues", maxPerDay)
	}
	return nil
}

// SetAuto turns filing by itself on from now, or with nil off.
func (w *Writer) SetAuto(ctx context.Context, projectID int64, auto *store.AutoFiling) error {
	if auto != nil {
		if err := w.checkAuto(*auto); err != nil {
			return err
		}
	}
	return w.DB.Tracker(projectID).EditWriting(ctx, func(settings *store.Writing) error {
		if auto != nil {
			auto.Since = w.DB.Now()
			auto.Filed = cmp.Or(settings.Auto, auto).Filed
		}
		settings.Auto, settings.LastError = auto, ""
		return nil
	})
}

// PreviewAuto lists the clusters that would be due an issue, had filing been on for the last [PreviewDays].
func (w *Writer) PreviewAuto(ctx context.Context, p *store.Project, auto store.AutoFiling) ([]*triage.Cluster, error) {
	if err := w.checkAuto(auto); err != nil {
		return nil, err
	}
	auto.Since = w.DB.Now().AddDate(0, 0, -PreviewDays)
	return w.DB.Tracker(p.ID).Unfiled(ctx, auto, maxPreviewed)
}

// DraftFor words the issue for a cluster, from its sample.
func (w *Writer) DraftFor(ctx context.Context, p *store.Project, c *triage.Cluster) (Draft, error) {
	sample, err := kept.SampleOf(ctx, w.DB, c)
	if errors.Is(err, store.ErrNotFound) {
		return Draft{}, problem.Conflict("no text of cluster %d's crashes is kept, so there is nothing to put in an issue", c.ID)
	}
	if err != nil {
		return Draft{}, err
	}
	sample.Version = cmp.Or(sample.Row.Version, sample.Version)
	return w.Draft(p, c, c.Title, sample.Crash, nil), nil
}

// fileDue files the issues that are due, within the day's limit.
func (s sender) fileDue(ctx context.Context, p *store.Project, auto *store.AutoFiling) error {
	if auto == nil {
		return nil
	}
	due, err := s.tracker.Unfiled(ctx, *auto, maxPerDay)
	if err != nil || len(due) == 0 {
		return err
	}
	repo, err := s.prepareFiling(ctx, p)
	if err != nil {
		return err
	}
	if !p.Public && !repo.Private {
		return problem.New(http.StatusForbidden, "no issue was filed, since the project is private and its repository is public")
	}
	for _, c := range due {
		d, err := s.writer.DraftFor(ctx, p, c)
		if err == nil {
			err = s.spendDaily(ctx, c.ID)
		}
		if err == nil {
			err = s.fileOnce(ctx, p, repo, c.ID, d, autoActor)
		}
		// A conflict is about one cluster: it has no text, or has just got its issue.
		if refusal, ok := errors.AsType[*problem.Error](err); ctx.Err() != nil || err != nil && (!ok || refusal.Status != http.StatusConflict) {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

// spendDaily counts a cluster against the day's limit, once however often its filing is tried.
func (s sender) spendDaily(ctx context.Context, clusterID int64) error {
	return s.tracker.EditWriting(ctx, func(writing *store.Writing) error {
		auto := writing.Auto
		if auto == nil {
			return problem.Conflict("filing has been turned off")
		}
		filed := map[int64]time.Time{}
		maps.Copy(filed, auto.Filed)
		maps.DeleteFunc(filed, func(id int64, at time.Time) bool { return id == clusterID || s.clock().Since(at) > 24*time.Hour })
		if len(filed) >= auto.PerDay {
			return problem.New(http.StatusTooManyRequests, "the limit of %d issues a day is reached", auto.PerDay)
		}
		filed[clusterID], auto.Filed = s.clock().Now(), filed
		return nil
	})
}
