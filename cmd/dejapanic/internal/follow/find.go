package follow

import (
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/spool"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/parse/cut"
)

const repeatWindow = time.Minute

// A finder turns the backlog into crashes in the spool.
type finder struct {
	*Follower
	// labels are those of every crash, as the API takes them.
	labels []string
	keys   *keys
	// versions is never written to. The streams' cutters share its memory of the service's version.
	versions *cut.Cutter
	streams  []*stream
	// lastFirst has, for each signature, when its repeatWindow began.
	lastFirst *simplelru.LRU[string, time.Time]

	storms *storms

	found     []spool.Crash
	foundText int
	// fromFile says that the found crashes came from a file. Reading it can pause, and nothing is lost.
	fromFile bool
}

func newFinder(f *Follower) *finder {
	var labels label.Builder
	labels.AddSet(f.opts.Labels)
	labels.Add(label.Host, f.opts.Host)
	lastFirst, _ := simplelru.NewLRU[string, time.Time](1024, nil) // it fails only for a size below 1
	return &finder{Follower: f, labels: labels.Set().Pairs(), keys: newKeys(f.opts.Labels, f.opts.Host, f.spool.IsFirst), versions: cut.New(nil), lastFirst: lastFirst, storms: newStorms()}
}

func (f *finder) run() {
	for ticks := time.Tick(tick); ; {
		select {
		case <-ticks:
			for _, s := range f.streams {
				s.guarded(func() { s.tick(f.backlog.holds(s)) })
			}
			guard.Do(f.save)
		case <-f.backlog.ready:
			c, open := f.backlog.take()
			if c != nil {
				c.stream.guarded(func() { f.search(c) })
			} else if !open {
				for _, s := range f.streams {
					guard.Do(func() { f.end(s, s.stop) })
				}
				guard.Do(f.save)
				return
			}
		}
	}
}

func (f *finder) search(c *chunk) {
	defer c.free()
	s := c.stream
	if s.cutter == nil {
		s.start(f.versions.Beside(func(p cut.Piece) { f.add(s, p) }))
		if s.kind == outputSource {
			s.cutter.Recognise = f.storms.recognise
		}
		f.streams = append(f.streams, s)
	}
	switch {
	case !c.last:
		s.take(c)
	case s.kind != outputSource: // those end together, after the other may have given the version
		f.end(s, s.cutter.Flush)
		f.streams = slices.DeleteFunc(f.streams, func(other *stream) bool { return other == s })
	}
}

// end flushes a stream's last crash, unless that is only the place where reading broke off.
func (f *finder) end(s *stream, flush func()) {
	brokenOff := s.kind != outputSource && f.backlog.isBehind(s)
	if !brokenOff {
		flush()
	}
	if _, gathering := s.cutter.Pending(); gathering || brokenOff {
		f.notices.add(stoppedEarly, 1, nil)
	}
}

func (f *finder) add(s *stream, p cut.Piece) {
	if p.Sign < s.damaged {
		return
	}
	if s.kind != outputSource && p.BeginsInside() {
		f.notices.add(beganInside, 1, nil)
		return
	}
	reading, err := ingest.Parsed(p.Report)
	if err != nil {
		return // it holds no crash
	}
	if p.Clipped {
		f.notices.add(clipped, 1, nil)
	}
	key, written := "", s.written(p)
	if s.kind == outputSource {
		key = f.keys.ofRun()
	} else {
		s.place.moveTo(p)
		key = f.keys.ofLog(&s.place, p)
		if written.old {
			written.at = s.place.date(written.at)
		}
	}
	query, _ := url.ParseQuery(written.build) // it is what Encode gave
	maps.Copy(query, url.Values{"live": {"true"}, "label": f.labels, "at": {written.at.UTC().Format(time.RFC3339Nano)}})
	f.found = append(f.found, spool.Crash{Key: key, Query: query.Encode(), Text: reading.Text(), First: f.isFirst(reading)})
	f.foundText, f.fromFile = f.foundText+len(reading.Text()), s.kind == fileSource
	if s.kind == outputSource {
		f.storms.learn(f, p, reading)
	}
	if len(f.found) >= spool.BatchCrashes || f.foundText >= spool.BatchText {
		f.save()
	}
}

func (f *finder) isFirst(reading *ingest.Reading) (first bool) {
	for i := range reading.Crashes() {
		signature := cluster.NewFingerprint(&reading.Crashes()[i]).Signature()
		if at, _ := f.lastFirst.Get(signature); time.Since(at) > repeatWindow {
			f.lastFirst.Add(signature, time.Now())
			first = true
		}
	}
	return first
}

func (f *finder) save() {
	if len(f.found) == 0 {
		return
	}
	f.storms.spooled()
	for f.fromFile && f.spool.Crowded() && !f.sender.failing.Load() && !f.exitingSoon.Load() {
		time.Sleep(tick)
	}
	for _, some := range spool.ByRank(f.found) {
		if f.spool.Add(some) != nil {
			f.notices.add(spoolFull, spool.Count(some), nil)
		}
	}
	f.found, f.foundText = nil, 0
	f.sender.wake()
}
