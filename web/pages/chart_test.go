package pages

import (
	"fmt"
	"testing"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

func TestTheVersionChartAddsUp(t *testing.T) {
	c, counts := &triage.Cluster{FirstVersion: "v1.0.0", FixedIn: []string{"v2.0.0"}, Count: 5}, map[string]int64{}
	for minor := range 30 {
		v := fmt.Sprintf("v1.%d.0", minor)
		c.Versions, c.Count, counts[v] = append(c.Versions, v), c.Count+2, 2
	}
	bars := versionBars(c, counts)
	var sum int64
	for _, b := range bars {
		sum += b.count
	}
	if first, oldest := bars[0], bars[len(bars)-2]; sum != c.Count || !first.fix || oldest.version != "v1.0.0" {
		t.Errorf("%d of %d crashes in %v", sum, c.Count, bars)
	}
}
