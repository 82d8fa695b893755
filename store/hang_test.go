package store_test

import (
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/store"
)

func TestAHangHasOneVerdictForEveryReader(t *testing.T) {
	h := store.Hang{
		Plain:      &hang.Record{Verdict: hang.Unsure, Summary: "Nothing is surely stuck."},
		WithSource: &hang.Record{Verdict: hang.Stuck, Cause: new(hang.LockOrder), Summary: "It holds till.mu.", Holders: make([]hang.HolderRecord, 2)},
	}
	if told := h.For(false); told.Verdict != hang.Stuck || *told.Cause != hang.LockOrder || strings.Contains(told.Summary, "till.mu") || len(told.Holders) > 0 {
		t.Errorf("someone who may not read the code is told %+v", told)
	}
}
