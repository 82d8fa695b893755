package pages

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/parse"
)

// explainHang explains a dump without the source.
func (e *evidence) explainHang() {
	e.showHang(e.fingerprint.Explain(e.Crash, hang.Options{Modules: e.options.Modules, Earlier: e.earlier}))
}

// showHang makes the stuck goroutine the one that is shown.
func (e *evidence) showHang(h *hang.Hang) {
	e.hang, e.shown = h, h.Leading(e.Crash)
	if e.hang != nil {
		e.site = e.hang.Site
	}
}

// hangFrames returns the frames that the explanation shows.
func (e *evidence) hangFrames() (frames []parse.Frame) {
	if e.hang == nil {
		return nil
	}
	for _, holder := range e.hang.Holders {
		frames = append(frames, holderFrame(holder))
	}
	for _, pile := range e.hang.PileUps {
		frames = append(frames, pile.Site)
	}
	return frames
}

func holderFrame(h hang.Holder) parse.Frame {
	if h.Taken != nil {
		return *h.Taken
	}
	return h.Frame
}

// goroutineLink leads to a goroutine: on the report's page of them or, if nothing was stored, further down this page.
func (e *evidence) goroutineLink(id int) string {
	if e.id.Report != "" {
		return e.goroutinesLink(strconv.Itoa(id))
	}
	return "#" + e.anchor(slices.IndexFunc(e.Goroutines, func(g parse.Goroutine) bool {
		return g.ID == id || slices.ContainsFunc(g.Members, func(m parse.Member) bool { return m.ID == id })
	}))
}

func (e *evidence) pileUpLink(pile hang.PileUp) string {
	if e.id.Report != "" {
		return e.goroutinesLink(fileAndLine(pile.Site))
	}
	for i := range e.Goroutines {
		if &e.Goroutines[i] == pile.Goroutine {
			return "#" + e.anchor(i)
		}
	}
	return "#" + e.anchor(0)
}

func (e *evidence) goroutinesLink(search string) string {
	return "/reports/" + e.id.Report + "/goroutines?" + url.Values{"crash": {strconv.Itoa(e.id.Index)}, "package": {search}}.Encode()
}

// anchor names a stack on a page that may show several crashes.
func (e *evidence) anchor(stack int) string { return fmt.Sprintf("stack-%d-%d", e.id.Index, stack) }

// allNumbers lists the numbers of the goroutines with one stack.
func allNumbers(g parse.Goroutine) string {
	var numbers []string
	for _, m := range g.Members {
		numbers = append(numbers, strconv.Itoa(m.ID))
	}
	return strings.Join(numbers, " ")
}

// stackText is a stack in few bytes, for a page that holds all of a dump's.
func stackText(g parse.Goroutine) string {
	var text strings.Builder
	for _, f := range g.Frames[:min(len(g.Frames), maxShownFrames)] {
		fmt.Fprintf(&text, "%s  %s\n", shorten(f.Name(), 300), fileAndLine(f))
	}
	if f := g.CreatedBy; f != nil {
		fmt.Fprintf(&text, "created by %s  %s\n", shorten(f.Name(), 300), fileAndLine(*f))
	}
	return text.String()
}

// standsIn names the function by which a person knows a goroutine.
func standsIn(g parse.Goroutine) string {
	if len(g.Frames) == 0 {
		return ""
	}
	return shorten(g.Frames[max(slices.IndexFunc(g.Frames, func(f parse.Frame) bool { return !f.Standard() }), 0)].Name(), 300)
}
