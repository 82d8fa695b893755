package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dejapanic/dejapanic/internal/version"
)

// An inquiry is the search for one bug's fix.
type inquiry struct {
	*graph
	bug     Bug
	failure *failure
	quote   quotation
	targets []*target
	// nils names the arguments that the dump shows to be nil, and that the failing line uses.
	nils []string
	// builds holds the commits that the crash may be from, and fits the same as a set.
	builds []int
	fits   commitSet
	// placed says that those fit most of its lines, and exact that they fit all of several.
	placed, exact bool
	// partial says that some versions of the stack's files are missing.
	partial bool
	// past holds the commits that all of the builds have, or have cherry-picked. None of them is the fix.
	// perhapsPast holds those that some of the builds have.
	past, perhapsPast commitSet
	// stoppedEarly says that the files have more changes than were read.
	stoppedEarly bool
}

// A candidate is a commit that may be the fix.
type candidate struct {
	*node
	commit int
	edits  []edit
	patch  *patch
	// copies holds the commit and its cherry-picks.
	copies []int
	points int
	signs  []sign
	// unguarded names what else the failing line uses, if the commit guards one value and the dump does not show which was nil.
	unguarded []string
}

// These bound a search. A fix rarely comes hundreds of changes after the crash.
const (
	maxChangesRead = 400
	maxPatches     = 150
	maxMoves       = 3
	maxCandidates  = 3
)

func (r *Repo) addFixes(ctx context.Context, q *inquiry, h *History) error {
	r.progress("Looking for the fix")
	candidates, err := r.candidates(ctx, q)
	if err != nil && len(candidates) == 0 {
		return err
	}
	if err != nil || q.partial {
		h.Note = "This clone lacks some commits' files, as a partial clone does, so a fix may have been missed."
	}
	var best []*candidate
	var fixes []Fix
	for _, c := range q.rank(candidates) {
		if len(fixes) > maxCandidates {
			break
		}
		fix := Fix{Commit: c.Commit, Reason: c.reason()}
		fix.Release, fix.PerComponent = r.firstWith(q, c.copies)
		if !q.outlived(fix) {
			best, fixes = append(best, c), append(fixes, fix)
		}
	}
	if q.isSure(best) {
		rivals := slices.DeleteFunc(slices.Clone(best), func(c *candidate) bool { return c.points < rival })
		h.Fix, fixes = &fixes[0], fixes[1:len(rivals)]
		h.unfixed = q.lastBuildBefore(best[0].commit)
	}
	if h.Fix == nil && q.stoppedEarly {
		h.Note = cmp.Or(h.Note, fmt.Sprintf("Only the first %d changes to the stack's files were read, so a later fix may have been missed.", maxChangesRead))
	}
	h.Candidates = fixes[:min(len(fixes), maxCandidates)]
	return nil
}

func (r *Repo) newInquiry(ctx context.Context, g *graph, bug Bug) (*inquiry, error) {
	seen := bug.Newest
	q := &inquiry{graph: g, bug: bug, failure: failureOf(seen.crash), quote: quotationOf(seen), past: g.setOf()}
	if seen.Found.Stated {
		q.builds, q.placed = g.indexesOf(seen.Found.Builds), true
	}
	if len(q.builds) == 0 && len(seen.clues) > 0 && !seen.Found.awaited {
		m, err := r.matchIn(ctx, g, seen.crash, seen.clues)
		if err != nil {
			return nil, err
		}
		q.builds, q.placed = m.commits, (m.close() || m.near()) && !m.partial
		q.exact, q.partial = m.close() && m.graded > 2, m.partial
	}
	if seen.Found.awaited { // it is newer than all that is here
		q.past = g.published
	} else if len(q.builds) > 0 {
		q.past = g.withCopies(g.inAll(q.builds))
	}
	q.fits, q.perhapsPast = g.setOf(q.builds...), g.ancestors(q.builds...)
	var err error
	q.targets, err = r.targets(ctx, g, seen.stacks, q.builds)
	if err == nil && len(seen.Frames) > 0 {
		q.nils, err = r.nilsUsed(ctx, seen.Found.Builds, seen.crash, seen.Frames[0])
	}
	return q, err
}

func (q *inquiry) outlived(fix Fix) bool { return q.bug.Outlived != nil && q.bug.Outlived(fix) }

// mayBeFix reports whether a commit is one that a release can have and the crash's build may lack.
func (q *inquiry) mayBeFix(commit int) bool {
	oldBranch := !q.mainline[commit] && len(q.builds) > 0 && commit < q.builds[0]
	return q.published[commit] && !q.past[commit] && !oldBranch && q.nodes[commit].plain
}

// changesTo returns the first commits that may be the fix and that change some targets' files.
func (q *inquiry) changesTo(targets []*target, from int) (commits []int) {
	for commit := from; commit < len(q.nodes) && len(commits) < maxChangesRead; commit++ {
		if q.mayBeFix(commit) && changesAny(q.graph, targets, commit) {
			commits = append(commits, commit)
		}
	}
	q.stoppedEarly = q.stoppedEarly || len(commits) == maxChangesRead
	return commits
}

