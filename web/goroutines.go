package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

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
	wait, _ := strconv.Atoi(query.Get("wait"))
	state, pkg := query.Get("state"), strings.ToLower(strings.TrimSpace(query.Get("package")))
	view := goroutinesView{evidence: found.evidence, states: map[string]int{}}
	for _, g := range view.Goroutines {
		view.states[g.State] += g.Count
		passes := pkg == "" || slices.ContainsFunc(g.Frames, func(f parse.Frame) bool { return strings.Contains(strings.ToLower(f.Func), pkg) })
		if passes && (state == "" || g.State == state) && int(g.Wait/time.Minute) >= wait {
			view.buckets = append(view.buckets, g)
			view.matching += g.Count
		}
	}
	slices.SortStableFunc(view.buckets, func(a, b parse.Goroutine) int { return cmp.Compare(b.Count, a.Count) })
	view.stacks = len(view.buckets)
	from, _ := strconv.Atoi(query.Get("cursor"))
	if view.buckets = view.buckets[min(max(from, 0), view.stacks):]; len(view.buckets) > bucketsPerPage {
		view.buckets, view.next = view.buckets[:bucketsPerPage], strconv.Itoa(max(from, 0)+bucketsPerPage)
	}
	pg := p.page(r, "Goroutines", scope)
	pg.tab = "Reports"
	return render(w, r, pg, goroutinesPage(pg, view))
}
