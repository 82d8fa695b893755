package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

// Answer is what the submitter was told, as things stood then. Only a cluster
// with a long list of versions shows today's.
type Answer struct {
	Cluster *triage.Cluster `json:"cluster,omitempty"`
	Reason  string          `json:"reason"`
	Similar []Similar       `json:"similar,omitempty"`
}

// Similar is a cluster that a crash or another cluster nearly matched.
type Similar struct {
	Cluster *triage.Cluster `json:"cluster"`
	Score   float64         `json:"score"`
	Reason  string          `json:"reason"`
}

// Answers repeat each other, so what they say is kept once, in parts that are
// named by their content. A crash's row holds only a mention of each cluster,
// its own first:
//
//	id count score state versions reason;id count score state versions reason;…
//
// The last three are parts' ids. Deleting a report rewrites the parts that quote it.
type mention struct {
	cluster, count          int64
	score                   float64
	state, versions, reason string
}

const (
	partState    = "state" // text is the title, and facts is the rest of the cluster
	partVersions = "versions"
	partReason   = "reason"

	// noPart stands for a list of versions that was too long to keep.
	noPart = "-"
	// maxKeptVersionBytes is some fifty releases. A CI job that calls every commit
	// a version would otherwise store a new list with each report.
	maxKeptVersionBytes = 400
	maxSavedParts       = 1 << 15

	reasonGone = "The reason is no longer kept."
)

type part struct {
	kind           string
	cluster, other int64 // what it speaks of
	text, facts    string
}

// A savedPart is one that is on disk, and marked as used on a day.
type savedPart struct {
	project, day int64
	id           string
}

// A partSet collects the parts of some answers of one project.
type partSet struct {
	byID map[string]part
	// keepVersions keeps lists of any length.
	keepVersions bool
}

func (set *partSet) add(p part) string {
	content := appendNumbers(append(make([]byte, 0, 1<<10), p.kind+" "...), p.cluster, p.other, int64(len(p.text)))
	sum := sha256.Sum256(append(append(content, p.text...), p.facts...))
	id := base64.RawURLEncoding.EncodeToString(sum[:8])[:10]
	set.byID[id] = p
	return id
}

// appendNumbers puts a space after each.
func appendNumbers(out []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		out = append(strconv.AppendInt(out, n, 10), ' ')
	}
	return out
}

// encode returns what a crash's row keeps of an answer.
func (set *partSet) encode(a Answer) string {
	var own int64
	if a.Cluster != nil {
		own = a.Cluster.ID
	}
	var out []byte
	for _, s := range slices.Concat([]Similar{{Cluster: a.Cluster, Reason: a.Reason}}, a.Similar) {
		m := mention{score: s.Score, state: noPart, versions: noPart}
		if c := s.Cluster; c != nil {
			m.cluster, m.count = c.ID, c.Count
			m.state = set.add(part{kind: partState, cluster: c.ID, text: c.Title, facts: jsonText(stateOf(c))})
			if set.keepVersions || fitsIn(c.Versions, maxKeptVersionBytes) {
				m.versions = set.add(part{kind: partVersions, cluster: c.ID, facts: jsonText(c.Versions)})
			}
		}
		m.reason = set.add(part{kind: partReason, cluster: m.cluster, other: own, text: clip(s.Reason, maxReason)})
		out = strconv.AppendFloat(appendNumbers(out, m.cluster, m.count), m.score, 'g', -1, 64)
		out = append(out, " "+m.state+" "+m.versions+" "+m.reason+";"...)
	}
	return string(out[:len(out)-1])
}

type clusterState struct {
	Status  triage.Status   `json:"status"`
	FixedIn []string        `json:"fixed_in,omitempty"`
	Issues  []*triage.Issue `json:"issues,omitempty"`
	// FixCommit, or NextBuildAfter, is what the verdict's sentence names if FixedIn is empty.
	FixCommit      string    `json:"fix_commit,omitempty"`
	NextBuildAfter time.Time `json:"next_build_after,omitzero"`
}

func stateOf(c *triage.Cluster) clusterState {
	state := clusterState{Status: c.Status, FixedIn: c.FixedIn, Issues: c.Issues, FixCommit: c.FixCommit}
	if c.NextBuild != nil {
		state.NextBuildAfter = c.ResolvedAt
	}
	return state
}

func (state clusterState) cluster(title string) *triage.Cluster {
	c := &triage.Cluster{Title: title, Status: state.Status, FixedIn: state.FixedIn, Issues: state.Issues, FixCommit: state.FixCommit}
	if !state.NextBuildAfter.IsZero() {
		c.NextBuild, c.ResolvedAt = &triage.NextBuild{}, state.NextBuildAfter
	}
	return c
}

func jsonText(value any) string {
	text, _ := asJSON{value}.Value() // strings and numbers cannot fail
	return text.(string)
}

func fitsIn(texts []string, maxBytes int) bool {
	for _, text := range texts {
		maxBytes -= len(text)
	}
	return maxBytes >= 0
}

