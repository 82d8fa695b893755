package follow

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/parse/cut"
	"github.com/dejapanic/dejapanic/parse/logrecord"
)

// Reading and posting a crash takes a millisecond. So in a storm, a service's output is matched against the
// patterns of the crashes that keep coming, and one crash of each, read in full, is sent with a count of the rest.
// A log that may be read again cannot be: each of its crashes needs its own key.

const (
	// stormAfter is how many of one crash are sent singly in a repeatWindow. The server keeps as many.
	stormAfter = 100
	// These bound the time that matching takes, and its memory.
	maxStorms      = 64
	maxPatterns    = 8
	maxPatternText = 16 << 10
	// nearLines is how far above a stack its message is looked for, before all of the log above is taken to matter.
	nearLines = 3
)

// A storm is a crash that keeps coming.
type storm struct {
	finder *finder
	// linesAbove is how many lines above its first sign decide how it reads.
	linesAbove int
	patterns   []*pattern
	lastSeen   time.Time
	// sample is the index among the found crashes of the one that takes the repeats, or -1.
	sample int
	// version is the one that the log had given when the sample was read.
	version string
}

// Count declines once the sample has been spooled, so that a fresh one is read at each tick.
func (s *storm) Count() bool {
	f := s.finder
	if s.sample < 0 || f.found[s.sample].Repeats == ingest.MaxRepeats || s.version != f.versions.OwnVersion() {
		return false
	}
	f.found[s.sample].Repeats++
	return true
}

// storms tells which crashes keep coming.
type storms struct {
	recent *simplelru.LRU[string, tally]
	raging map[string]*storm
	// joined holds the text that is being matched.
	joined []byte
}

type tally struct {
	count int
	since time.Time
}

func newStorms() *storms {
	recent, _ := simplelru.NewLRU[string, tally](1024, nil) // it fails only for a size below 1
	return &storms{recent: recent, raging: map[string]*storm{}}
}

func (all *storms) recognise(above, crash []byte) cut.Repeat {
	for _, s := range all.raging {
		text := crash
		if near := lastLines(above, s.linesAbove); len(near) > 0 {
			all.joined = append(append(all.joined[:0], near...), crash...)
			text = all.joined
		}
		for _, p := range s.patterns {
			if p.matches(text) {
				return s
			}
		}
	}
	return nil
}

// learn takes a piece that has been read, and is the latest of the finder's found crashes.
func (all *storms) learn(f *finder, p cut.Piece, reading *ingest.Reading) {
	crash := p.Text[p.Sign-p.Start : p.End-p.Start]
	if !p.Simple || len(crash) > maxPatternText {
		return
	}
	alike := likeness(reading)
	key := alike + reading.Crashes()[0].Version
	s := all.raging[key]
	if s == nil {
		if all.countRecent(key) < stormAfter || len(all.raging) == maxStorms {
			return
		}
		s = &storm{finder: f, linesAbove: linesThatMatter(p.Above, crash, alike)}
		all.raging[key] = s
	}
	s.sample, s.version, s.lastSeen = len(f.found)-1, f.versions.OwnVersion(), time.Now()
	text := lastLines(p.Above, s.linesAbove) + crash
	if !slices.ContainsFunc(s.patterns, func(known *pattern) bool { return known.widen(text) }) {
		s.patterns = slices.Insert(s.patterns[:min(len(s.patterns), maxPatterns-1)], 0, &pattern{text: strings.Clone(text)})
	}
	// The same text has now been read as another crash, as under a new version or in a new hour.
	for _, other := range all.raging {
		if other != s {
			other.patterns = slices.DeleteFunc(other.patterns, func(known *pattern) bool { return known.matches([]byte(text)) })
		}
	}
}

func (all *storms) countRecent(key string) int {
	t, _ := all.recent.Get(key)
	if time.Since(t.since) > repeatWindow {
		t = tally{since: time.Now()}
	}
	t.count++
	all.recent.Add(key, t)
	return t.count
}

// spooled says that the samples have gone, and ends the storms that have passed.
func (all *storms) spooled() {
	for key, s := range all.raging {
		s.sample = -1
		if time.Since(s.lastSeen) > 10*tick {
			delete(all.raging, key)
		}
	}
}

// likeness holds all that a crash is counted by, but for its version, which may come from far above.
func likeness(reading *ingest.Reading) string {
	var text strings.Builder
	c, record := &reading.Crashes()[0], logrecord.Read(reading.Text())
	fmt.Fprintf(&text, "%s %q %d", cluster.NewFingerprint(c).Signature(), c.Test, record.At.Unix()/3600)
	for _, frame := range c.Frames {
		fmt.Fprintf(&text, " %s %q:%d", frame.Func, frame.File, frame.Line)
	}
	for _, field := range record.Fields {
		if _, isLabel := label.KeyOf(field.Key); isLabel || field.Key == label.Host {
			fmt.Fprintf(&text, " %s=%q", field.Key, field.Value)
		}
	}
	return text.String() + "\n"
}

// linesThatMatter returns how few of the lines above a crash give it its message, and all else that it is counted by.
func linesThatMatter(above, crash, alike string) int {
	for lines := range nearLines + 1 {
		reading, err := ingest.Read(strings.NewReader(lastLines(above, lines) + crash))
		if err == nil && reading.Crashes()[0].Message != "" && likeness(reading) == alike {
			return lines
		}
	}
	return math.MaxInt
}

func lastLines[Text string | []byte](text Text, lines int) Text {
	start := len(text)
	for ; lines > 0 && start > 0; lines-- {
		start--
		for start > 0 && text[start-1] != '\n' {
			start--
		}
	}
	return text[start:]
}
