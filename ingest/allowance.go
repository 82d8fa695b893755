package ingest

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/dejapanic/dejapanic/parse"
)

// What a report stores follows what was sent. A crash of a hundred bytes can start
// a cluster of ten thousand, so a stranger's report keeps only as many as its size
// pays for: ten times that size and 192 KiB, for crashes and search together.
const (
	crashBytesPerByte, freeCrashBytes   = 8, 128 << 10
	searchBytesPerByte, freeSearchBytes = 2, 64 << 10
	// maxStrangerSignatures keeps the project's lock short even when each must be placed.
	maxStrangerSignatures = 50

	// About what these take on SQLite, with their indexes, besides the texts that vary.
	crashBytes     = 1200
	signatureBytes = 10 << 10
	searchRowBytes = 100

	// No report, trusted or not, adds more rows than these to the search index.
	maxSearchRowsEach, maxSearchRows = 1000, 20_000
)

// bound holds a report to what its size allows, and says what it has left out.
func (in *Ingester) bound(r *pendingReport, size int64) {
	searchRows := int64(maxSearchRows)
	if in.opts.StrangerBudget > 0 && !r.report.Trusted {
		r.charged = r.issue == nil // an import is the maintainers' own choice
		r.keepWithin(freeCrashBytes + crashBytesPerByte*size)
		searchRows = min(searchRows, (freeSearchBytes+searchBytesPerByte*size)/searchRowBytes)
	}
	indexed := map[string]bool{}
	for _, c := range r.crashes {
		indexed[c.Row.Signature] = true
		if c.Row.Test != "" {
			indexed[c.Row.Signature+c.Row.Test] = true
		}
	}
	r.searchRows = min(maxSearchRowsEach, int(searchRows)/len(indexed))
}

// keepWithin costs every signature as if it were new, so that the answer does not depend on what is stored.
func (r *pendingReport) keepWithin(bytes int64) {
	all, signatures := len(r.crashes), map[string]bool{}
	leftOut := map[*pendingCrash]bool{}
	for _, traces := range []bool{false, true} { // logged errors must not crowd out a graver crash
		for _, c := range r.crashes {
			if (c.Row.Kind == parse.KindTrace) != traces {
				continue
			}
			unseen := !signatures[c.Row.Signature]
			cost := c.cost(unseen)
			leftOut[c] = len(signatures) > 0 && (cost > bytes || unseen && len(signatures) == maxStrangerSignatures)
			if !leftOut[c] {
				bytes, signatures[c.Row.Signature] = bytes-cost, true
			}
		}
	}
	r.crashes = slices.DeleteFunc(r.crashes, func(c *pendingCrash) bool { return leftOut[c] })
	if len(r.crashes) < all {
		r.warn(fmt.Sprintf("Without a token, a report of this size keeps only so many crashes: %d of its %d were left out. Send them on their own, or with a token.",
			all-len(r.crashes), all))
	}
}

// cost estimates the bytes that a crash stores, without the search index.
func (c *pendingCrash) cost(unseen bool) int64 {
	described := len(c.Row.Message)
	if c.Row.Site != nil {
		described += len(c.Row.Site.Func) + len(c.Row.Site.File)
	}
	// Its version, test and branch are in the summary tables and their indexes too.
	bytes := crashBytes + len(c.text.String()) + described + len(c.Row.TestPackage) + len(c.Row.FuzzInput) + len(c.Row.LogFile) + len(c.Row.Labels) +
		5*(len(c.Row.Version)+len(c.Row.Test)+len(c.Row.SideBranch))
	if unseen {
		stacks, _ := json.Marshal([]any{c.Fingerprint, c.Frames}) // strings and numbers cannot fail
		bytes += signatureBytes + described + len(stacks)
	}
	return int64(bytes)
}