func decodeMentions(stored string) (mentions []mention) {
	for text := range strings.SplitSeq(stored, ";") {
		if f := strings.Fields(text); len(f) == 6 {
			m := mention{state: f[3], versions: f[4], reason: f[5]}
			// encode wrote these numbers.
			m.cluster, _ = strconv.ParseInt(f[0], 10, 64)
			m.count, _ = strconv.ParseInt(f[1], 10, 64)
			m.score, _ = strconv.ParseFloat(f[2], 64)
			mentions = append(mentions, m)
		}
	}
	return mentions
}

// saveParts also marks those that exist as used on that day, which keeps them from retention.
func (tx *Tx) saveParts(ctx context.Context, set *partSet, day int64) error {
	var rows [][]any
	for id, p := range set.byID {
		key := savedPart{tx.Project.ID, day, id}
		if _, saved := tx.savedParts.Get(key); !saved {
			rows = append(rows, []any{tx.Project.ID, id, p.kind, p.cluster, p.other, day, p.text, p.facts})
			tx.newParts = append(tx.newParts, key)
		}
	}
	return tx.insert(ctx, `
		INSERT INTO answer_parts (project_id, id, kind, cluster_id, other_id, day, text, facts) VALUES (...)
		ON CONFLICT (project_id, id) DO UPDATE SET day = excluded.day WHERE answer_parts.day < excluded.day`, rows)
}

// AttachAnswers fills in the answers of some reports of one project.
func (s *Queries) AttachAnswers(ctx context.Context, reports []*Report) error {
	if len(reports) == 0 {
		return nil
	}
	var partIDs []string
	var clusterIDs []int64
	mentions := map[*Crash][]mention{}
	for _, r := range reports {
		for _, c := range r.Crashes {
			mentions[c] = decodeMentions(c.storedAnswer)
			clusterIDs = append(clusterIDs, c.ClusterID)
			for _, m := range mentions[c] {
				partIDs, clusterIDs = append(partIDs, m.state, m.versions, m.reason), append(clusterIDs, m.cluster)
			}
		}
	}
	parts, err := s.loadParts(ctx, reports[0].ProjectID, distinct(partIDs))
	if err != nil {
		return err
	}
	clusters, err := queryIn(ctx, s, scanCluster, selectCluster+` WHERE c.id IN (...)`, distinct(clusterIDs))
	if err != nil {
		return err
	}
	parts.today = byID(clusters)
	for c, mentioned := range mentions {
		c.Answer = parts.answer(c, mentioned)
	}
	return nil
}

// loadedParts is what some answers are made of. Each part is decoded once, and shared.
type loadedParts struct {
	states   map[string]*triage.Cluster
	versions map[string][]string
	reasons  map[string]string
	today    map[int64]*triage.Cluster
}

func (s *Queries) loadParts(ctx context.Context, projectID int64, ids []string) (*loadedParts, error) {
	parts := &loadedParts{states: map[string]*triage.Cluster{}, versions: map[string][]string{}, reasons: map[string]string{}}
	_, err := queryIn(ctx, s, func(rows *sql.Rows) (id string, err error) {
		var p part
		if err := rows.Scan(&id, &p.kind, &p.text, &p.facts); err != nil {
			return id, err
		}
		switch p.kind {
		case partState:
			var state clusterState
			err = json.Unmarshal([]byte(p.facts), &state)
			parts.states[id] = state.cluster(p.text)
		case partVersions:
			var versions []string
			err = json.Unmarshal([]byte(p.facts), &versions)
			parts.versions[id] = versions
		default:
			parts.reasons[id] = p.text
		}
		return id, err
	}, `SELECT id, kind, text, facts FROM answer_parts WHERE project_id = $1 AND id IN (...)`, ids, projectID)
	return parts, err
}

func (parts *loadedParts) answer(c *Crash, mentions []mention) (a Answer) {
	for i, m := range mentions {
		reason, kept := parts.reasons[m.reason]
		if !kept {
			reason = reasonGone
		}
		switch then := parts.cluster(m); {
		case i == 0:
			a.Cluster, a.Reason = then, reason
		case then != nil:
			a.Similar = append(a.Similar, Similar{Cluster: then, Score: m.score, Reason: reason})
		}
	}
	if a.Cluster == nil && c.Verdict != triage.VerdictIncomplete { // it has moved, and its first cluster is deleted
		a.Cluster = parts.today[c.ClusterID]
	}
	return a
}

// cluster returns nil for a cluster that has been deleted. Today's row stands in for a part that was not kept.
func (parts *loadedParts) cluster(m mention) *triage.Cluster {
	today := parts.today[m.cluster]
	if today == nil {
		return nil
	}
	then := triage.Cluster{Title: today.Title, Status: today.Status, FixedIn: today.FixedIn}
	if state := parts.states[m.state]; state != nil {
		then = *state
	}
	then.ID, then.Count, then.Versions = m.cluster, m.count, today.Versions
	if versions, kept := parts.versions[m.versions]; kept {
		then.Versions = versions
	}
	return &then
}
