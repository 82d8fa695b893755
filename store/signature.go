package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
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
	Sample      triage.CrashID
	SampleRank  SampleRank
	Fingerprint *cluster.Fingerprint
	Frames      []parse.Frame // the sample's innermost
	// OtherFrames holds more of the sample's frames, by short names, for search alone.
	OtherFrames []parse.Frame
}

// SampleRank says how good a signature's sample is. A crash of a higher rank takes its place.
type SampleRank int

// The ranks.
const (
	SampleWithoutText SampleRank = iota
	SampleOfStranger
	SampleTrusted
)

const selectSignature = `
	SELECT id, project_id, signature, cluster_id, represents, pinned, retired, reason, sample_report, sample_index, sample_rank, fingerprint, frames, other_frames
	FROM signatures`

func scanSignature(rows *sql.Rows) (*Signature, error) {
	var g Signature
	return &g, rows.Scan(&g.ID, &g.ProjectID, &g.Value, &g.ClusterID, &g.Represents, &g.Pinned, &g.Retired, &g.Reason,
		&g.Sample.Report, &g.Sample.Index, &g.SampleRank, asJSON{&g.Fingerprint}, asJSON{&g.Frames}, asJSON{&g.OtherFrames})
}

// Signature finds one of a project's signatures.
func (s *Queries) Signature(ctx context.Context, projectID int64, value string) (*Signature, error) {
	return queryOne(ctx, s, scanSignature, selectSignature+` WHERE project_id = $1 AND signature = $2`, projectID, clip(value, maxName))
}

// Signatures lists a cluster's first signatures, oldest first.
func (s *Queries) Signatures(ctx context.Context, clusterID int64, limit int) ([]*Signature, error) {
	return queryAll(ctx, s, scanSignature, selectSignature+` WHERE cluster_id = $1 AND NOT retired ORDER BY id LIMIT $2`, clusterID, limit)
}

// SignatureHeads is Signatures without their fingerprints and frames, which are most of their size.
// Those with the best samples come first.
func (s *Queries) SignatureHeads(ctx context.Context, clusterID int64, limit int) ([]*Signature, error) {
	heads := strings.Replace(selectSignature, "fingerprint, frames, other_frames", "'null', 'null', 'null'", 1)
	return queryAll(ctx, s, scanSignature, heads+` WHERE cluster_id = $1 AND NOT retired ORDER BY sample_rank DESC, id LIMIT $2`, clusterID, limit)
}

// SignaturesAfter lists a project's signatures with ids above afterID, oldest first.
func (s *Queries) SignaturesAfter(ctx context.Context, projectID, afterID int64, limit int) ([]*Signature, error) {
	return queryAll(ctx, s, scanSignature, selectSignature+` WHERE project_id + 0 = $1 AND id > $2 ORDER BY id LIMIT $3`, projectID, afterID, limit)
}

// SignaturesSampledBy lists the signatures whose sample is in one of some reports.
func (s *Queries) SignaturesSampledBy(ctx context.Context, reports []*Report) ([]*Signature, error) {
	_, ids := reportsByID(reports)
	return queryIn(ctx, s, scanSignature, selectSignature+` WHERE sample_report IN (...) ORDER BY id`, ids)
}

// Predecessors lists the retired signatures of a cluster whose samples now have another signature.
func (s *Queries) Predecessors(ctx context.Context, clusterID int64, successor string) ([]string, error) {
	return queryAll(ctx, s, scanValue[string], `
		SELECT g.signature FROM signatures g JOIN crashes c ON c.report_id = g.sample_report AND c.position = g.sample_index
		WHERE g.cluster_id = $1 AND g.retired AND c.signature = $2`, clusterID, successor)
}

// KnownSignatures finds those of some signatures that a project has seen. Only their ID, ClusterID and SampleRank are set.
func (s *Queries) KnownSignatures(ctx context.Context, projectID int64, values []string) (map[string]*Signature, error) {
	found := map[string]*Signature{}
	_, err := queryIn(ctx, s, func(rows *sql.Rows) (*Signature, error) {
		var g Signature
		err := rows.Scan(&g.Value, &g.ID, &g.ClusterID, &g.SampleRank)
		found[g.Value] = &g
		return &g, err
	}, `SELECT signature, id, cluster_id, sample_rank FROM signatures WHERE project_id = $1 AND signature IN (...)`, distinct(values), projectID)
	return found, err
}

// ofStack is the condition that a signature is the one in $1, which has no statement, with or without one.
// What follows is a dot and hexadecimal digits, which sort before "g" in any collation.
const ofStack = `signature >= $1 AND signature < $1 || 'g'`

