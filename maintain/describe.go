package maintain

import (
	"cmp"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// titleCrash picks the crash that a cluster is named for, or nil if there are none. A
// trusted one comes first; then its present one, so that a merge does not rename it.
func titleCrash(c *triage.Cluster, oldestFirst []*store.Crash) *store.Crash {
	if len(oldestFirst) == 0 {
		return nil
	}
	merit := func(crash *store.Crash) (n int) {
		sameSite := crash.Site == nil && c.Site == nil && c.Message != "" || crash.Site != nil && c.Site != nil && crash.Site.Func == c.Site.Func
		for _, has := range []bool{crash.Trusted, sameSite, crash.Site != nil, crash.Message == c.Message} {
			if n *= 2; has {
				n++
			}
		}
		return n
	}
	return slices.MaxFunc(oldestFirst, func(a, b *store.Crash) int { return cmp.Compare(merit(a), merit(b)) })
}
