package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
)

// Finding is what a repository says about one crash. It is shared, and must not be changed.
type Finding struct {
	// Builds holds those that fit, the lowest version first. If it is empty, Note says why.
	Builds []Build
	// Stated says that the build is the one that the report names.
	Stated bool
	// Unknown says that the report names a build that the repository lacks, or that none fits.
	Unknown bool
	// Unreleased says that the default branch fits as well as the releases do.
	Unreleased bool
	// Partial says that a partial clone lacks the files of other builds, which may fit as well. No release is named then.
	Partial bool
	// Note tells a person what did not fit or could not be read. It quotes no code.
	Note string
	// Statements describes the line at fault: one, or several if the builds disagree.
	Statements []statement.Statement
	// Code is the line at fault, or else the site's, if the builds agree on it.
	Code string
}

// Unquoted returns the statements without their text.
func (f *Finding) Unquoted() []statement.Statement {
	statements := slices.Clone(f.Statements)
	for i := range statements {
		statements[i].Text = ""
	}
	return statements
}

// Releases returns the tags that fit. Tags that are no versions count only if none is.
func (f *Finding) Releases() []string {
	if f.Partial {
		return nil
	}
	var tags, versions []string
	for _, b := range f.Builds {
		if version.Ordered(b.Tag) {
			versions = append(versions, b.Tag)
		} else if b.Tag != "" {
			tags = append(tags, b.Tag)
		}
	}
	if versions != nil {
		return versions
	}
	return tags
}

// Match words which builds fit, as in "v2.14.0 to v2.14.3".
func (f *Finding) Match() string {
	if len(f.Builds) == 0 || f.Partial {
		return ""
	}
	return cmp.Or(version.Span(f.Releases()), "commit "+f.Builds[len(f.Builds)-1].Name())
}

// Options returns the options with the repository's modules, if they name none.
func (r *Repo) Options(opts cluster.Options, f *cluster.Fingerprint) cluster.Options {
	if len(opts.Modules) == 0 {
		opts.Modules = append(r.Modules(), f.Modules...)
	}
	return opts
}

// Find tells which builds fit a crash, and at which statement it failed. The
// fingerprint is the crash's, and gives the version and commit that were stated.
func (r *Repo) Find(ctx context.Context, c *parse.Crash, f *cluster.Fingerprint, opts cluster.Options) (*Finding, error) {
	key := keyOf(c, f, opts)
	if found, ok := r.findings.Get(key); ok {
		return found, nil
	}
	opts = r.Options(opts, f)
	found, err := r.findBuilds(ctx, c, f, opts.Modules)
	if err != nil {
		return nil, err
	}
	if frame := f.StatementFrame(opts); frame != nil && len(found.Builds) > 0 {
		found.Statements, err = r.statements(ctx, found.Builds, c, *frame)
		if err != nil {
			return nil, err
		}
	}
	if frame := faultOf(f, opts); frame != nil {
		code, err := r.Code(ctx, found, *frame)
		if err != nil {
			return nil, err
		}
		if code != nil {
			found.Code = code.Text
		}
	}
	r.findings.Add(key, found)
	return found, nil
}

// faultOf returns the frame of the statement at fault, or else the site, if that is the project's own.
func faultOf(f *cluster.Fingerprint, opts cluster.Options) *parse.Frame {
	if frame := cmp.Or(f.StatementFrame(opts), f.Site(opts)); frame != nil && frame.Own(opts.Modules) {
		return frame
	}
	return nil
}

// Known returns what Find would, if it has been asked the same before.
func (r *Repo) Known(c *parse.Crash, f *cluster.Fingerprint, opts cluster.Options) (*Finding, bool) {
	return r.findings.Get(keyOf(c, f, opts))
}

type findingKey [sha256.Size]byte

// keyOf hashes all that a finding depends on.
func keyOf(c *parse.Crash, f *cluster.Fingerprint, opts cluster.Options) findingKey {
	text := make([]byte, 0, 2048)
	add := func(words ...string) {
		for _, word := range words {
			text = append(append(text, word...), 0)
		}
		text = append(text, 1)
	}
	addFrames := func(frames ...parse.Frame) {
		for _, frame := range frames {
			add(frame.Func, frame.File, strconv.Itoa(frame.Line), strconv.Itoa(int(frame.Zero)))
		}
		add()
	}
	// The signature stands for the message, whose values make no difference.
	add(f.Version, f.Commit, string(f.Kind), f.Signature())
	add(opts.Modules...)
	add(opts.Helpers...)
	addFrames(c.Frames...)
	addFrames(c.Previous...)
	if c.CreatedBy != nil {
		addFrames(*c.CreatedBy)
	}
	for _, g := range otherGoroutines(c, f) {
		addFrames(g.Frames...)
	}
	return sha256.Sum256(text)
}

// otherGoroutines returns the other goroutines whose frames help to find the build.
// They differ from crash to crash, so they are left out where a stated build
// only has to be checked. The first goroutine of a dump may tell nothing.
func otherGoroutines(c *parse.Crash, f *cluster.Fingerprint) []parse.Goroutine {
	const most = 32
	stated := f.Version != "" || f.Commit != ""
	if len(c.Goroutines) < 2 || stated && c.Kind != parse.KindDump {
		return nil
	}
	return c.Goroutines[1:min(len(c.Goroutines), most)]
}

