package writing

import (
	"net/url"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

// Draft is an issue that is yet to be filed.
type Draft struct {
	Title, Body string
	// FormURL opens GitHub's own form, filled in with as much of it as fits.
	FormURL string
}

// Draft words an issue about a crash, which belongs to c unless that is nil.
// A hang is explained from its dump alone, unless h says more.
func (w *Writer) Draft(p *store.Project, c *triage.Cluster, title string, crash *parse.Crash, h *hang.Hang) Draft {
	if h == nil {
		h = hang.Explain(crash, hang.Options{Modules: p.Grouping(crash.Frames).Modules})
	}
	failing := *crash
	failing.Goroutines = tellingGoroutines(crash, h)
	dump := failing.Dump()
	body := func(limit int) string {
		text := "### What I did\n\n\n\n"
		if crash.Version != "" {
			text += "### Version\n\n" + code(cut(crash.Version, maxVersionBytes)) + "\n\n"
		}
		if h != nil {
			text += "### Who waits, and why\n\n" + hangWords(h) + "\n\n"
		}
		text += "### The crash\n\n" + fenced(cut(dump, limit))
		if c != nil {
			text += w.signOff(p, c, false)
		}
		return text
	}
	d := Draft{Title: cut(defuse(title), maxTitleBytes), Body: body(maxDumpBytes)}
	for limit := min(len(dump), maxFormURL); d.FormURL == "" || len(d.FormURL) > maxFormURL && limit > 0; limit = limit * 9 / 10 {
		d.FormURL = w.Access.Site.Web.JoinPath(p.Name, "issues/new").String() + "?" + url.Values{"title": {d.Title}, "body": {body(limit)}}.Encode()
	}
	return d
}

// hangWords puts a hang's explanation in a block of code, where no name from a dump can mention or link anything.
func hangWords(h *hang.Hang) string {
	const maxBytes = 2000
	text := strings.ReplaceAll(strings.ReplaceAll(h.Summary, "`", ""), ". ", ".\n")
	if picture := h.Picture(); len(picture) > 0 {
		text += "\n\n" + strings.Join(picture, "\n")
	}
	return fenced(cut(text, maxBytes))
}

// tellingGoroutines returns the goroutines that an issue has room for: the failing one or, of
// a hang, the stuck one and those that pile up. Idle ones would push them out.
func tellingGoroutines(crash *parse.Crash, h *hang.Hang) (telling []parse.Goroutine) {
	if h == nil {
		return crash.Goroutines[:min(len(crash.Goroutines), 1)]
	}
	if h.Goroutine == nil {
		return crash.Goroutines
	}
	chosen := []*parse.Goroutine{h.Goroutine}
	if first := &crash.Goroutines[0]; crash.Kind != parse.KindDump && first != h.Goroutine {
		chosen = []*parse.Goroutine{first, h.Goroutine}
	}
	for _, g := range h.Involved {
		if !slices.Contains(chosen, g) {
			chosen = append(chosen, g)
		}
	}
	for _, g := range chosen {
		telling = append(telling, *g)
	}
	return telling
}

// cut shortens text, at the end of a line if it can.
func cut(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	text = text[:maxBytes]
	if at := strings.LastIndexByte(text, '\n'); at > 0 {
		return text[:at]
	}
	return strings.ToValidUTF8(text, "")
}
