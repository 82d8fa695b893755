package hang

import (
	"cmp"
	"slices"

	"github.com/dejapanic/dejapanic/parse"
)

// A spot is where goroutines wait, in terms that hold for another build and another way of dumping.
type spot struct {
	function string
	lock     bool
}

func (w *wait) spot() spot { return spot{w.at.Package + "." + w.at.Local(), w.kind == ForLock} }

// compare notes what the baseline and the earlier dump say of each wait.
func (d *dump) compare() {
	other := cmp.Or(d.opts.Baseline, d.opts.Earlier)
	if other == nil {
		return
	}
	counts, long := map[spot]int{}, map[spot]bool{}
	d.rootsBefore = map[string]int{}
	for _, s := range readDump(other, Options{}).stacks {
		counts[s.wait.spot()] += s.count()
		long[s.wait.spot()] = s.wait.longest > 0
		d.rootsBefore[declaration(s.root())] += s.count()
	}
	for _, w := range d.waits {
		w.before = counts[w.spot()]
		// Under load a lock has a few waiters at any time, but none of them for long.
		outlasts := w.kind == ForLock && w.longest > 0 && !long[w.spot()]
		w.usual = d.opts.Baseline != nil && w.before > 0 && !d.grew(w) && !outlasts
	}
	if d.opts.Earlier == nil {
		return
	}
	earlier := goroutinesOf(d.opts.Earlier)
	for _, s := range d.stacks {
		// A worker or a connection may well be back at the same line, so one alone proves little.
		stayed := 0
		for _, m := range s.Members {
			if earlier[identityOf(s.Goroutine, m)] {
				stayed++
			}
		}
		s.wait.stayed = s.wait.stayed || stayed > 0 && s.wait.count >= s.wait.before && stayed >= min(s.count(), s.wait.before)
	}
}

// grew reports whether more goroutines wait than a change of load would explain.
func (d *dump) grew(w *wait) bool {
	compared := d.opts.Baseline != nil || d.opts.Earlier != nil
	return compared && w.kind != Running && isMore(w.count, w.before)
}

func isMore(now, before int) bool {
	const margin = 10
	return now >= 2*before+margin
}

// An identity is equal for a goroutine that has not moved between two dumps.
type identity struct {
	id, depth int
	arguments parse.Arguments
}

func identityOf(g *parse.Goroutine, m parse.Member) identity {
	return identity{m.ID, len(g.Frames), m.Arguments}
}

func goroutinesOf(c *parse.Crash) map[identity]bool {
	all := map[identity]bool{}
	for i := range c.Goroutines {
		for _, m := range c.Goroutines[i].Members {
			all[identityOf(&c.Goroutines[i], m)] = true
		}
	}
	return all
}

// SameProcess reports whether two dumps show one process: a goroutine has the same number and the same
// addresses in both. A profile with debug=1 shows neither, so for two of those the same lines must do.
func SameProcess(a, b *parse.Crash) bool {
	if a.Kind != parse.KindDump || b.Kind != parse.KindDump {
		return false
	}
	inA := goroutinesOf(a)
	if len(inA) == 0 && len(goroutinesOf(b)) == 0 {
		return sharesMain(a, b)
	}
	shared, others := 0, 0
	for id := range goroutinesOf(b) {
		switch {
		case id.arguments == "":
		case inA[id]:
			shared++
		case id.id == 1:
			others++
		}
	}
	return shared > others
}

func sharesMain(a, b *parse.Crash) bool {
	mainOf := func(c *parse.Crash) (parse.Frame, bool) {
		for _, g := range c.Goroutines {
			if i := slices.IndexFunc(g.Frames, func(f parse.Frame) bool { return f.Func == "main.main" }); i >= 0 {
				return g.Frames[i], true
			}
		}
		return parse.Frame{}, false
	}
	x, inA := mainOf(a)
	y, inB := mainOf(b)
	return inA && inB && x.File == y.File && x.Line == y.Line
}
