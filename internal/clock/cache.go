package clock

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Cache remembers each value for a fixed time. When it is full, it forgets the least recently used.
type Cache[K comparable, V any] struct {
	clock   Clock
	life    time.Duration
	entries *lru.Cache[K, entry[V]]
}

type entry[V any] struct {
	value V
	added time.Time
}

// NewCache returns a Cache that holds up to size values, each for life.
func NewCache[K comparable, V any](c Clock, size int, life time.Duration) *Cache[K, V] {
	entries, _ := lru.New[K, entry[V]](max(size, 1)) // it fails only for a size below 1
	return &Cache[K, V]{clock: c, life: life, entries: entries}
}

// Add remembers a value.
func (c *Cache[K, V]) Add(key K, value V) {
	c.entries.Add(key, entry[V]{value, c.clock.Now()})
}

// Get returns a value that has not yet expired.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	e, ok := c.entries.Get(key)
	if !ok || c.clock.Since(e.added) >= c.life {
		return value, false
	}
	return e.value, true
}
