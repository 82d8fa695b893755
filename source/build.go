package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
)

func allClues(c *parse.Crash, f *cluster.Fingerprint, modules []string) []clue {
	clues := cluesOf(c, modules)
	for _, g := range otherGoroutines(c, f) {
		clues = appendClues(clues, g.Frames, g.CreatedBy, modules)
	}
	return clues
}

// findBuilds believes the stated build if it fits, and otherwise searches.
func (r *Repo) findBuilds(ctx context.Context, c *parse.Crash, f *cluster.Fingerprint, modules []string) (*Finding, error) {
	clues := allClues(c, f, modules)
	if len(clues) == 0 {
		return &Finding{}, nil
	}
	stated, lacking, err := r.statedBuilds(ctx, f, clues)
	if err != nil {
		return nil, err
	}
	for _, b := range stated {
		fits, skipped, err := r.fitting(ctx, []Build{b}, clues)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(fits, isUnread) {
			return &Finding{Partial: true, Note: fmt.Sprintf("This partial clone lacks the files of %s, which the report states.", b.Name())}, nil
		}
		if len(fits) == 1 && fits[0].worst >= likely && len(skipped) == 0 {
			return &Finding{Builds: []Build{b}, Stated: true}, nil
		}
	}
	// The lines of an older build may fit by chance, and then show the wrong statement.
	if len(stated) == 0 && r.isYetToCome(lacking) {
		return &Finding{Unknown: true, awaited: true, Note: fmt.Sprintf("The repository has no tag or commit %s yet, so no code is shown.", lacking)}, nil
	}

	found, err := r.search(ctx, c, stated, clues)
	if err != nil {
		return nil, err
	}
	note := ""
	switch i := slices.IndexFunc(stated, func(b Build) bool { return slices.Contains(found.Builds, b) }); {
	case i >= 0 && !found.Near:
		found.Builds, found.Stated, found.Partial, found.Unreleased = stated[i:i+1], true, false, false
	case len(stated) > 0:
		note = fmt.Sprintf("The lines do not match %s, which the report states.", stated[0].Name())
	case lacking != "":
		note = fmt.Sprintf("The repository has no tag or commit %s.", lacking)
		found.Near = found.Near || r.pastAllTags(lacking) // such as v2.0.0-dev
	}
	if found.Partial {
		note += " This partial clone lacks the files of other builds, so there is no telling which the lines match."
	} else if len(found.Builds) == 0 {
		note += " No release or commit matches the lines."
	}
	found.Unknown = lacking != "" || len(found.Builds) == 0 || found.Near
	found.Note = strings.TrimSpace(note + found.Note)
	return found, nil
}

// statedBuilds returns the builds that a report names by commit or version, and the first name that the repository lacks.
func (r *Repo) statedBuilds(ctx context.Context, f *cluster.Fingerprint, clues []clue) (builds []Build, lacking string, err error) {
	_, inPath := clues[0].frame.Module()
	for _, name := range []string{f.Commit, f.Version, inPath} {
		if name == "" {
			continue
		}
		b, found, err := r.named(ctx, name)
		if err != nil {
			return nil, "", err
		}
		if found {
			builds = append(builds, r.tagged(b))
		} else if lacking == "" && (name == f.Commit || name == f.Version) { // a version in a path may be a nested module's, with tags of its own
			lacking = name
		}
	}
	return builds, lacking, nil
}

// isYetToCome reports whether a build that the repository lacks is one that a later fetch may bring.
func (r *Repo) isYetToCome(name string) bool {
	isCommit := version.Commit(name) != "" || version.IsCommit(name) && !version.Ordered(name)
	return isCommit || version.IsRelease(name) && r.pastAllTags(name)
}

func (r *Repo) releasesAndHead() []Build {
	if r.head.Commit == "" {
		return slices.Clone(r.releases)
	}
	return append(slices.Clone(r.releases), r.head)
}

