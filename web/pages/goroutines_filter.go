package pages

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/parse"
)

// A goroutineFilter is what the goroutines page is asked to show.
type goroutineFilter struct {
	state string
	wait  time.Duration
	// Either a goroutine's number is sought, or words in its frames.
	id    int
	words string
}

// goroutineNumber finds a number alone, or that of a header such as "goroutine 17 [chan receive, 45 minutes]:".
var goroutineNumber = regexp.MustCompile(`^#?([1-9]\d{0,17})$|\bgoroutine #?([1-9]\d{0,17})\b`)

func newGoroutineFilter(query url.Values) goroutineFilter {
	minutes, _ := strconv.ParseInt(query.Get("wait"), 10, 24) // what is no number asks for any wait
	f := goroutineFilter{state: query.Get("state"), wait: time.Duration(minutes) * time.Minute}
	f.words = strings.ToLower(strings.TrimSpace(query.Get("package")))
	if found := goroutineNumber.FindStringSubmatch(f.words); found != nil {
		f.id, _ = strconv.Atoi(found[1] + found[2]) // the pattern allows only a short number
		f.words = ""
	}
	return f
}

// apply returns those of the goroutines that pass. If none does, their Count is 0.
func (f goroutineFilter) apply(g parse.Goroutine) parse.Goroutine {
	if f.state != "" && g.State != f.state || !f.inFrames(g) {
		return parse.Goroutine{}
	}
	if f.id == 0 && f.wait <= 0 {
		return g
	}
	members := g.Members
	if len(members) == 0 { // a race's access has a number, but no header
		members = []parse.Member{{ID: g.ID, Wait: g.Wait}}
	}
	g.Members = slices.DeleteFunc(slices.Clone(members), func(m parse.Member) bool { return m.Wait < f.wait || f.id != 0 && m.ID != f.id })
	if g.Count = len(g.Members); g.Count > 0 {
		g.ID = g.Members[0].ID
	}
	return g
}

// receiverMarks lets "Store.Put" find "(*Store).Put".
var receiverMarks = strings.NewReplacer("(*", "", ")", "")

// inFrames looks in the state, the functions, files and lines, and in the go statement.
func (f goroutineFilter) inFrames(g parse.Goroutine) bool {
	has := func(frame parse.Frame) bool {
		return strings.Contains(strings.ToLower(frame.Func), f.words) || strings.Contains(strings.ToLower(receiverMarks.Replace(frame.Func)), f.words) ||
			strings.Contains(strings.ToLower(frame.File)+":"+strconv.Itoa(frame.Line), f.words)
	}
	return strings.Contains(strings.ToLower(g.State), f.words) || slices.ContainsFunc(g.Frames, has) || g.CreatedBy != nil && has(*g.CreatedBy)
}

// waitOf says how long goroutines with one stack have waited, or is empty if none has for a minute.
func waitOf(g parse.Goroutine) string {
	if len(g.Members) < g.Count {
		if g.Wait == 0 {
			return ""
		}
		return "up to " + minutes(g.Wait)
	}
	var waits []time.Duration
	for _, m := range g.Members {
		if m.Wait > 0 {
			waits = append(waits, m.Wait)
		}
	}
	if len(waits) == 0 {
		return ""
	}
	text := minutes(slices.Max(waits))
	if shortest := slices.Min(waits); shortest != slices.Max(waits) {
		text = fmt.Sprintf("%d to %s", shortest/time.Minute, text)
	}
	if len(waits) < g.Count {
		text = fmt.Sprintf("%d of them for %s", len(waits), text)
	}
	return text
}

// numbersOf lists the first of several goroutines.
func numbersOf(g parse.Goroutine) string {
	const shown = 20
	var numbers []string
	for _, m := range g.Members[:min(len(g.Members), shown)] {
		numbers = append(numbers, strconv.Itoa(m.ID))
	}
	text := strings.Join(numbers, ", ")
	if more := g.Count - len(numbers); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
