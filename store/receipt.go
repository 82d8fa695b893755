package store

import (
	"context"
	"time"
)

// A receipt says that a live submission has been counted, where no report may be left to say so.
// It is 64 bits of a hash: with ten million on file, one key in a million million is mistaken for a repeat.

// receiptLife outlasts any retry, and a log that is read again before it is rotated.
const receiptLife = 30 * 24 * time.Hour

// Receipts says which of some keys have a receipt.
func (tx *Tx) Receipts(ctx context.Context, keys []string) (map[string]bool, error) {
	byHash, hashes := map[int64]string{}, make([]int64, len(keys))
	for i, key := range keys {
		hashes[i] = hashOf(tx.Project.ID, key)
		byHash[hashes[i]] = key
	}
	hashes, err := queryIn(ctx, tx.Queries, scanValue[int64], `SELECT hash FROM receipts WHERE hash IN (...)`, hashes)
	found := map[string]bool{}
	for _, hash := range hashes {
		found[byHash[hash]] = true
	}
	return found, err
}

// AddReceipts gives each key a receipt.
func (tx *Tx) AddReceipts(ctx context.Context, keys []string) error {
	rows := make([][]any, len(keys))
	for i, key := range keys {
		rows[i] = []any{hashOf(tx.Project.ID, key), dayOf(tx.Now())}
	}
	return tx.insert(ctx, `INSERT INTO receipts (hash, day) VALUES (...) ON CONFLICT DO NOTHING`, rows)
}

// DropOldReceipts deletes the receipts that have expired.
func (s *DB) DropOldReceipts(ctx context.Context) error {
	before := dayOf(s.Now().Add(-receiptLife))
	return s.inUnlockedSteps(ctx, func(q *Queries) (more bool, err error) {
		gone, err := queryAll(ctx, q, scanValue[int64], `DELETE FROM receipts WHERE hash IN (SELECT hash FROM receipts WHERE day < $1 LIMIT 1000) RETURNING 1`, before)
		return len(gone) > 0, err
	})
}
