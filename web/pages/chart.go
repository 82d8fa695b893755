package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/store"
)

const (
	day         = 24 * time.Hour
	trendDays   = 30
	chartHours  = 48
	chartBars   = 60
	chartHeight = 100
	maxCharted  = 20
)

// bins sums days, or hours, into n bins of a width that end with the present one, and returns when the first starts.
func bins(now time.Time, days []store.Day, n int, width time.Duration) (counts []int64, start time.Time) {
	unit := min(width, day)
	start = now.UTC().Truncate(unit).Add(unit - time.Duration(n)*width)
	counts = make([]int64, n)
	for _, d := range days {
		if i := int(d.Start.Sub(start) / width); !d.Start.Before(start) {
			counts[min(i, n-1)] += d.Count
		}
	}
	return counts, start
}

// trend is the points of a line 90 wide and 24 high.
func trend(now time.Time, days []store.Day) string {
	counts, _ := bins(now, days, trendDays, day)
	top := max(slices.Max(counts), 1)
	var points []string
	for i, n := range counts {
		if i == 0 || i == trendDays-1 || n != counts[i-1] || n != counts[i+1] {
			points = append(points, fmt.Sprintf("%d,%d", 1+3*i, 22-20*n/top))
		}
	}
	return strings.Join(points, " ")
}

// A timeline is crashes over time, in bars one unit wide.
type timeline struct {
	bars  []bar
	width int
	start string
	// each is the time that a bar stands for.
	each   string
	hourly bool
	top    int64
	// fix is where the resolution falls, or negative.
	fix float64
}

type bar struct {
	x      int
	height int64
	label  string
}

// newTimeline draws the last span days or hours, as unit says.
func newTimeline(now time.Time, c *triage.Cluster, counted []store.Day, unit time.Duration, span int) timeline {
	perBar := (span + chartBars - 1) / chartBars
	t := timeline{width: (span + perBar - 1) / perBar, each: phrase.Count(perBar, "day"), hourly: unit < day, fix: -1}
	layout := time.DateOnly
	if t.hourly {
		t.each, layout = "an hour", "Jan 2 15:04 MST"
	}
	width := time.Duration(perBar) * unit
	counts, start := bins(now, counted, t.width, width)
	t.start, t.top = start.Format(layout), max(slices.Max(counts), 1)
	for i, n := range counts {
		if n > 0 {
			label := fmt.Sprintf("%s: %d", start.Add(time.Duration(i)*width).Format(layout), n)
			t.bars = append(t.bars, bar{i, max(chartHeight*n/t.top, 2), label})
		}
	}
	if !c.ResolvedAt.IsZero() {
		t.fix = float64(c.ResolvedAt.Sub(start)) / float64(width)
	}
	return t
}

// A versionBar is one version's crashes.
type versionBar struct {
	// version is empty for the last bar, which has all that no other does.
	version string
	count   int64
	percent int64 // of the longest bar
	fix     bool
}

// versionBars lists the highest versions, with those that brought the fix and the first. A last bar has the rest.
func versionBars(c *triage.Cluster, counts map[string]int64) (bars []versionBar) {
	shown := slices.Concat(version.Highest(c.Versions, maxCharted), c.FixedIn, []string{c.FirstVersion})
	shown = slices.DeleteFunc(shown, func(v string) bool { return v == "" })
	rest := c.Count
	for _, v := range slices.Backward(slices.Compact(version.Highest(shown, len(shown)))) {
		bars, rest = append(bars, versionBar{version: v, count: counts[v], fix: slices.Contains(c.FixedIn, v)}), rest-counts[v]
	}
	if rest > 0 {
		bars = append(bars, versionBar{count: rest})
	}
	if len(bars) == 0 {
		return nil
	}
	top := max(slices.MaxFunc(bars, func(a, b versionBar) int { return cmp.Compare(a.count, b.count) }).count, 1)
	for i := range bars {
		bars[i].percent = (100*bars[i].count + top - 1) / top
	}
	return bars
}
