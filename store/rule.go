package store

import (
	"context"
	"database/sql"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/parse"
)

const selectRule = `SELECT id, conditions, action, COALESCE(cluster_id, 0), caught, actor, created_at FROM rules`

func scanRule(rows *sql.Rows) (*rule.Rule, error) {
	var r rule.Rule
	return &r, rows.Scan(&r.ID, asJSON{&r.Conditions}, &r.Action, &r.ClusterID, &r.Caught, &r.Actor, millis{&r.CreatedAt})
}

// Rules lists a project's rules, in the order in which they are tried.
func (s *Queries) Rules(ctx context.Context, projectID int64) ([]*rule.Rule, error) {
	return queryAll(ctx, s, scanRule, selectRule+` WHERE project_id = $1 ORDER BY id`, projectID)
}

// Rule finds one of a project's rules.
func (s *Queries) Rule(ctx context.Context, projectID, id int64) (*rule.Rule, error) {
	return queryOne(ctx, s, scanRule, selectRule+` WHERE project_id = $1 AND id = $2`, projectID, id)
}

type cachedRules struct {
	version int64
	set     rule.Set
}

// RuleSet returns a project's rules, ready to try. It asks the database only after they have changed.
func (s *DB) RuleSet(ctx context.Context, p *Project) (rule.Set, error) {
	if p.rulesVersion == 0 {
		return nil, nil
	}
	if cached, ok := s.rules.Load(p.ID); ok && cached.(cachedRules).version >= p.rulesVersion {
		return cached.(cachedRules).set, nil
	}
	rules, err := s.Rules(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	set := rule.NewSet(rules...)
	s.rules.Store(p.ID, cachedRules{p.rulesVersion, set})
	return set, nil
}

// AddRule stores a rule and sets its ID.
func (tx *Tx) AddRule(ctx context.Context, r *rule.Rule) (err error) {
	r.CreatedAt = tx.Now()
	r.ID, err = queryOne(ctx, tx.Queries, scanValue[int64],
		`INSERT INTO rules (project_id, conditions, action, cluster_id, actor, created_at) VALUES ($1, $2, $3, $4, $5, $6) RETURNING id`,
		tx.Project.ID, asJSON{r.Conditions}, string(r.Action), orNull(r.ClusterID), clip(r.Actor, maxName), toMillis(r.CreatedAt))
	if err != nil {
		return err
	}
	return tx.rulesChanged(ctx)
}

// DeleteRule deletes one of the project's rules.
func (tx *Tx) DeleteRule(ctx context.Context, id int64) error {
	if _, err := queryOne(ctx, tx.Queries, scanValue[int64], `DELETE FROM rules WHERE project_id = $1 AND id = $2 RETURNING id`, tx.Project.ID, id); err != nil {
		return err
	}
	return tx.rulesChanged(ctx)
}

func (tx *Tx) rulesChanged(ctx context.Context) error {
	return tx.exec(ctx, `UPDATE projects SET rules_version = rules_version + 1 WHERE id = $1`, tx.Project.ID)
}

// SetRuleCluster gives a rule the cluster that its crashes go to.
func (tx *Tx) SetRuleCluster(ctx context.Context, id, clusterID int64) error {
	return tx.exec(ctx, `UPDATE rules SET cluster_id = $2 WHERE id = $1`, id, clusterID)
}

// CountCaught adds to how many crashes each rule has caught.
func (tx *Tx) CountCaught(ctx context.Context, caught map[int64]int64) error {
	var rows [][]any
	for id, n := range caught {
		rows = append(rows, []any{id, n})
	}
	return tx.insert(ctx, `WITH more (id, caught) AS (VALUES (...)) UPDATE rules SET caught = rules.caught + more.caught FROM more WHERE rules.id = more.id`, rows)
}

// ForRules returns what rules may know of a crash with some frames. A stranger's labels are not among that.
func (c *Crash) ForRules(frames []parse.Frame) rule.Crash {
	crash := rule.Crash{Kind: c.Kind, Message: c.Message, Test: c.Test, Frames: frames}
	if c.Trusted {
		crash.Labels = c.Labels
	}
	return crash
}
