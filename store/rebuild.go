package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"time"
)

// maxIndexedSignatures bounds the frames that search learns for one cluster in a rebuild.
const maxIndexedSignatures = 500

// rebuild works out again all that a cluster derives from its crashes, after
// some have come or gone, and saves it.
func (s *database) rebuild(ctx context.Context, p *Project, c *Cluster) error {
	err := s.execEach(ctx, []string{
		`DELETE FROM cluster_days WHERE cluster_id = $1`,
		`DELETE FROM cluster_tallies WHERE cluster_id = $1`,
		`DELETE FROM cluster_facts WHERE cluster_id = $1`,
		`DELETE FROM cluster_words WHERE cluster_id = $1`,
		`DELETE FROM links WHERE cluster_id = $1 AND kind IN ('body', 'mention')`,
		`INSERT INTO cluster_days (cluster_id, day, count)
		SELECT cluster_id, created_at / ` + strconv.Itoa(dayMillis) + `, count(*) FROM crashes WHERE cluster_id = $1 GROUP BY 1, 2`,
		`INSERT INTO cluster_tallies (cluster_id, version, signature, site_line, count)
		SELECT cluster_id, version, signature, site_line, count(*) FROM crashes WHERE cluster_id = $1 GROUP BY 1, 2, 3, 4`,
		`INSERT INTO links (cluster_id, issue_id, kind)
		SELECT c.cluster_id, r.issue_id, min(CASE WHEN r.mention THEN 'mention' ELSE 'body' END)
		FROM crashes c JOIN reports r ON r.id = c.report_id WHERE c.cluster_id = $1 AND r.issue_id IS NOT NULL GROUP BY 1, 2
		ON CONFLICT DO NOTHING`,
	}, c.ID)
	if err != nil {
		return err
	}
	if err := s.recount(ctx, c); err != nil {
		return err
	}
	if c.Count > 0 {
		if err := s.describe(ctx, p, c); err != nil {
			return err
		}
		if err := s.ensureRepresentative(ctx, c); err != nil {
			return err
		}
	}
	return s.saveCluster(ctx, c)
}

func (s *database) recount(ctx context.Context, c *Cluster) error {
	c.FirstSeen, c.LastSeen = time.Time{}, time.Time{}
	_, err := queryOne(ctx, s, func(rows *sql.Rows) (*Cluster, error) {
		return c, rows.Scan(&c.Count, millis{&c.FirstSeen}, millis{&c.LastSeen}, &c.OnlyBranch)
	}, `SELECT count(*), COALESCE(min(created_at), 0), COALESCE(max(created_at), 0),
			CASE WHEN min(side_branch) = max(side_branch) THEN min(side_branch) ELSE '' END
		FROM crashes WHERE cluster_id = $1`, c.ID)
	if err != nil {
		return err
	}
	versions, err := queryAll(ctx, s, scanValue[string], `SELECT DISTINCT version FROM cluster_tallies WHERE cluster_id = $1 AND version <> ''`, c.ID)
	c.Versions = highestVersions(versions)
	return err
}

// describe names a cluster and makes it searchable. It keeps the name of its
// present site if a crash still has it, so that a merge does not rename it.
func (s *database) describe(ctx context.Context, p *Project, c *Cluster) error {
	site := ""
	if c.Site != nil {
		site = c.Site.Func
	}
	first, err := queryOne(ctx, s, scanCrash, selectCrash+`
		WHERE cluster_id = $1 ORDER BY site_func <> $2, site_func = '', message <> $3, report_id, position LIMIT 1`, c.ID, site, c.Message)
	if err != nil {
		return err
	}
	c.Kind, c.Message, c.Site = first.Kind, first.Message, first.Site
	if !c.renamed {
		g, err := s.Signature(ctx, p.ID, first.Signature)
		switch {
		case errors.Is(err, ErrNotFound): // an incomplete crash that a maintainer placed
			c.Title = first.Message
		case err != nil:
			return err
		default:
			c.Title = g.Fingerprint.Title(p.Grouping(g.Frames))
		}
	}
	signatures, err := queryAll(ctx, s, scanSignature, selectSignature+`
		WHERE project_id = $1 AND signature IN (SELECT signature FROM cluster_tallies WHERE cluster_id = $2) ORDER BY id LIMIT $3`,
		p.ID, c.ID, maxIndexedSignatures)
	if err != nil {
		return err
	}
	tests, err := queryAll(ctx, s, scanValue[string], `SELECT DISTINCT test FROM crashes WHERE cluster_id = $1 AND test <> ''`, c.ID)
	if err != nil {
		return err
	}
	facts := c.facts()
	for _, g := range signatures {
		facts = append(facts, frameFacts(g.Frames)...)
	}
	for _, test := range tests {
		facts = append(facts, fact{fieldTest, test})
	}
	return s.addFacts(ctx, c, facts)
}

// ensureRepresentative keeps a cluster matchable after its representative has left.
func (s *database) ensureRepresentative(ctx context.Context, c *Cluster) error {
	signatures, err := s.Signatures(ctx, c.ID, maxIndexedSignatures)
	if err != nil || len(signatures) == 0 || slices.ContainsFunc(signatures, func(g *Signature) bool { return g.Represents }) {
		return err
	}
	signatures[0].Represents = true
	return s.saveSignature(ctx, signatures[0])
}
