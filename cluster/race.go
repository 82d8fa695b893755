package cluster

import (
	"slices"

	"github.com/dejapanic/dejapanic/cluster/internal/headline"
)

// raceEvidence is what two race reports have in common.
type raceEvidence struct {
	// whole says that each report has both its accesses.
	whole bool
	// shared holds the accesses that are in both reports.
	shared []*paths
}

// gatherRaces pairs the accesses of two race reports, in the order that fits best.
func (e *evidence) gatherRaces() {
	e.race.whole = len(e.a.paths) == 2 && len(e.b.paths) == 2
	if !e.race.whole {
		e.show(e.newPaths(e.a.paths[0], e.b.paths[0]))
		return
	}
	for first := range 2 {
		accesses := []*paths{e.newPaths(e.a.paths[0], e.b.paths[first]), e.newPaths(e.a.paths[1], e.b.paths[1-first])}
		var shared []*paths
		for _, p := range accesses {
			p.anyCaller = p.a.inMethod()
			p.decide()
			if p.agree() {
				shared = append(shared, p)
			}
		}
		share := (accesses[0].share + accesses[1].share) / 2
		better := len(shared) > len(e.race.shared) || len(shared) == len(e.race.shared) && share > e.share
		if first == 0 || better {
			e.race.shared, e.shown, e.share = shared, accesses, share
		}
	}
	for _, p := range e.race.shared {
		e.drift = append(e.drift, p.drift()...)
	}
	slices.Sort(e.drift)
	e.drift = slices.Compact(e.drift)
}

// mapRaces reports whether both crashes are races over a map. The runtime stops
// whichever side notices, so two places may still be one race.
func (e *evidence) mapRaces() bool { return e.failing.failure.Class == headline.MapRace }

func (e *evidence) mapRacesInOnePackage() bool {
	inner := e.failing.inner
	return e.mapRaces() && inner != nil && inner.a[0].PackageName() == inner.b[0].PackageName()
}

func (e *evidence) mapRacesInOneType() bool {
	inner := e.failing.inner
	return e.mapRacesInOnePackage() && inner.a[0].Receiver != "" && inner.a[0].Receiver == inner.b[0].Receiver
}

func (e *evidence) mapReadAndWrite() bool {
	return e.mapRaces() && (e.a.failure.Text == headline.MapWrites) != (e.b.failure.Text == headline.MapWrites)
}
