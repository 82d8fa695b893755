package flaky

import (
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
	go c.bump()
	time.Sleep(100 * time.Millisecond)
	c.bump()
}

func TestTimesOut(*testing.T) { awaitReply() }

func TestHangs(*testing.T) {
	var a, b account
	var bothHeld sync.WaitGroup
	bothHeld.Add(2)
	go b.transfer(&a, &bothHeld)
	a.transfer(&b, &bothHeld)
}
