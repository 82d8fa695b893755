package mirror

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/source"
)

var errFull = errors.New("the cache of repositories is full: raise --source-cache, or turn another project's source off")

const (
	maxFetchTime = 30 * time.Minute
	// measurePeriod is how long a download can run past the cache's limit.
	measurePeriod = 250 * time.Millisecond
)

var mirrorName = regexp.MustCompile(`^\d+-[0-9a-f]{16}\.git$`)

func (s *Service) dirOf(projectID int64, remote source.Remote) string {
	if remote.Local() {
		return remote.String()
	}
	sum := sha256.Sum256([]byte(remote.String()))
	return filepath.Join(s.config.Dir, fmt.Sprintf("%d-%x.git", projectID, sum[:8]))
}

// fetchWithinLimit gives up, and drops the mirror, once the cache is over its limit.
func (s *Service) fetchWithinLimit(ctx context.Context, m *mirror, remote source.Remote) error {
	dir, limit := m.dir, s.config.Limit
	if !m.on() { // a new mirror that nobody asked for leaves room for the others
		limit -= limit / 4
	}
	release, err := acquire(ctx, s.fetching)
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := context.WithTimeoutCause(ctx, maxFetchTime, errors.New("the fetch took over half an hour"))
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	before := sizeOf(dir)
	// Only a mirror that grows is to blame.
	overflows := func() bool { return sizeOf(s.config.Dir) > limit && sizeOf(dir) > before }
	go func() {
		for clock.Sleep(ctx, clock.System, measurePeriod) == nil {
			if overflows() {
				abort(errFull)
			}
		}
	}()
	err = remote.Fetch(ctx, dir)
	if errors.Is(err, errFull) || overflows() {
		return errors.Join(errFull, os.RemoveAll(dir))
	}
	// Git leaves the pack of a fetch that was cut off.
	partial, _ := filepath.Glob(filepath.Join(dir, "objects", "pack", "tmp_*")) // fails only on a bad pattern
	for _, file := range partial {
		err = errors.Join(err, os.Remove(file))
	}
	return err
}

func acquire(ctx context.Context, slots chan struct{}) (release func(), err error) {
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// sizeOf passes over the files that git removes meanwhile.
func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// removeUnused deletes the mirrors of projects that are gone, or whose source is off or elsewhere.
func (s *Service) removeUnused(mirrors map[int64]*mirror) error {
	used := map[string]bool{}
	for _, m := range mirrors {
		used[m.dir] = true
	}
	entries, err := os.ReadDir(s.config.Dir)
	if err != nil { // nothing has been fetched, or a fetch will tell what is wrong
		return nil //nolint:nilerr
	}
	for _, entry := range entries {
		if dir := filepath.Join(s.config.Dir, entry.Name()); mirrorName.MatchString(entry.Name()) && !used[dir] {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return err
}
