package flaky

import (
	"os"
	"sync"
	"testing"
	"time"
)

func TestPasses(t *testing.T) { t.Log("fine") }

func TestPanics(t *testing.T) {
	t.Run("empty", func(*testing.T) { lastOf(nil) })
}

func TestRaces(*testing.T) {
	var c counter
	var other sync.WaitGroup
	other.Go(func() { c.bump() })
	time.Sleep(100 * time.Millisecond)
	c.bump()
	other.Wait()
}

func TestTimesOut(*testing.T) { awaitReply() }

func TestHangs(*testing.T) {
	_ = os.WriteFile(os.Getenv("STARTED"), nil, 0o600) // for a script that waits for this test
	var a, b account
	var bothHeld sync.WaitGroup
	bothHeld.Add(2)
	go b.transfer(&a, &bothHeld)
	a.transfer(&b, &bothHeld)
}
