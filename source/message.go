package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

var (
	// These are GitHub's closing keywords.
	closesIssue = re(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:#|https?://\S+/issues/)(\d+)\b`)
	revertsHash = re(`(?i)\breverts commit ([0-9a-f]{7,64})`)
)

// worthKeeping returns the parts of a message's body that may be evidence.
func worthKeeping(body string) string {
	const most = 64 << 10
	if strings.Contains(body, ".go:") {
		return strings.Clone(body[:min(len(body), most)])
	}
	var kept []string
	for line := range strings.Lines(body) {
		if strings.Contains(line, "#") || strings.Contains(line, "/issues/") || strings.Contains(line, "everts commit") {
			kept = append(kept, line)
		}
	}
	return strings.Clone(strings.Join(kept, ""))
}

// closes returns the first of some issues that a commit says it closes, or 0.
func (n *node) closes(issues []int) int {
	for _, issue := range issues {
		number := strconv.Itoa(issue)
		for _, text := range []string{n.Subject, n.body} {
			if strings.Contains(text, number) && slices.ContainsFunc(closesIssue.FindAllStringSubmatch(text, -1), func(m []string) bool { return m[1] == number }) {
				return issue
			}
		}
	}
	return 0
}

// reverts reports whether a commit says that it undoes another.
func (n *node) reverts(other *node) bool {
	if strings.HasPrefix(n.Subject, "Revert ") && strings.HasPrefix(n.Subject, `Revert "`+other.Subject+`"`) {
		return true
	}
	return strings.Contains(n.body, "everts commit") &&
		slices.ContainsFunc(revertsHash.FindAllStringSubmatch(n.body, -1), func(m []string) bool { return strings.HasPrefix(other.Hash, m[1]) })
}

// A quotation recognises a crash in a commit's message.
type quotation struct {
	// places holds the telling frames as "file.go:12", the one at fault first.
	places []string
	// function is the name of the one at fault.
	function  string
	signature string
}

func quotationOf(seen Located) quotation {
	const most = 8
	c := seen.crash
	frames := slices.Concat(seen.stacks...)
	if len(frames) < 2 { // so few say little
		frames = slices.Concat(frames, c.Frames, c.Previous)
	}
	q := quotation{signature: cluster.NewFingerprint(c).Signature()}
	for _, frame := range frames {
		if frame.Line > 0 && len(q.places) < most {
			q.places = distinct(append(q.places, fmt.Sprintf("%s:%d", symbol.File(frame), frame.Line)))
		}
	}
	if len(seen.Frames) > 0 {
		q.function = "." + symbol.Of(seen.Frames[0]).Func
	}
	return q
}

// sameLines reports whether a message has all the crash's lines.
func (q quotation) sameLines(body string) bool {
	return len(q.places) > 0 && !slices.ContainsFunc(q.places, func(place string) bool { return !hasPlace(body, place) })
}

// sameStack reports whether a message holds the crash as another build or another run would show it.
func (q quotation) sameStack(body string) bool {
	if q.function == "" || !strings.Contains(body, q.function) || !strings.Contains(body, ".go:") {
		return false
	}
	report, err := parse.Read(strings.NewReader(body))
	return err == nil && slices.ContainsFunc(report.Crashes, func(c parse.Crash) bool { return cluster.NewFingerprint(&c).Signature() == q.signature })
}

func hasPlace(text, place string) bool {
	for {
		_, after, found := strings.Cut(text, place)
		if !found || after == "" || after[0] < '0' || after[0] > '9' {
			return found
		}
		text = after
	}
}
