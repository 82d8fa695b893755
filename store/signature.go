package store

import (
	"context"
	"database/sql"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/parse"
)

// maxSignatureFrames is as many of a sample's frames as search and source links need.
const maxSignatureFrames = 64

// Signature is one path to one failure, and the cluster that it belongs to.
type Signature struct {
	ID        int64
	ProjectID int64
	Value     string
	ClusterID int64
	// Represents says that unseen signatures are compared with this one.
	Represents bool
	// Pinned says that a maintainer put it in its cluster, where regrouping leaves it.
	Pinned bool
	// Retired says that regrouping gave its crashes another signature.
	Retired bool
	// Reason says why it is in its cluster.
	Reason string
	// Sample is a crash with this signature whose text retention keeps.
	Sample      CrashID
	Fingerprint *cluster.Fingerprint
	Frames      []parse.Frame // the sample's innermost
}

const selectSignature = `
	SELECT id, project_id, signature, cluster_id, represents, pinned, retired, reason, sample_report, sample_index, fingerprint, frames
	FROM signatures`

func scanSignature(rows *sql.Rows) (*Signature, error) {
	var g Signature
	return &g, rows.Scan(&g.ID, &g.ProjectID, &g.Value, &g.ClusterID, &g.Represents, &g.Pinned, &g.Retired, &g.Reason,
		&g.Sample.Report, &g.Sample.Index, asJSON{&g.Fingerprint}, asJSON{&g.Frames})
}

// Signature finds one of a project's signatures.
func (s *database) Signature(ctx context.Context, projectID int64, value string) (*Signature, error) {
	return queryOne(ctx, s, scanSignature, selectSignature+` WHERE project_id = $1 AND signature = $2`, projectID, clip(value, maxName))
}

// Signatures lists a cluster's first signatures, oldest first.
func (s *database) Signatures(ctx context.Context, clusterID int64, limit int) ([]*Signature, error) {
	return queryAll(ctx, s, scanSignature, selectSignature+` WHERE cluster_id = $1 AND NOT retired ORDER BY id LIMIT $2`, clusterID, limit)
}

// SignatureClusters maps those of the signatures that a project has seen to their clusters.
func (s *database) SignatureClusters(ctx context.Context, projectID int64, values []string) (map[string]int64, error) {
	found := map[string]int64{}
	_, err := queryIn(ctx, s, func(rows *sql.Rows) (id int64, err error) {
		var value string
		err = rows.Scan(&value, &id)
		found[value] = id
		return id, err
	}, `SELECT signature, cluster_id FROM signatures WHERE project_id = $1 AND signature IN (...)`, distinct(values), projectID)
	return found, err
}

// AddSignature stores a signature, sets its ID, and makes its cluster findable by its frames.
func (s *database) AddSignature(ctx context.Context, g *Signature, c *Cluster) error {
	g.ProjectID, g.ClusterID = c.ProjectID, c.ID
	g.Frames = g.Frames[:min(len(g.Frames), maxSignatureFrames)]
	return s.transact(ctx, func(tx *database) (err error) {
		g.ID, err = queryOne(ctx, tx, scanValue[int64], `
			INSERT INTO signatures (project_id, signature, cluster_id, represents, pinned, retired, reason, sample_report, sample_index, fingerprint, frames)
			VALUES ($1, $2, $3, $4, $5, FALSE, $6, $7, $8, $9, $10) RETURNING id`,
			g.ProjectID, g.Value, g.ClusterID, g.Represents, g.Pinned, clip(g.Reason, maxMessage),
			g.Sample.Report, g.Sample.Index, asJSON{g.Fingerprint}, asJSON{g.Frames})
		if err != nil {
			return err
		}
		if err := tx.fileKeys(ctx, g); err != nil {
			return err
		}
		return tx.addFacts(ctx, c, append(frameFacts(g.Frames), c.facts()...))
	})
}

// saveSignature also brings the index in line with it.
func (s *database) saveSignature(ctx context.Context, g *Signature) error {
	err := s.exec(ctx, `
		UPDATE signatures SET cluster_id = $2, represents = $3, pinned = $4, retired = $5, reason = $6,
			sample_report = $7, sample_index = $8, fingerprint = $9, frames = $10
		WHERE id = $1`, g.ID, g.ClusterID, g.Represents, g.Pinned, g.Retired, clip(g.Reason, maxMessage),
		g.Sample.Report, g.Sample.Index, asJSON{g.Fingerprint}, asJSON{g.Frames[:min(len(g.Frames), maxSignatureFrames)]})
	if err != nil {
		return err
	}
	if err := s.exec(ctx, `DELETE FROM signature_keys WHERE signature_id = $1`, g.ID); err != nil {
		return err
	}
	return s.fileKeys(ctx, g)
}
