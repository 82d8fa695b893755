package ingest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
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

	// Anyone's report is held to these rows of the search index.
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
		if indexed[c.row.Signature] = true; c.row.Test != "" {
			indexed[c.row.Signature+c.row.Test] = true
		}
	}
	r.searchRows = min(maxSearchRowsEach, int(searchRows)/len(indexed))
}

// keepWithin takes every signature for an unseen one, so that the answer does not depend on what is stored.
func (r *pendingReport) keepWithin(bytes int64) {
	all, signatures := len(r.crashes), map[string]bool{}
	leftOut := map[*pendingCrash]bool{}
	for _, traces := range []bool{false, true} { // logged errors must not crowd out a graver crash
		for _, c := range r.crashes {
			if (c.row.Kind == parse.KindTrace) != traces {
				continue
			}
			unseen := !signatures[c.row.Signature]
			cost := c.cost(unseen)
			if leftOut[c] = len(signatures) > 0 && (cost > bytes || unseen && len(signatures) == maxStrangerSignatures); !leftOut[c] {
				bytes, signatures[c.row.Signature] = bytes-cost, true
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
	described := len(c.row.Message)
	if c.row.Site != nil {
		described += len(c.row.Site.Func) + len(c.row.Site.File)
	}
	// Its version, test and branch are in the summary tables and their indexes too.
	bytes := crashBytes + len(c.text) + described + len(c.row.TestPackage) + len(c.row.FuzzInput) + len(c.row.Labels) +
		5*(len(c.row.Version)+len(c.row.Test)+len(c.row.SideBranch))
	if unseen {
		stacks, _ := json.Marshal([]any{c.fingerprint, c.frames}) // strings and numbers cannot fail
		bytes += signatureBytes + described + len(stacks)
	}
	return int64(bytes)
}

// BudgetError refuses a stranger's report, because strangers have stored all that they may today.
type BudgetError struct {
	// Until is when they may again.
	Until time.Time
	// RetryAfter is how long that is from the refusal.
	RetryAfter time.Duration
}

func (e *BudgetError) Error() string {
	return "reports without a token have used up today's room in this project: use Only check, or a project's token, or try again after " +
		e.Until.Format("15:04 MST")
}

const day = 24 * time.Hour

// charge takes a stranger's report out of the day's budget, and returns its cost.
func (b *batch) charge(ctx context.Context, r *pendingReport) (cost int64, err error) {
	counted := map[string]bool{}
	for _, c := range r.crashes {
		unseen := b.signatures[c.row.Signature] == nil && !counted[c.row.Signature]
		if cost += c.cost(unseen); unseen {
			cost += int64(r.searchRows) * searchRowBytes
		}
		counted[c.row.Signature] = true
	}
	spent, err := b.tx.SpendOnStrangers(ctx, cost)
	if err == nil && spent-cost >= b.budget {
		err = budgetSpent(b.tx.Now())
	}
	return cost, err
}

func budgetSpent(now time.Time) error {
	until := now.Truncate(day).Add(day)
	return &BudgetError{Until: until, RetryAfter: until.Sub(now)}
}

// sharesOfBudget is how many senders it takes to spend a project's budget.
const sharesOfBudget = 4

// senders counts what each stranger has stored today, on this replica.
type senders struct {
	mu    sync.Mutex
	spent *lru.Cache[senderDay, int64]
}

type senderDay struct {
	project int64
	sender  string
	day     time.Time
}

func newSenders() *senders {
	spent, _ := lru.New[senderDay, int64](1 << 14) // it fails only for a size below 1
	return &senders{spent: spent}
}

// add returns the new sum. A report without a sender has no share of its own.
func (s *senders) add(p *store.Project, sender string, now time.Time, bytes int64) int64 {
	if sender == "" {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := senderDay{p.ID, sender, now.Truncate(day)}
	spent, _ := s.spent.Get(key)
	s.spent.Add(key, spent+bytes)
	return spent + bytes
}
