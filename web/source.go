package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/maintain/mirror"
	"github.com/dejapanic/dejapanic/store"
)

func (s *Server) newMirrors(config Config) *mirror.Service {
	if config.Source.Dir == "" {
		config.Source.Dir = defaultSourceDir(config.Database)
	}
	return mirror.New(s.Store, config.Source, mirror.GitHub{URL: config.GitHub.Site.Web.String(), Token: s.GitHub.Access.TokenFor})
}

// defaultSourceDir is one database's own, since a server deletes the mirrors that it has no use for.
func defaultSourceDir(database string) string {
	if !strings.Contains(database, "://") {
		return database + ".source"
	}
	cache, _ := os.UserCacheDir() // empty if there is none
	sum := sha256.Sum256([]byte(database))
	return filepath.Join(cmp.Or(cache, os.TempDir()), "dejapanic", fmt.Sprintf("source-%x", sum[:8]))
}

// hasFix asks the mirror, which also knows of cherry-picks, and then GitHub.
func (s *Server) hasFix(ctx context.Context, p *store.Project, fix, build string, trusted bool) (has, known bool) {
	if has, known := s.Source.Ancestry(ctx, p, fix, build); known {
		return has, true
	}
	return s.GitHub.Syncer.Ancestry(ctx, p, fix, build, trusted)
}

// owners returns who owns a cluster's site by CODEOWNERS, as far as the source has said.
func (s *Server) owners(ctx context.Context, c *triage.Cluster) (owners []string, pending bool, err error) {
	h, err := s.Source.History(ctx, c)
	if h == nil {
		return nil, false, err
	}
	return h.Owners, h.Note == mirror.Searching, err
}
