package ingest

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dejapanic/dejapanic/store"
)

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
		unseen := b.signatures[c.Row.Signature] == nil && !counted[c.Row.Signature]
		cost += c.cost(unseen)
		if unseen {
			cost += int64(r.searchRows) * searchRowBytes
		}
		counted[c.Row.Signature] = true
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
