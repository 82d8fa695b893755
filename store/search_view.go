package store

import (
	"context"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
)

const (
	newFor     = 7 * 24 * time.Hour
	quietAfter = 30 * 24 * time.Hour
)

// view chooses the clusters of a ready-made list.
func (f *filter) view(ctx context.Context, q ClusterQuery, now time.Time) error {
	const isOpen = `c.status || '' = 'open'`
	const linked = `links l JOIN issues i ON i.id = l.issue_id WHERE l.cluster_id = c.id AND l.kind IN ('manual', 'body')`
	const sum = `(SELECT COALESCE(sum(d.count), 0) FROM cluster_days d WHERE d.cluster_id = c.id AND d.day > `
	switch q.View {
	case "":
	case "new":
		// Written so, the status does not draw the planner to its index, which would read every open cluster.
		f.where(isOpen + ` AND c.flag = '' AND NOT c.side_only AND c.first_seen >= ` + f.add(toMillis(now.Add(-newFor))))
	case "spikes": // yesterday and today together, at ten times the rate of the seven days before
		yesterday := dayOf(now) - 1
		recent := sum + f.add(yesterday-1) + `)`
		f.where(`c.status = 'open' AND c.count + 0 >= ` + f.add(int64(triage.MinSpike)) + ` AND c.last_seen >= ` + f.add(yesterday*dayMillis))
		f.where(recent + ` >= ` + f.add(int64(triage.MinSpike)) + ` AND 7 * ` + recent + ` >= 20 * ` + sum + f.add(yesterday-8) + ` AND d.day < ` + f.add(yesterday) + `)`)
	case "regressions":
		f.where(`c.flag <> ''`)
	case "growing": // at least three in the last seven days, and over twice the seven before
		weekAgo := dayOf(now) - 7
		week := sum + f.add(weekAgo) + `)`
		f.where(`c.status <> 'ignored' AND c.count >= 3 AND c.last_seen >= ` + f.add(weekAgo*dayMillis))
		f.where(week + ` >= 3 AND ` + week + ` > 2 * ` + sum + f.add(weekAgo-7) + ` AND d.day <= ` + f.add(weekAgo) + `)`)
	case "quiet":
		f.where(`c.status = 'open' AND c.last_seen < ` + f.add(toMillis(now.Add(-quietAfter))))
	case "unlinked":
		f.where(`c.status = 'open' AND NOT ` + some(linked))
	case "closed-but-happening":
		f.where(`c.status <> 'ignored' AND (c.status = 'open' OR c.flag <> '')`)
		f.where(`c.id IN (SELECT l.cluster_id FROM links l JOIN issues i ON i.id = l.issue_id WHERE l.kind IN ('manual', 'body') AND i.state = 'closed')`)
		f.where(`NOT ` + some(linked+` AND (i.state <> 'closed' OR i.closed_at >= c.last_seen)`))
	case "probably-fixed":
		fixed := `h.fix_release <> '' OR h.fix_commit <> '' AND c.project_id IN ` + idList(q.UnreleasedFixesIn)
		f.where(`c.status = 'open' AND ` + some(`cluster_histories h WHERE h.cluster_id = c.id AND (`+fixed+`)`))
		return f.narrowIfRare(ctx, `SELECT cluster_id FROM cluster_histories h WHERE fix_commit <> '' AND `+f.hasCluster(`h.cluster_id`))
	case "duplicates":
		var repos []string
		for _, p := range f.projects {
			repos = append(repos, strings.ToLower(p.Name))
		}
		f.where(`c.id IN (SELECT l.cluster_id FROM issues i JOIN links l ON l.issue_id = i.id
			WHERE i.repo_key IN ` + addList(&f.params, repos) + ` AND NOT i.pull AND l.kind IN ('manual', 'body')
			GROUP BY l.cluster_id, i.repo_key HAVING count(*) > 1)`)
	default:
		return problem.Invalid("the view is new, spikes, regressions, growing, quiet, unlinked, closed-but-happening, probably-fixed or duplicates")
	}
	return nil
}
