package clock_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/internal/clock/clocktest"
)

var noon = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func TestACachedValueExpires(t *testing.T) {
	c := clocktest.Stopped(noon)
	cache := clock.NewCache[string, int](c, 10, time.Minute)
	cache.Add("shelves", 7)
	c.Advance(time.Minute - 1)
	if n, ok := cache.Get("shelves"); n != 7 || !ok {
		t.Errorf("just before its end: got %d, %t", n, ok)
	}
	c.Advance(1)
	if n, ok := cache.Get("shelves"); n != 0 || ok {
		t.Errorf("at its end: got %d, %t", n, ok)
	}
}

func TestAdvancingWakesOnlyThoseThatAreDue(t *testing.T) {
	for name, c := range map[string]*clocktest.Clock{"stopped": clocktest.Stopped(noon), "running": clocktest.Running()} {
		hour, day := c.After(time.Hour), c.After(24*time.Hour)
		c.Advance(time.Hour)
		if len(hour) != 1 || len(day) != 0 {
			t.Errorf("%s: an hour's wait ended %d times, and a day's %d", name, len(hour), len(day))
		}
	}
}

func TestATimeoutEndsOnlyWhenTheTestSaysSo(t *testing.T) {
	c := clocktest.Running()
	ctx, cancel := c.WithTimeout(t.Context(), time.Second)
	defer cancel()
	c.Advance(time.Hour)
	if ctx.Err() != nil {
		t.Fatal("it ended by itself")
	}
	c.Expire()
	if err := clock.Sleep(ctx, c, time.Hour); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
