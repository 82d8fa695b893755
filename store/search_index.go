package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/parse"
)

// Search keeps its own small index. docs/architecture.md says why.
//
//   - cluster_words has each cluster's words, which a search matches by their start, and a word for each frame's line.
//   - cluster_facts has its whole names, which the filters match anywhere.
//   - name_tails has every ending of the words in a project's names, so that a
//     filter can find the few words that hold its text, and from them the clusters.

// A fact is something that a cluster can be found by.
type fact struct{ field, value string }

const (
	// These give only words. A line is one word, as lineWord writes it.
	fieldText, fieldLine = "text", "line"

	fieldFunction = "function"
	fieldFile     = "file"
	fieldTest     = "test"
)

const (
	// maxIndexedText is how many bytes of a message give words.
	maxIndexedText = 1000
	maxOtherFrames = 100
	// These bound what one cluster's index is rebuilt from, and in how many rows.
	maxIndexedSignatures = 100
	maxIndexedTests      = 1000
	maxIndexedMessages   = 500
	maxRowsPerCluster    = 10_000
)

func clusterFacts(c *triage.Cluster) []fact {
	return []fact{{fieldText, c.Title}, {fieldText, c.Message}}
}

// facts has the words before the names, which take many more rows.
func (g *Signature) facts() []fact {
	frames := slices.DeleteFunc(slices.Clone(g.Frames[:min(len(g.Frames), maxSignatureFrames)]), isMachinery)
	facts := slices.Concat([]fact{{fieldText, g.Fingerprint.Message}, {fieldText, g.Fingerprint.OtherNames()}}, frameWords(frames), frameWords(g.OtherFrames))
	for _, f := range frames {
		facts = append(facts, fact{fieldFunction, f.Func}, fact{fieldFile, f.File})
	}
	return facts
}

func isMachinery(f parse.Frame) bool { return f.Package() == "runtime" || f.Func == "panic" }

func frameWords(frames []parse.Frame) (facts []fact) {
	for _, f := range frames {
		facts = append(facts, fact{fieldText, f.Name() + " " + fileName(f.File)})
		if f.Line > 0 {
			facts = append(facts, fact{fieldLine, lineWord(f)})
		}
	}
	return facts
}

// OtherFrames returns the frames for [Signature.OtherFrames]. A panic's
// other goroutines are left out: they are the same in all of a program's crashes.
func OtherFrames(c *parse.Crash) (others []parse.Frame) {
	seen := map[string]bool{}
	kept := c.Frames[:min(len(c.Frames), maxSignatureFrames)]
	for _, f := range kept {
		seen[f.Func+lineWord(f)] = true
	}
	add := func(frames []parse.Frame, creator *parse.Frame) {
		if creator != nil {
			frames = append(slices.Clip(frames), *creator)
		}
		for _, f := range frames {
			if len(others) == maxOtherFrames || f.Standard() || seen[f.Func+lineWord(f)] {
				continue
			}
			seen[f.Func+lineWord(f)] = true
			others = append(others, parse.Frame{Func: clip(f.Name(), maxName), File: clip(fileName(f.File), maxWordBytes), Line: f.Line})
		}
	}
	add(c.Frames[len(kept):], c.CreatedBy)
	add(c.Previous, nil)
	if c.Kind != parse.KindPanic && c.Kind != parse.KindSignal {
		for _, g := range c.Goroutines {
			add(g.Frames, g.CreatedBy)
		}
	}
	return others
}

// IndexOtherFrames makes a signature's cluster findable by its other frames.
func (tx *Tx) IndexOtherFrames(ctx context.Context, g *Signature) error {
	return tx.addFacts(ctx, g.ClusterID, frameWords(g.OtherFrames), maxRowsPerCluster)
}

// IndexSignature makes a cluster findable by one of its signatures, in about
// maxRows rows at most. The outermost frames are the first to be left out.
func (tx *Tx) IndexSignature(ctx context.Context, c *triage.Cluster, g *Signature, maxRows int) error {
	return tx.addFacts(ctx, c.ID, append(clusterFacts(c), g.facts()...), maxRows)
}

// IndexTests makes a cluster findable by some tests, in about maxRows rows at most.
func (tx *Tx) IndexTests(ctx context.Context, clusterID int64, tests []string, maxRows int) error {
	tests = distinct(tests)
	values := make([]string, len(tests))
	for i, test := range tests {
		values[i] = foldName(test)
	}
	known, err := queryIn(ctx, tx.Queries, scanValue[string],
		`SELECT value FROM cluster_facts WHERE cluster_id = $1 AND field = $2 AND value IN (...)`, values, clusterID, fieldTest)
	if err != nil {
		return err
	}
	var facts []fact
	for i, test := range tests {
		if !slices.Contains(known, values[i]) {
			facts = append(facts, fact{fieldTest, test})
		}
	}
	return tx.addFacts(ctx, clusterID, facts, maxRows)
}

