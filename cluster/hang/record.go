package hang

import (
	"fmt"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/parse"
)

// Record is a hang as the API and the commands' JSON give it. It is a stored format too.
type Record struct {
	Verdict Verdict        `json:"verdict"`
	Cause   *Cause         `json:"cause"`
	Summary string         `json:"summary"`
	PileUps []PileUpRecord `json:"pile_ups"`
	Holders []HolderRecord `json:"holders"`
}

// PileUpRecord is a [PileUp] in a [Record].
type PileUpRecord struct {
	Count     int          `json:"count"`
	Wait      string       `json:"wait"`
	Site      parse.Frame  `json:"site"`
	Minutes   int          `json:"minutes,omitempty"`
	CreatedBy *parse.Frame `json:"created_by,omitempty"`
	Before    *int         `json:"before,omitempty"`
}

// HolderRecord is a [Holder] in a [Record].
type HolderRecord struct {
	parse.Frame
	Goroutine int          `json:"goroutine,omitempty"`
	Lock      string       `json:"lock,omitempty"`
	Taken     *parse.Frame `json:"taken,omitempty"`
}

// Record returns nil for no hang.
func (h *Hang) Record() *Record {
	if h == nil {
		return nil
	}
	r := &Record{Verdict: h.Verdict, Summary: h.Summary, PileUps: []PileUpRecord{}, Holders: []HolderRecord{}}
	if h.Cause != "" {
		r.Cause = new(h.Cause)
	}
	for _, p := range h.PileUps {
		r.PileUps = append(r.PileUps, PileUpRecord{
			Count: p.Count, Wait: plain(p.Wait), Site: *recorded(&p.Site),
			Minutes: int(p.Longest / time.Minute), CreatedBy: recorded(p.Goroutine.CreatedBy), Before: p.Before,
		})
	}
	for _, holder := range h.Holders {
		r.Holders = append(r.Holders, HolderRecord{*recorded(&holder.Frame), holder.Goroutine, plain(holder.Lock), recorded(holder.Taken)})
	}
	return r
}

func recorded(f *parse.Frame) *parse.Frame {
	if f == nil {
		return nil
	}
	clip := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), 500)], "") }
	return &parse.Frame{Func: clip(f.Func), File: clip(f.File), Line: f.Line}
}

// Line words a pile-up, as in "40 in `Store.Get` (store.go:30): sync.Mutex.Lock, up to 12 min".
func (p PileUpRecord) Line() string {
	line := fmt.Sprintf("%d in %s (%s): %s", p.Count, quoted(p.Site), position(p.Site), p.Wait)
	if p.Minutes > 0 {
		line += fmt.Sprintf(", up to %d min", p.Minutes)
	}
	if p.CreatedBy != nil {
		line += ", started by " + quoted(*p.CreatedBy)
	}
	if p.Before != nil {
		line += fmt.Sprintf(", %d before", *p.Before)
	}
	return line
}

// Picture draws the chain of waits in text. It is empty if there is none.
func (h *Hang) Picture() (lines []string) {
	start, along, end := "", "", ""
	if h.Cycle {
		start, along, end = "┌▶ ", "│  ", "└─ "
	}
	for i, link := range h.Chain {
		name := plain(link.Name)
		if link.Goroutine != 0 {
			name += fmt.Sprintf(", goroutine %d", link.Goroutine)
		}
		if link.Holds != "" {
			name += ", holds " + plain(link.Holds)
		}
		does := strings.ReplaceAll(link.Does, "`", "")
		if i < len(h.Chain)-1 {
			lines = append(lines, start+name, along+"↓ "+does)
		} else {
			lines = append(lines, start+name, end+does)
		}
		start = along
	}
	return lines
}

// Leading returns the crash with the stuck goroutine's stack as its own. Any other crash is returned as it is.
func (h *Hang) Leading(c *parse.Crash) *parse.Crash {
	if h == nil || h.Goroutine == nil || len(c.Goroutines) > 0 && h.Goroutine == &c.Goroutines[0] {
		return c
	}
	led := *c
	led.Frames, led.CreatedBy, led.Truncated = h.Goroutine.Frames, h.Goroutine.CreatedBy, false
	return &led
}

// WithoutCode returns the verdict and cause that the source gave, and otherwise only what the dump itself shows, which plain has.
func (r *Record) WithoutCode(plain *Record) *Record {
	if plain == nil || r.Cause == nil {
		return plain
	}
	told := *plain
	told.Verdict, told.Cause = r.Verdict, r.Cause
	told.Summary = "It is stuck (" + strings.ReplaceAll(string(*r.Cause), "_", " ") + "). Its page shows who holds what, to those who may read the code."
	return &told
}
