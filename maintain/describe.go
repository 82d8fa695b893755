package maintain

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store"
)

// maxSamples is how many of a cluster's signatures are looked at for its name.
const maxSamples = 200

// refresh names a cluster and indexes it for search afresh, after signatures have come or gone, and saves it.
func refresh(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
	if err := describe(ctx, tx, c); err != nil {
		return err
	}
	if err := ensureRepresentative(ctx, tx, c); err != nil {
		return err
	}
	return tx.Reindex(ctx, c)
}

func describe(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
	samples, err := tx.Samples(ctx, c.ID, maxSamples)
	if err != nil {
		return err
	}
	named := ingest.Signed{Row: store.Crash{Kind: c.Kind, Message: c.Message, Site: c.Site}}
	var g *store.Signature
	if crash := titleCrash(c, samples); crash != nil {
		named.Row = *crash
		g, err = tx.Signature(ctx, c.ProjectID, crash.Signature)
	} else { // retention has left only counts
		var first []*store.Signature
		first, err = tx.Signatures(ctx, c.ID, 1)
		if len(first) > 0 {
			g, named.Row.Message = first[0], first[0].Fingerprint.Message
		}
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if g != nil { // an incomplete crash that a maintainer placed has none
		named.Fingerprint, named.Frames = g.Fingerprint, g.Frames
		// A crash that was split off shares its signature with others, whose words are not its own.
		if named.Row.ID != g.Sample && named.Row.Pinned {
			named.Fingerprint.Message = messageOf(&named.Row)
		}
	}
	named.Describe(tx.Project, c)
	return tx.SaveCluster(ctx, c)
}

// ensureRepresentative keeps a cluster matchable after its representative has left.
func ensureRepresentative(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
	heads, err := tx.SignatureHeads(ctx, c.ID, maxSamples)
	// What a rule has caught says nothing of other crashes like it.
	heads = slices.DeleteFunc(heads, func(g *store.Signature) bool { return rule.Signed(g.Value) })
	if err != nil || len(heads) == 0 || slices.ContainsFunc(heads, func(g *store.Signature) bool { return g.Represents }) {
		return err
	}
	g, err := tx.Signature(ctx, c.ProjectID, heads[0].Value)
	if err != nil {
		return err
	}
	g.Represents = true
	return tx.SaveSignature(ctx, g)
}

// titleCrash picks the crash that a cluster is named for, or nil if there are none. A
// trusted crash is preferred, and then the crash that it is named for now, so that a merge does not rename it.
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
