package source

import (
	"context"
	"strings"

	"github.com/dejapanic/dejapanic/internal/version"
)

// Tag says whether the repository has a release or commit of some name. If it has not, meant is
// the release that the name looks like a slip for, and latest the highest of its series. Either may be empty.
func (r *Repo) Tag(ctx context.Context, name string) (found bool, meant, latest string, err error) {
	if _, found, err = r.named(ctx, name); found || err != nil {
		return found, "", "", err
	}
	// Dots and final zeros are what gets lost.
	bare := func(v string) string { return strings.TrimRight(strings.NewReplacer(".", "", "v", "").Replace(v), "0") }
	for _, b := range r.releases {
		if bare(b.Tag) == bare(name) {
			meant = b.Tag
		}
		if version.Comparable(b.Tag, name) && (latest == "" || version.Newer(b.Tag, latest)) {
			latest = b.Tag
		}
	}
	return false, meant, latest, nil
}
