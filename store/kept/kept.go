// Package kept reads the crashes back out of a stored report's text.
package kept

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/parse/logrecord"
	"github.com/dejapanic/dejapanic/store"
)

// The formats of a report's text.
const (
	// formatUnmarked is the first release's. Nothing says where each crash lies in
	// it, and it may hold crashes that the report does not, such as one that a comment quoted.
	formatUnmarked = 1
	// Format is a text of its own for each of the report's crashes, at the place that the crash's row gives.
	Format = 2
)

// Crashes returns a crash for each of a report's stored ones: nil where today's reader no longer finds it.
func Crashes(r *store.Report, text []byte) ([]*parse.Crash, error) {
	if r.TextFormat <= formatUnmarked {
		read, err := parse.Read(bytes.NewReader(text))
		if err != nil {
			return nil, err
		}
		crashes := make([]*parse.Crash, len(r.Crashes))
		for i, at := range Pair(r.Crashes, read.Crashes) {
			if at >= 0 {
				crashes[i] = mended(&read.Crashes[at])
			}
		}
		return crashes, nil
	}
	crashes := make([]*parse.Crash, len(r.Crashes))
	for i := range crashes {
		var err error
		if crashes[i], err = Crash(r, text, i); err != nil {
			return nil, err
		}
	}
	return crashes, nil
}

// Crash is [Crashes] for one crash. It reads no more of the text than it must.
func Crash(r *store.Report, text []byte, index int) (*parse.Crash, error) {
	if index >= len(r.Crashes) {
		return nil, nil
	}
	if r.TextFormat <= formatUnmarked {
		crashes, err := Crashes(r, text)
		if err != nil {
			return nil, err
		}
		return crashes[index], nil
	}
	stored := r.Crashes[index]
	if stored.TextEnd > len(text) {
		return nil, nil
	}
	read, err := parse.Read(bytes.NewReader(text[stored.TextStart:stored.TextEnd]))
	if err != nil || len(read.Crashes) == 0 {
		return nil, err
	}
	return mended(&read.Crashes[0]), nil
}

// Record returns what the log said of a crash besides its stacks.
func Record(r *store.Report, text []byte, index int) logrecord.Record {
	stored := r.Crashes[index]
	if r.TextFormat <= formatUnmarked || stored.TextEnd > len(text) {
		return logrecord.Record{}
	}
	// It stands at the start, and the stacks below it may be many megabytes.
	return logrecord.Read(string(text[stored.TextStart:min(stored.TextEnd, stored.TextStart+2*logrecord.MaxText)]))
}

// Pair finds each stored crash among those read from a text of the first release,
// and returns its index there, or -1. A message alone is not enough to go by: all
// nil dereferences have the same.
func Pair(stored []*store.Crash, read []parse.Crash) []int {
	indexes := make([]int, len(stored))
	signatures := make([]string, len(read))
	next := 0
	for i, want := range stored {
		indexes[i] = i
		if len(stored) == len(read) {
			continue
		}
		indexes[i] = -1
		best := 0
		// The stored crashes are in the text's order, so some must be left for the rest.
		for at := next; at < len(read) && (at <= len(read)-len(stored)+i || len(read) < len(stored)); at++ {
			if signatures[at] == "" {
				signatures[at] = cluster.NewFingerprint(&read[at]).Signature()
			}
			if n := likeness(want, &read[at], signatures[at]); n > best {
				best, indexes[i] = n, at
			}
		}
		next = max(next, indexes[i]+1)
	}
	return indexes
}

// likeness is 0 for another crash, and highest for one that agrees in all that was stored.
func likeness(stored *store.Crash, c *parse.Crash, signature string) (n int) {
	sameMessage := c.Kind == stored.Kind && strings.HasPrefix(c.Message, strings.TrimSuffix(stored.Message, "…"))
	passesSite := func(g parse.Goroutine) bool {
		return slices.ContainsFunc(g.Frames, func(f parse.Frame) bool { return f.Func == stored.Site.Func && f.Line == stored.Site.Line })
	}
	if signature == stored.Signature {
		n += 4
	}
	if stored.Site != nil && slices.ContainsFunc(c.Goroutines, passesSite) {
		n += 2
	}
	if sameMessage && (n > 0 || stored.Site == nil) {
		n++
	}
	return n
}

// Dump returns one crash in the runtime's layout, with every goroutine that the text has, or "" if it is not found.
func Dump(r *store.Report, text []byte, index int) (string, error) {
	if stored := r.Crashes[index]; r.TextFormat > formatUnmarked && stored.TextEnd <= len(text) {
		read, err := parse.Read(bytes.NewReader(text[stored.TextStart:stored.TextEnd]))
		if err != nil || len(read.Crashes) == 0 {
			return "", err
		}
		return read.Dump(0), nil
	}
	read, err := parse.Read(bytes.NewReader(text))
	if err != nil {
		return "", err
	}
	if at := Pair(r.Crashes, read.Crashes)[index]; at >= 0 {
		return read.Dump(at), nil
	}
	return "", nil
}
