package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/store"
)

const (
	day         = 24 * time.Hour
	trendDays   = 30
	chartBars   = 60
	chartHeight = 100
	maxCharted  = 20
)

// bins sums days into n bins of a width that end today, and returns when the first starts.
func bins(days []store.Day, n int, width time.Duration) (counts []int64, start time.Time) {
	start = time.Now().UTC().Truncate(day).Add(day - time.Duration(n)*width)
	counts = make([]int64, n)
	for _, d := range days {
		if i := int(d.Start.Sub(start) / width); !d.Start.Before(start) {
			counts[min(i, n-1)] += d.Count
		}
	}
	return counts, start
}

// trend is the points of a line 90 wide and 24 high.
func trend(days []store.Day) string {
	counts, _ := bins(days, trendDays, day)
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
	start time.Time
	days  int // to a bar
	top   int64
	// fix is where the resolution falls, or negative.
	fix float64
}

type bar struct {
	x      int
	height int64
	label  string
}

func newTimeline(c *store.Cluster, days []store.Day) timeline {
	span := max(int(time.Since(c.FirstSeen)/day)+2, trendDays)
	t := timeline{days: (span + chartBars - 1) / chartBars, fix: -1}
	t.width = (span + t.days - 1) / t.days
	width := time.Duration(t.days) * day
	counts, start := bins(days, t.width, width)
	t.start, t.top = start, max(slices.Max(counts), 1)
	for i, n := range counts {
		if n > 0 {
			label := fmt.Sprintf("%s: %d", start.Add(time.Duration(i)*width).Format(time.DateOnly), n)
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
	version string
	count   int64
	percent int64 // of the longest bar
	fix     bool
}

// versionBars lists the highest versions, with those that brought the fix.
func versionBars(c *store.Cluster, tallies []store.Tally) (bars []versionBar) {
	counts := map[string]int64{}
	for _, v := range c.FixedIn {
		counts[v] = 0
	}
	for _, t := range tallies {
		counts[t.Version] += t.Count
	}
	for v, n := range counts {
		bars = append(bars, versionBar{version: v, count: n, fix: slices.Contains(c.FixedIn, v)})
	}
	slices.SortFunc(bars, func(a, b versionBar) int { return version.Compare(b.version, a.version) })
	bars = bars[:min(len(bars), maxCharted)]
	if len(bars) == 0 {
		return nil
	}
	top := max(slices.MaxFunc(bars, func(a, b versionBar) int { return cmp.Compare(a.count, b.count) }).count, 1)
	for i := range bars {
		bars[i].percent = (100*bars[i].count + top - 1) / top
	}
	return bars
}