// candidates gathers the commits that changed the stack's functions, or whose messages point to the crash.
// After an error it still returns those that it has.
func (r *Repo) candidates(ctx context.Context, q *inquiry) ([]*candidate, error) {
	edits, err := r.editsAcrossMoves(ctx, q)
	if err != nil {
		return nil, err
	}
	byCommit := map[int][]edit{}
	for _, e := range edits {
		// One that leads to the text that crashed is already in the build, by another way.
		if e.before != "" && (e.crashed[e.after] == 0 || e.crashed[e.before] > 0) {
			byCommit[e.commit] = append(byCommit[e.commit], e)
		}
	}
	var all []*candidate
	var hashes []string
	for commit := range q.nodes {
		n := &q.nodes[commit]
		// The builds that fit best may do so by chance, and then a quotation of the lines knows better.
		quotes := q.published[commit] && q.quote.sameLines(n.body)
		if found := q.bug.Newest.Found; !q.mayBeFix(commit) && (!quotes || found.Stated || found.awaited || q.exact && q.past[commit]) {
			continue
		}
		told := quotes || n.closes(q.bug.Issues) > 0 || q.quote.sameStack(n.body)
		hinted := len(hashes) < maxPatches && len(q.builds) > 0 && q.failure.subject.MatchString(n.Subject)
		if !told && !hinted && byCommit[commit] == nil {
			continue
		}
		all = append(all, &candidate{node: n, commit: commit, edits: byCommit[commit], copies: []int{commit}})
		if len(hashes) < maxPatches || told {
			hashes = append(hashes, n.Hash)
		}
	}
	patches, err := r.patches(ctx, q.targets, hashes)
	for _, c := range all {
		c.patch = cmp.Or(patches[c.Hash], new(patch))
	}
	return all, err
}

// editsAcrossMoves lists the edits to the targets. It follows a function at fault that is renamed or moved.
func (r *Repo) editsAcrossMoves(ctx context.Context, q *inquiry) ([]edit, error) {
	edits, err := r.edits(ctx, q.graph, q.targets, q.changesTo(q.targets, 0))
	for i, moves := 0, 0; err == nil && i < len(edits) && moves < maxMoves; i++ {
		e := edits[i]
		if e.depth > 0 || e.after != "" || !q.mainline[e.commit] || len(e.statementsIn(e.before)) == 0 {
			continue
		}
		moves++
		to, found, err := r.moved(ctx, q.graph, e)
		if err != nil {
			return nil, err
		}
		if !found {
			continue
		}
		next := []*target{to.target}
		later, err := r.edits(ctx, q.graph, next, q.changesTo(next, e.commit+1))
		if err != nil {
			return nil, err
		}
		edits[i], q.targets = to, append(q.targets, to.target)
		edits = append(edits, later...)
	}
	return edits, err
}

// rank weighs the candidates, counts cherry-picks as one, and returns those worth a look, the best first.
func (q *inquiry) rank(candidates []*candidate) (ranked []*candidate) {
	for _, c := range candidates {
		q.weigh(c)
	}
	const maxRanked = 24
	sorted := slices.SortedStableFunc(slices.Values(candidates), func(a, b *candidate) int { return b.points - a.points })
	for _, c := range sorted[:min(len(sorted), maxRanked)] {
		if c.points < worthALook || q.reverted(c, candidates) {
			continue
		}
		i := slices.IndexFunc(ranked, c.sameChange)
		if i < 0 {
			ranked = append(ranked, c)
			continue
		}
		first := ranked[i]
		first.copies = append(first.copies, c.commit)
		if q.mainline[c.commit] && !q.mainline[first.commit] { // name the original, not its backport
			first.node, first.commit = c.node, c.commit
		}
	}
	return ranked
}

func (c *candidate) sameChange(other *candidate) bool {
	return c.Subject == other.Subject && c.Date.Equal(other.Date) ||
		c.patch.size > 0 && slices.Equal(c.patch.added, other.patch.added) && slices.Equal(c.patch.removed, other.patch.removed)
}

// reverted reports whether a later commit says that it undoes a candidate, or puts its functions back as they were.
func (q *inquiry) reverted(c *candidate, others []*candidate) bool {
	later := q.descendants(c.commit)
	for commit := c.commit + 1; commit < len(q.nodes); commit++ {
		if later[commit] && q.published[commit] && q.mainline[commit] == q.mainline[c.commit] && q.nodes[commit].reverts(c.node) {
			return true
		}
	}
	return len(c.edits) > 0 && slices.ContainsFunc(others, func(other *candidate) bool {
		return later[other.commit] && !slices.ContainsFunc(c.edits, func(e edit) bool {
			return !slices.ContainsFunc(other.edits, func(undo edit) bool { return undo.before == e.after && undo.after == e.before })
		})
	})
}

// lastBuildBefore returns the newest of the builds that a commit descends from, if any.
func (q *inquiry) lastBuildBefore(commit int) []Build {
	earlier := q.ancestors(q.nodes[commit].parents...)
	for _, b := range slices.Backward(q.builds) {
		if earlier[b] && q.placed {
			return []Build{q.nodes[b].build()}
		}
	}
	return nil
}

// firstWith returns the first release that has one of some commits, and is not older than the crash's.
func (r *Repo) firstWith(q *inquiry, commits []int) (first string, each []string) {
	var component, crashed string
	if releases := q.bug.Newest.Found.Releases(); len(releases) > 0 {
		crashed = releases[0]
		if version.Comparable(crashed, releases[len(releases)-1]) {
			component, _ = version.Split(crashed)
		}
	}
	var files []string
	for _, t := range q.targets {
		if t.depth == 0 {
			files = append(files, t.file.path)
		}
	}
	has := q.descendants(commits...)
	hasFix := func(b Build) bool {
		i, known := q.index[b.Commit]
		return known && has[i] && !version.Newer(crashed, b.Tag)
	}
	return firstRelease(r.releasesFor(component, files), hasFix), firstOfEach(r.releasesFor("", files), hasFix)
}