// findBuilds believes the stated build if it fits, and otherwise searches.
func (r *Repo) findBuilds(ctx context.Context, c *parse.Crash, f *cluster.Fingerprint, modules []string) (*Finding, error) {
	clues := cluesOf(c, modules)
	for _, g := range otherGoroutines(c, f) {
		clues = appendClues(clues, g.Frames, g.CreatedBy, modules)
	}
	if len(clues) == 0 {
		return &Finding{}, nil
	}
	stated, note, err := r.statedBuilds(ctx, f, clues)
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

	fits, skipped, err := r.search(ctx, stated, clues)
	if own := slices.DeleteFunc(slices.Clone(clues), clue.perhapsForeign); err == nil && len(fits) == 0 && len(own) > 0 && len(own) < len(clues) {
		fits, skipped, err = r.search(ctx, stated, own)
	}
	if err != nil {
		return nil, err
	}
	builds := best(fits)
	found := &Finding{Builds: builds, Unknown: note != "" || len(builds) == 0, Partial: slices.ContainsFunc(fits, isUnread)}
	if last := len(builds) - 1; last > 0 && builds[last] == r.head && builds[0].Tag != "" && !slices.Contains(stated, r.head) {
		found.Builds, found.Unreleased = builds[:last], builds[last-1].Commit != r.head.Commit
	}
	if i := slices.IndexFunc(stated, func(b Build) bool { return slices.Contains(builds, b) }); i >= 0 {
		found.Builds, found.Stated, found.Partial, note = stated[i:i+1], true, false, ""
	} else if len(stated) > 0 {
		note = fmt.Sprintf("The lines do not match %s, which the report states.", stated[0].Name())
	}
	if found.Partial {
		note += " This partial clone lacks the files of other builds, so there is no telling which the lines match."
	} else if len(builds) == 0 {
		note += " No release or recent commit matches the lines."
	}
	if len(skipped) > 0 {
		note += " The file " + skipped[0].Error() + "."
	}
	found.Note = strings.TrimSpace(note)
	return found, nil
}

// statedBuilds returns the builds that a report names by commit or version, or a note if the repository lacks them.
func (r *Repo) statedBuilds(ctx context.Context, f *cluster.Fingerprint, clues []clue) (builds []Build, note string, err error) {
	_, inPath := clues[0].frame.Module()
	for _, name := range []string{f.Commit, f.Version, inPath} {
		if name == "" {
			continue
		}
		b, found := r.release(name)
		if !found {
			b, found, err = r.resolve(ctx, cmp.Or(version.Commit(name), name))
			if err != nil {
				return nil, "", err
			}
			if i := slices.IndexFunc(r.releases, func(release Build) bool { return release.Commit == b.Commit }); i >= 0 {
				b = r.releases[i]
			}
		}
		if found {
			builds = append(builds, b)
		} else if note == "" && (name == f.Commit || name == f.Version) { // a version in a path may be a nested module's, with tags of its own
			note = fmt.Sprintf("The repository has no tag or commit %s.", name)
		}
	}
	return builds, note, nil
}

// search tries the releases and the default branch, and unless a release fits, that branch's recent commits.
func (r *Repo) search(ctx context.Context, stated []Build, clues []clue) ([]fit, []error, error) {
	builds := slices.Clone(r.releases)
	for _, b := range stated {
		if b.Tag == "" {
			builds = append(builds, b)
		}
	}
	if r.head.Commit != "" && !slices.Contains(builds, r.head) {
		builds = append(builds, r.head)
	}
	fits, skipped, err := r.fitting(ctx, builds, clues)
	if onlyHead := len(fits) == 1 && fits[0].Build == r.head; err != nil || len(fits) > 0 && !onlyHead || r.head.Commit == "" {
		return fits, skipped, err
	}
	builds, err = r.recentCommits(ctx, clues)
	if err != nil {
		return nil, nil, err
	}
	fits, skippedLater, err := r.fitting(ctx, builds, clues)
	if len(fits) > 0 || len(r.releases) == 0 {
		skipped = skippedLater
	}
	return fits, skipped, err
}

// recentCommits returns the tip of the default branch, and before it the last commits that changed the clues' files.
func (r *Repo) recentCommits(ctx context.Context, clues []clue) ([]Build, error) {
	const most = "--max-count=200"
	var paths []string
	for _, c := range clues {
		files, err := r.findFiles(ctx, []Build{r.head}, r.pathsOf(c.frame))
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			paths = append(paths, ":(literal)"+f.path)
		}
	}
	if len(paths) == 0 {
		return []Build{r.head}, nil
	}
	out, err := r.git(ctx, append([]string{"log", most, "--reverse", "--first-parent", "--format=%H %T", r.head.Commit, "--"}, paths...)...)
	var builds []Build
	for line := range strings.Lines(out) {
		if commit, tree, ok := strings.Cut(strings.TrimSpace(line), " "); ok && commit != r.head.Commit {
			builds = append(builds, Build{Commit: commit, tree: tree})
		}
	}
	return append(builds, r.head), err
}
