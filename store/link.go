package store

import "context"

// The kinds of link.
const (
	linkManual  = "manual"  // a maintainer's
	linkBody    = "body"    // follows the reports of an issue's own text
	linkMention = "mention" // follows those of its comments
	linkRemoved = "removed" // unlinked by a maintainer, so an import must not bring it back
)

// Link ties a cluster to a stored issue, by a maintainer's word.
func (tx *Tx) Link(ctx context.Context, clusterID, issueID int64) error {
	return tx.setLink(ctx, clusterID, issueID, linkManual)
}

// Unlink unties a cluster from an issue, also for later imports.
func (tx *Tx) Unlink(ctx context.Context, clusterID, issueID int64) error {
	// Otherwise the next merge would inherit the link again.
	err := tx.exec(ctx, withFamily+` UPDATE links SET kind = 'removed' WHERE cluster_id IN (SELECT id FROM family) AND issue_id = $2`, clusterID, issueID)
	if err != nil {
		return err
	}
	return tx.setLink(ctx, clusterID, issueID, linkRemoved)
}

func (tx *Tx) setLink(ctx context.Context, clusterID, issueID int64, kind string) error {
	return tx.exec(ctx, `
		INSERT INTO links (cluster_id, issue_id, kind) VALUES ($1, $2, $3)
		ON CONFLICT (cluster_id, issue_id) DO UPDATE SET kind = excluded.kind, replaces = ''`, clusterID, issueID, kind)
}

// DeleteLinks forgets a cluster's ties to some issues, as if they had never been made.
func (tx *Tx) DeleteLinks(ctx context.Context, clusterID int64, issueIDs []int64) error {
	if err := execIn(ctx, tx.Queries, `DELETE FROM links WHERE cluster_id = $1 AND issue_id IN (...)`, issueIDs, clusterID); err != nil {
		return err
	}
	return tx.relink(ctx, []int64{clusterID}, issueIDs)
}

// relink works out again which of some issues' reports tie them to some clusters.
func (tx *Tx) relink(ctx context.Context, clusterIDs, issueIDs []int64) error {
	issueIDs = distinct(issueIDs)
	for _, clusterID := range distinct(clusterIDs) {
		for _, query := range []string{
			`DELETE FROM links WHERE cluster_id = $1 AND kind IN ('body', 'mention') AND issue_id IN (...)`,
			`INSERT INTO links (cluster_id, issue_id, kind)
			SELECT c.cluster_id, r.issue_id, min(CASE WHEN r.mention THEN 'mention' ELSE 'body' END)
			FROM reports r CROSS JOIN crashes c WHERE r.issue_id IN (...) AND c.report_id = r.id AND c.cluster_id + 0 = $1 GROUP BY 1, 2
			ON CONFLICT DO NOTHING`,
		} {
			if err := execIn(ctx, tx.Queries, query, issueIDs, clusterID); err != nil {
				return err
			}
		}
	}
	return nil
}

// Inherit gives a cluster the links and neighbours of all that are merged into it
// now, and takes back those of any that no longer is. A merged cluster keeps its
// own rows, unseen, so merges can be undone in any order.
func (tx *Tx) Inherit(ctx context.Context, clusterID int64) error {
	inherited, err := queryAll(ctx, tx.Queries, scanValue[int64], `SELECT issue_id FROM links WHERE cluster_id = $1 AND replaces <> ''`, clusterID)
	if err != nil {
		return err
	}
	const merged = ` FROM links WHERE cluster_id IN (SELECT id FROM family) AND cluster_id <> $1 AND `
	err = tx.execEach(ctx, []string{
		`DELETE FROM links WHERE cluster_id = $1 AND replaces = 'nothing'`,
		`UPDATE links SET kind = replaces, replaces = '' WHERE cluster_id = $1 AND replaces <> ''`,
		withFamily + ` INSERT INTO links (cluster_id, issue_id, kind, replaces)
			SELECT DISTINCT CAST($1 AS BIGINT), issue_id, 'manual', 'nothing'` + merged + `kind = 'manual' AND replaces = ''
			ON CONFLICT (cluster_id, issue_id) DO UPDATE SET kind = 'manual', replaces = links.kind WHERE links.kind <> 'manual'`,
		withFamily + ` INSERT INTO links (cluster_id, issue_id, kind, replaces)
			SELECT DISTINCT CAST($1 AS BIGINT), issue_id, 'removed', 'nothing'` + merged + `kind = 'removed' AND replaces = ''
			ON CONFLICT DO NOTHING`,
	}, clusterID)
	if err != nil {
		return err
	}
	if err := tx.relink(ctx, []int64{clusterID}, inherited); err != nil {
		return err
	}
	return tx.inheritNeighbours(ctx, clusterID)
}
