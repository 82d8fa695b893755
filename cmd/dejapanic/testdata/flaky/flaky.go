// Package flaky fails in the ways that a CI job does.
package flaky

import (
	"sync"
	"time"
)

func lastOf(items []string) string { return items[len(items)-1] }

type counter struct{ n int }

func (c *counter) bump() { c.n++ }

func awaitReply() {
	for {
		time.Sleep(time.Hour)
	}
}

type account struct{ mu sync.Mutex }

func (a *account) transfer(to *account, bothHeld *sync.WaitGroup) {
	a.mu.Lock()
	defer a.mu.Unlock()
	bothHeld.Done()
	bothHeld.Wait()
	to.mu.Lock()
	defer to.mu.Unlock()
}
