//go:build slow

package source_test

import (
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/source/sourcetest"
)

func TestASearchThatStopsEarlySaysSo(t *testing.T) {
	t.Parallel()
	repo := must(source.Open(t.Context(), longHistory(t, 8_200, 8_100)))
	history := historyOf(t, repo, sourcetest.Crash(t, "no-buyer", "v1.0.0"), nil)
	if history.Fix != nil || !strings.Contains(history.Note, "a later fix may have been missed") {
		t.Errorf("got %+v", history)
	}
}