// These are how many words a crash's message adds to those of its cluster's. Mostly they are its values.
const maxOwnWords, maxStrangersWords = 16, 6

// indexLaterMessages makes clusters findable by what only their later crashes say.
func (tx *Tx) indexLaterMessages(ctx context.Context, reports []*Report, clusters map[int64]*triage.Cluster) error {
	var rows [][]any
	for _, r := range reports {
		for _, crash := range r.Crashes {
			if c := clusters[crash.ClusterID]; c != nil {
				for _, word := range ownWords(crash, c) {
					rows = append(rows, []any{c.ID, word, c.ProjectID})
				}
			}
		}
	}
	return tx.insert(ctx, insertWords, rows)
}

// ownWords has the longest first, since an id tells more than a count does.
func ownWords(crash *Crash, c *triage.Cluster) (words []string) {
	var text string
	if crash.Message != c.Message {
		text = clip(crash.Message, maxIndexedText)
	}
	// Running out of memory, say, has one signature wherever it strikes.
	if site := crash.Site; c.Kind == parse.KindFatal && site != nil && (c.Site == nil || site.Name() != c.Site.Name()) {
		text += " " + clip(site.Name()+" "+fileName(site.File), maxName)
	}
	if text == "" {
		return nil
	}
	known := splitWords(clip(c.Message, maxIndexedText))
	for _, word := range splitWords(text) {
		if !slices.Contains(known, word) {
			known, words = append(known, word), append(words, foldWord(word))
		}
	}
	slices.SortStableFunc(words, func(a, b string) int { return len(b) - len(a) })
	if !crash.Trusted {
		return words[:min(len(words), maxStrangersWords)]
	}
	return words[:min(len(words), maxOwnWords)]
}

const insertWords = `INSERT INTO cluster_words (cluster_id, word, project_id) VALUES (...) ON CONFLICT DO NOTHING`

// addFacts takes each fact whole, until the next would pass maxRows.
func (tx *Tx) addFacts(ctx context.Context, clusterID int64, facts []fact, maxRows int) error {
	var factRows, wordRows, tailRows [][]any
	seenFacts, seenWords := map[fact]bool{}, map[string]bool{}
	for _, f := range facts {
		if seenFacts[f] || f.value == "" {
			continue
		}
		seenFacts[f] = true
		names := f.nameWords()
		words := slices.DeleteFunc(distinct(append(f.words(), names...)), func(word string) bool { return seenWords[word] })
		names = slices.DeleteFunc(names, func(word string) bool { return tx.namesSaved[fact{f.field, word}] })
		tails := tailRowsOf(tx.Project.ID, f.field, names)
		maxRows -= len(words) + len(tails)
		if f.isName() {
			maxRows--
		}
		if maxRows < 0 {
			break
		}
		if f.isName() {
			factRows = append(factRows, []any{clusterID, f.field, foldName(f.value)})
		}
		for _, word := range words {
			seenWords[word], wordRows = true, append(wordRows, []any{clusterID, word, tx.Project.ID})
		}
		for _, word := range names {
			tx.namesSaved[fact{f.field, word}] = true
		}
		tailRows = append(tailRows, tails...)
	}
	if err := tx.insert(ctx, `INSERT INTO cluster_facts (cluster_id, field, value) VALUES (...) ON CONFLICT DO NOTHING`, factRows); err != nil {
		return err
	}
	if err := tx.insert(ctx, insertWords, wordRows); err != nil {
		return err
	}
	return tx.insert(ctx, `INSERT INTO name_tails (project_id, field, tail, head) VALUES (...) ON CONFLICT DO NOTHING`, tailRows)
}

func foldName(name string) string { return strings.ToLower(clip(name, maxName)) }

func (f fact) isName() bool { return f.field != fieldText && f.field != fieldLine }

func (f fact) words() []string {
	if f.field == fieldLine {
		return []string{clip(f.value, maxName)}
	}
	return indexWords(clip(f.value, maxIndexedText))
}

// nameWords returns the words of a name that name_tails holds.
func (f fact) nameWords() (words []string) {
	if !f.isName() {
		return nil
	}
	for _, word := range splitWords(foldName(f.value)) {
		words = append(words, windows(word)...)
	}
	return distinct(words)
}

func tailRowsOf(projectID int64, field string, words []string) (rows [][]any) {
	for _, word := range words {
		for i := range word {
			rows = append(rows, []any{projectID, field, word[i:], word[:i]})
		}
	}
	return rows
}

