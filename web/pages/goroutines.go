package pages

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/dejapanic/dejapanic/parse"
)

const bucketsPerPage = 25

type goroutinesView struct {
	*evidence
	states  map[string]int // goroutines in each
	buckets []parse.Goroutine
	// matching counts the goroutines and the stacks that pass the filter, on all pages.
	matching, stacks int
	next             string
}

func (p *Pages) showGoroutines(w http.ResponseWriter, r *http.Request) error {
	found, scope, err := p.routeCrash(r)
	if err != nil {
		return err
	}
	if found.evidence == nil {
		return errTextDropped
	}
	query := r.URL.Query()
	filter := newGoroutineFilter(query)
	view := goroutinesView{evidence: found.evidence, states: map[string]int{}}
	for _, g := range view.Goroutines {
		view.states[g.State] += g.Count
		g = filter.apply(g)
		if g.Count > 0 {
			view.buckets = append(view.buckets, g)
			view.matching += g.Count
		}
	}
	slices.SortStableFunc(view.buckets, func(a, b parse.Goroutine) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(runtimeLast(a), runtimeLast(b)))
	})
	view.stacks = len(view.buckets)
	from, _ := strconv.Atoi(query.Get("cursor"))
	view.buckets = view.buckets[min(max(from, 0), view.stacks):]
	if len(view.buckets) > bucketsPerPage {
		view.buckets, view.next = view.buckets[:bucketsPerPage], strconv.Itoa(max(from, 0)+bucketsPerPage)
	}
	pg := p.page(r, "Goroutines", scope)
	pg.tab = "Reports"
	return render(w, r, pg, goroutinesPage(pg, view))
}

// runtimeLast orders the runtime's own goroutines after the program's.
func runtimeLast(g parse.Goroutine) int {
	if slices.ContainsFunc(g.Frames, func(f parse.Frame) bool { return !f.Standard() }) {
		return 0
	}
	return 1
}