// search tries the releases and the default branch, and unless a release fits well, every commit.
func (r *Repo) search(ctx context.Context, c *parse.Crash, stated []Build, clues []clue) (*Finding, error) {
	builds := r.releasesAndHead()
	for _, b := range stated {
		if !slices.Contains(builds, b) {
			builds = slices.Insert(builds, len(r.releases), b)
		}
	}
	fits, skipped, err := r.fitting(ctx, builds, clues)
	if own := slices.DeleteFunc(slices.Clone(clues), clue.perhapsForeign); err == nil && len(fits) == 0 && len(own) > 0 && len(own) < len(clues) {
		fits, skipped, err = r.fitting(ctx, builds, own)
	}
	if err != nil {
		return nil, err
	}
	found := &Finding{Builds: best(fits), Partial: slices.ContainsFunc(fits, isUnread)}
	if len(skipped) > 0 {
		found.Note = " The file " + skipped[0].Error() + "."
	}
	if !found.Partial && !slices.ContainsFunc(stated, func(b Build) bool { return slices.Contains(found.Builds, b) }) {
		if err := r.searchHistory(ctx, c, clues, fits, found); err != nil {
			return nil, err
		}
	}
	found.Builds, err = r.unguarded(ctx, c, clues, found.Builds)
	if last := len(found.Builds) - 1; last > 0 && found.Builds[last] == r.head && found.Builds[0].Tag != "" && !slices.Contains(stated, r.head) {
		found.Builds, found.Unreleased = found.Builds[:last], found.Builds[last-1].Commit != r.head.Commit
	}
	return found, err
}

// searchHistory puts commits in the place of the releases that were found, if those fit badly and the commits better.
func (r *Repo) searchHistory(ctx context.Context, c *parse.Crash, clues []clue, fits []fit, found *Finding) error {
	i := slices.IndexFunc(fits, func(f fit) bool { return f.Tag != "" && slices.Contains(found.Builds, f.Build) })
	if i >= 0 && fits[i].worst >= likely && fits[i].graded == len(clues) {
		return nil
	}
	m, err := r.matchHistory(ctx, c, clues)
	switch {
	case err != nil:
		return err
	case i >= 0 && fits[i].sum >= m.sum:
	case m.close():
		found.Builds, found.Partial = m.builds, m.partial
		if m.graded == len(clues) {
			found.Note = ""
		}
	case m.near():
		found.Builds, found.Near, found.misfits = m.builds, true, m.misfits
		found.Note = fmt.Sprintf(" No build matches all the lines. The nearest is commit %s, with %d of %d, so the code may be a little off.",
			m.builds[len(m.builds)-1].Name(), m.graded-len(m.misfits), m.graded)
	default:
		found.Partial = m.partial && len(found.Builds) == 0
	}
	if r.shallow && len(found.Builds) == 0 {
		found.Note += " This clone is shallow: git fetch --unshallow --tags brings the rest."
	}
	return nil
}

// unguarded leaves out the builds that guard what failed. A check that is put before the failing line takes its number, and so fits too.
func (r *Repo) unguarded(ctx context.Context, c *parse.Crash, clues []clue, builds []Build) ([]Build, error) {
	risks := failureOf(c).risks
	at := slices.IndexFunc(clues, func(c clue) bool { return c.callee.Func == "" && !c.creator })
	if len(builds) < 2 || len(risks) != 1 || at < 0 {
		return builds, nil
	}
	frame := clues[at].frame
	files, err := r.findFiles(ctx, builds, r.pathsOf(frame))
	if err != nil {
		return nil, err
	}
	functions := map[string]string{} // by blob
	var targets []*target
	err = r.readObjects(ctx, distinct(blobsOf(files)), func(_ int, o object) {
		d := declarationAt(string(o.data), frame.Line)
		functions[o.id] = strings.Clone(d.text)
		if d.text != "" && len(targets) < maxStatements && !slices.ContainsFunc(targets, func(t *target) bool { return t.crashed[d.text] > 0 }) {
			targets = append(targets, targetAt(d, frame.Line))
		}
	})
	if err != nil || len(targets) < 2 {
		return builds, err
	}
	nils, err := r.nilsUsed(ctx, builds, c, frame)
	guarded := map[string]bool{}
	for _, function := range distinct(slices.Collect(maps.Values(functions))) {
		guarded[function] = slices.ContainsFunc(targets, func(t *target) bool { return t.guardedIn(function, risks, nils) != "" })
	}
	kept := slices.Clone(builds)
	for _, f := range files {
		if guarded[functions[f.blob]] {
			kept = slices.DeleteFunc(kept, func(b Build) bool { return b == builds[f.build] })
		}
	}
	if len(kept) == 0 {
		return builds, err
	}
	return kept, err
}

// distinct returns each value once, in the order given.
func distinct[T comparable](values []T) (once []T) {
	seen := map[T]bool{}
	for _, v := range values {
		if !seen[v] {
			seen[v], once = true, append(once, v)
		}
	}
	return once
}
