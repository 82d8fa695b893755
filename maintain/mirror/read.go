package mirror

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
)

// Anyone who posts a crash may see these, so they name no address or path. Status has the detail.
var (
	errFetching   = errors.New("the repository is still being fetched")
	errNotFetched = errors.New("the repository could not be fetched")
	errUnreadable = errors.New("the repository could not be read")
)

// quickFetch is how long a first fetch is worth waiting for. One that takes longer may take minutes.
const quickFetch = 5 * time.Second

// Read calls do with a project's repository, once few enough others are reading.
// It does nothing if the source is off. Anyone may be shown its errors.
func (s *Service) Read(ctx context.Context, projectID int64, do func(*source.Repo) error) error {
	m := s.of(projectID)
	if m == nil {
		return nil
	}
	if m.current.Load().state() == Fetching && s.db.Clock().Since(m.started) < quickFetch {
		select {
		case <-m.tried:
		case <-ctx.Done():
		}
	}
	now := m.current.Load()
	switch {
	case now.repo == nil && now.failure != nil:
		return errNotFetched
	case now.repo == nil:
		return errFetching
	}
	release, err := acquire(ctx, s.reading)
	if err != nil {
		return err
	}
	defer release()
	if err = do(now.repo); err == nil || ctx.Err() != nil {
		return err
	}
	// History may have been rewritten, and the old objects dropped.
	slog.Warn("could not read a project's source", "project", m.setting.Project, "error", err)
	m.wake()
	return errUnreadable
}

// Find serves as [ingest.Options.Source]. A crash that it cannot serve now is placed again after the next fetch.
func (s *Service) Find(ctx context.Context, p *store.Project, c *parse.Crash, f *cluster.Fingerprint) (found *source.Finding, err error) {
	m := s.of(p.ID)
	if m == nil {
		if first := s.started(p.ID); first != nil && first.current.Load().failure == nil {
			first.wake() // its first fetch is under way, and may place the stored crashes before this one is among them
		}
		return nil, nil
	}
	opts := p.Grouping(c.Frames)
	if repo := m.current.Load().repo; repo != nil {
		if found, ok := repo.Known(c, f, opts); ok {
			return found, nil
		}
	}
	err = s.Read(ctx, p.ID, func(repo *source.Repo) (err error) {
		found, err = repo.Find(ctx, c, f, opts)
		return err
	})
	// After a failure, only time or a maintainer brings another attempt.
	if (err != nil || found != nil && found.Unknown) && m.current.Load().failure == nil {
		m.wake()
	}
	return found, err
}

// Ancestry reports whether the build at a commit or tag has a fix, or a cherry-pick of it.
func (s *Service) Ancestry(ctx context.Context, p *store.Project, fix, build string) (has, known bool) {
	if m := s.of(p.ID); m == nil || m.current.Load().repo == nil { // a post has waited for it once already
		return false, false
	}
	err := s.Read(ctx, p.ID, func(repo *source.Repo) (err error) {
		has, known, err = repo.HasFix(ctx, build, fix)
		return err
	})
	return has, known && err == nil
}

// FirstRelease returns the first release that has a fixing commit, or "" if the mirror knows of none.
func (s *Service) FirstRelease(ctx context.Context, p *store.Project, fix string) (tag string) {
	// Whoever asks has GitHub to fall back on, and Read has logged the error.
	_ = s.Read(ctx, p.ID, func(repo *source.Repo) (err error) {
		tag, err = repo.FirstRelease(ctx, fix)
		return err
	})
	return tag
}
