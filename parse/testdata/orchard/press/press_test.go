package press

import (
	"testing"
	"time"
)

func TestWeigh(t *testing.T) {
	t.Run("empty", func(*testing.T) { weigh(&Crate{}) })
}

func TestDrain(t *testing.T) {
	t.Run("idle", func(*testing.T) { new(Queue).Drain() })
}

func TestCount(t *testing.T) {
	count := 0
	go func() { count = 1 }()
	time.Sleep(50 * time.Millisecond)
	count = 2 // site: race
	_ = count
}