// InheritIndex makes a cluster findable by all that another was, which no longer is.
func (tx *Tx) InheritIndex(ctx context.Context, from, into *triage.Cluster) error {
	err := tx.execEach(ctx, []string{
		`INSERT INTO cluster_words (cluster_id, word, project_id)
		SELECT CAST($2 AS BIGINT), word, project_id FROM cluster_words WHERE cluster_id = $1 ON CONFLICT DO NOTHING`,
		`INSERT INTO cluster_facts (cluster_id, field, value)
		SELECT CAST($2 AS BIGINT), field, value FROM cluster_facts WHERE cluster_id = $1 ON CONFLICT DO NOTHING`,
	}, from.ID, into.ID)
	if err != nil {
		return err
	}
	return tx.execEach(ctx, clearIndex, from.ID)
}

var clearIndex = []string{`DELETE FROM cluster_words WHERE cluster_id = $1`, `DELETE FROM cluster_facts WHERE cluster_id = $1`}

// Reindex builds a cluster's index afresh, so that it loses the words of what has left it.
func (tx *Tx) Reindex(ctx context.Context, c *triage.Cluster) error {
	signatures, err := tx.Signatures(ctx, c.ID, maxIndexedSignatures)
	if err != nil {
		return err
	}
	pinnedHere, err := queryAll(ctx, tx.Queries, scanSignature, selectSignature+`
		WHERE project_id = $1 AND signature IN (SELECT signature FROM crashes WHERE pinned AND cluster_id = $2) ORDER BY id LIMIT $3`,
		c.ProjectID, c.ID, maxIndexedSignatures)
	if err != nil {
		return err
	}
	tests, err := queryAll(ctx, tx.Queries, scanValue[string],
		`SELECT value FROM cluster_facets WHERE cluster_id = $1 AND facet = $2 ORDER BY count DESC, value LIMIT $3`, c.ID, facetTest, maxIndexedTests)
	if err != nil {
		return err
	}
	facts := clusterFacts(c)
	for _, g := range pinnedHere {
		g.Fingerprint.Message = "" // its sample is another cluster's
	}
	for _, g := range append(signatures, pinnedHere...) {
		facts = append(facts, g.facts()...)
	}
	for _, test := range tests {
		facts = append(facts, fact{fieldTest, test})
	}
	latest, err := queryAll(ctx, tx.Queries, func(rows *sql.Rows) (*Crash, error) {
		crash := &Crash{Site: &parse.Frame{}, Trusted: true} // the bound on a stranger's is for the moment of a flood
		return crash, rows.Scan(&crash.Message, &crash.Site.Func, &crash.Site.File)
	}, `SELECT message, site_func, site_file FROM crashes WHERE cluster_id = $1 ORDER BY created_at DESC LIMIT $2`, c.ID, maxIndexedMessages)
	if err != nil {
		return err
	}
	for _, crash := range latest {
		facts = append(facts, fact{fieldText, strings.Join(ownWords(crash, c), " ")})
	}
	return tx.replaceFacts(ctx, c.ID, facts)
}

func (tx *Tx) unindex(ctx context.Context, c *triage.Cluster) error {
	return tx.replaceFacts(ctx, c.ID, nil)
}

// replaceFacts also takes out of name_tails the words that no cluster has any more.
func (tx *Tx) replaceFacts(ctx context.Context, clusterID int64, facts []fact) error {
	old, err := queryAll(ctx, tx.Queries, func(rows *sql.Rows) (f fact, err error) {
		err = rows.Scan(&f.field, &f.value)
		return f, err
	}, `SELECT field, value FROM cluster_facts WHERE cluster_id = $1`, clusterID)
	if err != nil {
		return err
	}
	if err := tx.execEach(ctx, clearIndex, clusterID); err != nil {
		return err
	}
	// So that the rows allowed, and with them the index, do not depend on what came before.
	clear(tx.namesSaved)
	if err := tx.addFacts(ctx, clusterID, facts, maxRowsPerCluster); err != nil {
		return err
	}
	var unused [][]any
	checked := map[fact]bool{}
	for _, f := range old {
		for _, word := range f.nameWords() {
			if name := (fact{f.field, word}); !tx.namesSaved[name] && !checked[name] {
				checked[name] = true
				used, err := queryOne(ctx, tx.Queries, scanValue[bool], `SELECT `+some(`cluster_words WHERE project_id = $1 AND word = $2`), tx.Project.ID, word)
				if err != nil {
					return err
				}
				if !used {
					unused = append(unused, tailRowsOf(tx.Project.ID, f.field, []string{word})...)
				}
			}
		}
	}
	return tx.execRows(ctx, `DELETE FROM name_tails WHERE project_id = $1 AND field = $2 AND tail = $3 AND head = $4`, unused)
}
