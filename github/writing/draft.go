package writing

import (
	"net/url"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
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
func (w *Writer) Draft(p *store.Project, c *triage.Cluster, title string, crash *parse.Crash) Draft {
	failing := *crash
	failing.Goroutines = tellingGoroutines(crash, p.Grouping(crash.Frames))
	dump := failing.Dump()
	body := func(limit int) string {
		text := "### What I did\n\n\n\n"
		if crash.Version != "" {
			text += "### Version\n\n" + code(cut(crash.Version, maxVersionBytes)) + "\n\n"
		}
		text += "### The crash\n\n" + fenced(cut(dump, limit))
		if c != nil {
			text += w.signOff(p, c, false)
		}
		return text
	}
	d := Draft{Title: cut(defuse.Replace(title), maxTitleBytes), Body: body(maxDumpBytes)}
	for limit := min(len(dump), maxFormURL); d.FormURL == "" || len(d.FormURL) > maxFormURL && limit > 0; limit = limit * 9 / 10 {
		d.FormURL = w.Access.Site.Web.JoinPath(p.Name, "issues/new").String() + "?" + url.Values{"title": {d.Title}, "body": {body(limit)}}.Encode()
	}
	return d
}

// tellingGoroutines returns the goroutines that an issue has room for: the failing one or, of
// a hang, those that pile up, the foremost first. Idle ones would push them out.
func tellingGoroutines(crash *parse.Crash, opts cluster.Options) (telling []parse.Goroutine) {
	others := crash.Goroutines
	if crash.Kind != parse.KindDump && len(others) > 0 {
		telling, others = append(telling, others[0]), others[1:]
	}
	for _, pile := range cluster.Diagnose(crash, opts).PileUps {
		var left []parse.Goroutine
		for _, g := range others {
			if g.State == pile.State && slices.ContainsFunc(g.Frames, func(f parse.Frame) bool { return f.Func == pile.Frame.Func }) {
				telling = append(telling, g)
			} else {
				left = append(left, g)
			}
		}
		others = left
	}
	if len(telling) == 0 { // a dump of a program that is merely idle
		return crash.Goroutines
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
