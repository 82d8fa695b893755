package ingest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/store"
)

// ancestryWait bounds what GitHub may add to a report's answer, in all.
const ancestryWait = 2 * time.Second

// judge gives the verdict on a crash that belongs in c, which may be nil, before it is counted there.
func judge(c *store.Cluster, dc *draftCrash) store.Verdict {
	switch {
	case dc.incomplete:
		return store.VerdictIncomplete
	case c == nil, c.Status == store.StatusOpen && c.OnlyBranch != "" && c.OnlyBranch == dc.crash.SideBranch:
		return store.VerdictNew
	case c.Status != store.StatusResolved:
		return store.VerdictKnown
	}
	has, known := dc.hasFix[c.FixCommit]
	if !known {
		has, known = version.HasFix(dc.crash.Version, c.FixedIn)
	}
	switch {
	case !known:
		return store.VerdictRecurred
	case has:
		return store.VerdictRegression
	default:
		return store.VerdictFixed
	}
}

// flagFor says what a verdict asks of a resolved cluster's maintainers.
func flagFor(c *store.Cluster, dc *draftCrash, verdict store.Verdict, trusted bool) store.Flag {
	switch {
	case verdict == store.VerdictRecurred && !dc.crash.CreatedAt.Before(c.ResolvedAt):
		return store.FlagRecurred
	case verdict != store.VerdictRegression || dc.crash.SideBranch != "":
		return ""
	case trusted:
		return store.FlagRegression
	default:
		return store.FlagUnconfirmed
	}
}

// faultNote warns when a crash that came back dereferenced something else.
func faultNote(c *store.Cluster, dc *draftCrash, verdict store.Verdict) string {
	if verdict != store.VerdictRegression && verdict != store.VerdictRecurred ||
		c.FaultAddress == "" || dc.faultAddress == "" || c.FaultAddress == dc.faultAddress {
		return ""
	}
	return fmt.Sprintf(" The fault address is %s, and was %s before the fix, so this may be another bug at the same site.", dc.faultAddress, c.FaultAddress)
}

// askAncestry learns, before the project is locked, whether the build has the
// fixing commits of the clusters that its crashes match.
func (in *Ingester) askAncestry(ctx context.Context, p *store.Project, d *draft) error {
	var signatures []string
	for _, dc := range d.crashes {
		if in.opts.Ancestry != nil && d.report.Commit+dc.crash.Version != "" {
			signatures = append(signatures, dc.crash.Signature)
		}
	}
	if may, err := in.store.MayBeFixedByCommit(ctx, p, signatures); err != nil || !may {
		return err
	}
	b, err := newBatch(ctx, in.store, p, []*draft{d})
	if err != nil {
		return err
	}
	asking, cancel := context.WithTimeout(ctx, ancestryWait)
	defer cancel()
	for _, dc := range d.crashes {
		placement, _, err := b.locate(ctx, dc)
		if err != nil {
			return err
		}
		c := b.clusters[placement.Cluster]
		if c == nil || c.Status != store.StatusResolved || c.FixCommit == "" {
			continue
		}
		build := cmp.Or(d.report.Commit, version.Commit(dc.crash.Version))
		// A release's tag serves too, but fixed_in comes first: it knows of backports.
		if build == "" && len(c.FixedIn) == 0 && version.Valid(dc.crash.Version) {
			build = dc.crash.Version
		}
		if build == "" {
			continue
		}
		if has, known := in.opts.Ancestry(asking, p, c.FixCommit, build); known {
			dc.hasFix = map[string]bool{c.FixCommit: has}
		}
	}
	return nil
}