// ClustersOfStack lists the clusters in which the source has found the statement of a crash with some stack signature.
func (s *Queries) ClustersOfStack(ctx context.Context, projectID int64, stack string) ([]int64, error) {
	return queryAll(ctx, s, scanValue[int64], `SELECT DISTINCT cluster_id FROM signatures WHERE project_id = $2 AND `+ofStack+` AND signature <> $1 ORDER BY 1`, stack, projectID)
}

// BestCrash finds the latest of a signature's crashes that would make a sample of the highest rank.
func (s *Queries) BestCrash(ctx context.Context, g *Signature) (*Crash, SampleRank, error) {
	const report = ` AND (SELECT `
	const ofCrash = ` FROM reports WHERE id = report_id)`
	conditions := map[SampleRank]string{
		SampleTrusted:    report + `trusted AND text IS NOT NULL` + ofCrash,
		SampleOfStranger: report + `text IS NOT NULL` + ofCrash,
	}
	for rank := SampleTrusted; rank >= SampleWithoutText; rank-- {
		c, err := queryOne(ctx, s, scanCrash, selectCrash+` WHERE cluster_id = $1 AND signature = $2`+conditions[rank]+`
			ORDER BY created_at DESC, report_id DESC LIMIT 1`, g.ClusterID, g.Value)
		if errors.Is(err, ErrNotFound) {
			c, err = queryOne(ctx, s, scanCrash, selectCrash+` WHERE pinned AND signature = $2`+conditions[rank]+
				report+`project_id`+ofCrash+` = $1 LIMIT 1`, g.ProjectID, g.Value)
		}
		if !errors.Is(err, ErrNotFound) {
			return c, rank, err
		}
	}
	return nil, 0, ErrNotFound
}

// SignatureIsCounted reports whether any crash has a signature, be it only in the counts that retention has left.
func (s *Queries) SignatureIsCounted(ctx context.Context, g *Signature) (bool, error) {
	return queryOne(ctx, s, scanValue[bool], `SELECT `+some(`cluster_tallies WHERE cluster_id = $1 AND signature = $2`)+` OR `+
		some(`crashes WHERE pinned AND signature = $2 AND (SELECT project_id FROM reports WHERE id = report_id) = $3`), g.ClusterID, g.Value, g.ProjectID)
}

// AddSignature stores a signature and sets its ID.
func (tx *Tx) AddSignature(ctx context.Context, g *Signature) (err error) {
	g.ProjectID = tx.Project.ID
	g.ID, err = queryOne(ctx, tx.Queries, scanValue[int64], `
		INSERT INTO signatures (cluster_id, represents, pinned, retired, reason, sample_report, sample_index, sample_rank, fingerprint, frames, other_frames, project_id, signature)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) RETURNING id`, append(g.row(), g.ProjectID, g.Value)...)
	if err != nil {
		return err
	}
	return tx.fileKeys(ctx, g)
}

// SaveSignature also brings the index of representatives in line with it.
func (tx *Tx) SaveSignature(ctx context.Context, g *Signature) error {
	err := tx.exec(ctx, `
		UPDATE signatures SET cluster_id = $1, represents = $2, pinned = $3, retired = $4, reason = $5,
			sample_report = $6, sample_index = $7, sample_rank = $8, fingerprint = $9, frames = $10, other_frames = $11
		WHERE id = $12`, append(g.row(), g.ID)...)
	if err != nil {
		return err
	}
	if err := tx.exec(ctx, `DELETE FROM signature_keys WHERE signature_id = $1`, g.ID); err != nil {
		return err
	}
	return tx.fileKeys(ctx, g)
}

func (g *Signature) row() []any {
	return []any{g.ClusterID, g.Represents, g.Pinned, g.Retired, clip(g.Reason, maxReason), g.Sample.Report, g.Sample.Index, int(g.SampleRank),
		asJSON{g.Fingerprint}, asJSON{g.Frames[:min(len(g.Frames), maxSignatureFrames)]}, asJSON{g.OtherFrames}}
}

// DeleteSignature deletes a signature that has no crash left.
func (tx *Tx) DeleteSignature(ctx context.Context, g *Signature) error {
	return tx.exec(ctx, `DELETE FROM signatures WHERE id = $1`, g.ID)
}

// PinSignatures pins, or frees, all of a cluster's signatures.
func (tx *Tx) PinSignatures(ctx context.Context, clusterID int64, pinned bool) error {
	return tx.exec(ctx, `UPDATE signatures SET pinned = $2 WHERE cluster_id = $1 AND pinned <> $2`, clusterID, pinned)
}
