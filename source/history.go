package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
)

// Commit is a change in a repository's history.
type Commit struct {
	Hash    string    `json:"hash"`
	Author  string    `json:"author"`
	Subject string    `json:"subject"`
	Date    time.Time `json:"date"`
}

// Short returns the start of the commit's hash.
func (c Commit) Short() string { return short(c.Hash) }

// Fix is a commit that may have fixed a bug.
type Fix struct {
	Commit
	// Release is the first that has it or a cherry-pick of it, or empty if there is none yet.
	Release string `json:"release,omitempty"`
	// PerComponent has the first release of each component, in a repository that tags several.
	PerComponent []string `json:"per_component,omitempty"`
	// Reason is a sentence. It may quote code.
	Reason string `json:"reason"`
}

// Releases returns what a cluster would be resolved as fixed in.
func (f Fix) Releases() []string {
	switch {
	case f.Release == "":
		return []string{}
	case slices.Contains(f.PerComponent, f.Release):
		return f.PerComponent
	}
	return []string{f.Release}
}

// For returns the fix as it concerns the crashes of one component, if it has a release of that.
func (f Fix) For(component string) *Fix {
	for _, tag := range f.PerComponent {
		if of, _ := version.Split(tag); component != "" && version.SameComponent(of, component) {
			f.Release, f.PerComponent = tag, nil
		}
	}
	return &f
}

// Summary words the fix in a sentence. One that has only its release says no more.
func (f Fix) Summary() string {
	switch {
	case f.Hash == "":
		return "Probably fixed in " + strings.Join(f.Releases(), " and ") + "."
	case f.Release == "":
		return "Probably fixed by " + f.Short() + ", which is in no release yet."
	}
	return "Probably fixed in " + strings.Join(f.Releases(), " and ") + ", by " + f.Short() + "."
}

// History is what a repository's past says about a bug. Its JSON encoding is a stored format.
type History struct {
	// LastChange is the commit that wrote the failing line as it was in the newest crash.
	LastChange *Commit `json:"last_change,omitempty"`
	// Suspects touched the stack's functions just before the first crash's build, the newest first.
	Suspects []Commit `json:"suspects,omitempty"`
	// Fix is set only when the evidence is strong. Candidates holds other commits worth a look, the best first.
	Fix        *Fix  `json:"fix,omitempty"`
	Candidates []Fix `json:"candidates,omitempty"`
	// Dependency is set for a crash inside one.
	Dependency *Dependency `json:"dependency,omitempty"`
	Owners     []string    `json:"owners,omitempty"`
	// Note says what could not be looked at.
	Note string `json:"note,omitempty"`

	// unfixed holds the last build before Fix that the lines fit, if any.
	unfixed []Build
}

// Narrow returns a finding with only the last of its builds that lacks the fix. Builds on
// both sides of a fix may fit, and disagree on the code.
func (h History) Narrow(found *Finding) *Finding {
	narrowed := *found
	if h.unfixed != nil {
		narrowed.Builds = h.unfixed
	}
	return &narrowed
}

// Located is a crash with what the repository says about it.
type Located struct {
	Found *Finding
	// Frames holds its own frames, the one at fault first.
	Frames []parse.Frame

	crash *parse.Crash
	clues []clue
	// failing holds the failing goroutine's frames past the panic's own, whoever's they are.
	failing []parse.Frame
	// stacks holds Frames, and then the own frames of a race's other access or a hang's other waits.
	stacks [][]parse.Frame
}

// Locate finds a crash, and lists its own frames from the one at fault outwards.
func (r *Repo) Locate(ctx context.Context, c *parse.Crash, f *cluster.Fingerprint, opts cluster.Options) (Located, error) {
	found, err := r.Find(ctx, c, f, opts)
	if err != nil {
		return Located{}, err
	}
	opts.Modules = found.Modules
	f = f.WithCode(c, found.Hang)
	seen := Located{Found: found, crash: c, clues: allClues(c, f, opts.Modules), failing: f.Stacks[0].Frames[f.Stacks[0].Machinery:]}
	own := func(frames []parse.Frame) []parse.Frame {
		return slices.DeleteFunc(slices.Clone(frames), func(frame parse.Frame) bool { return !frame.Own(opts.Modules) })
	}
	if fault := faultOf(f, opts); fault != nil {
		frames := f.Stacks[0].Frames
		seen.Frames = own(frames[max(slices.IndexFunc(frames, samePlace(*fault)), 0):])
	}
	seen.stacks = [][]parse.Frame{seen.Frames}
	for _, s := range f.Stacks[1:] {
		seen.stacks = append(seen.stacks, own(s.Frames[s.Machinery:]))
	}
	if c.CreatedBy != nil && len(seen.Frames) > 0 {
		seen.stacks[0] = append(slices.Clip(seen.Frames), own([]parse.Frame{*c.CreatedBy})...)
	}
	return seen, nil
}

// firstYear returns how far back a search has to read. Where the build is in no doubt, the year before it leaves room for its branch.
func (s Located) firstYear() int {
	const enoughClues = 3
	if !s.Found.Stated && (len(s.Found.Releases()) == 0 || len(s.clues) < enoughClues) {
		return allYears
	}
	return slices.MinFunc(s.Found.Builds, func(a, b Build) int { return a.date.Compare(b.date) }).date.Year() - 1
}

// Bug is what is known of one bug, to look into its past.
type Bug struct {
	// First and Newest are its crashes from the lowest and the highest build. They may be the same.
	First, Newest Located
	// Issues holds the numbers of the issues that report it.
	Issues []int
	// Outlived, if set, reports whether a build that has a commit has crashed all the same.
	Outlived func(Fix) bool
	// Dependencies, if set, has the code of other modules. Without it, only vendor/ is read.
	Dependencies Dependencies
}

// History looks into a bug's past. After an error, it still returns what could be read, with a note.
func (r *Repo) History(ctx context.Context, bug Bug) (History, error) {
	var h History
	var ofLine, ofCommits error
	var blaming sync.WaitGroup
	blaming.Go(func() {
		ofLine = guard.Err(func() error { return r.addLineHistory(ctx, &h, bug.Newest) })
	})
	ofCommits = r.addCommits(ctx, &h, bug)
	blaming.Wait()
	if ctx.Err() != nil {
		return History{}, context.Cause(ctx)
	}
	if err := cmp.Or(ofCommits, ofLine); err != nil && h.Note == "" {
		h.Note = "Some of the history could not be read, as happens in a partial clone."
		return h, err
	}
	return h, nil
}

func (r *Repo) addCommits(ctx context.Context, h *History, bug Bug) error {
	g, err := r.graph(ctx, min(bug.First.firstYear(), bug.Newest.firstYear()))
	if err != nil {
		return err
	}
	if r.shallow {
		h.Note = "This clone is shallow, so older commits were not searched: git fetch --unshallow --tags brings them."
	}
	q, err := r.newInquiry(ctx, g, bug)
	if err != nil {
		return err
	}
	if err := r.addFixes(ctx, q, h); err != nil {
		return err
	}
	if err := r.addDependency(ctx, q, h); err != nil {
		return err
	}
	h.Suspects, err = r.suspects(ctx, g, bug.First)
	return err
}

func (r *Repo) addLineHistory(ctx context.Context, h *History, newest Located) error {
	if len(newest.Frames) == 0 {
		return nil
	}
	code, err := r.Code(ctx, newest.Found, newest.Frames[0])
	if err != nil || code == nil {
		return err
	}
	h.Owners, err = r.owners(ctx, code.Path)
	if err != nil {
		return err
	}
	h.LastChange, err = r.lastChange(ctx, code)
	return err
}

// log lists commits, the newest first.
func (r *Repo) log(ctx context.Context, args ...string) (commits []Commit, err error) {
	out, err := r.git(ctx, append([]string{"log", "--no-patch", "--no-textconv", "--no-ext-diff", "--format=%H%x00%at%x00%an%x00%s"}, args...)...)
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\x00"); len(fields) == 4 {
			commits = append(commits, Commit{Hash: fields[0], Date: unixTime(fields[1]), Author: fields[2], Subject: fields[3]})
		}
	}
	return commits, err
}

// lastChange returns the commit that wrote a line. It ignores commits that only moved or respaced it.
func (r *Repo) lastChange(ctx context.Context, c *Code) (*Commit, error) {
	out, err := r.git(ctx, "blame", "--porcelain", "--no-textconv", "--ignore-revs-file=", "-w", "-M", fmt.Sprintf("-L%d,%[1]d", c.Line), c.Build.Commit, "--", c.Path)
	if err != nil {
		return nil, err
	}
	hash, _, _ := strings.Cut(out, " ")
	commits, err := r.log(ctx, "--max-count=1", hash)
	if len(commits) == 0 {
		return nil, err
	}
	return &commits[0], err
}

// suspects lists the commits that touched a stack's innermost functions between
// its earliest build and the release before that.
func (r *Repo) suspects(ctx context.Context, g *graph, first Located) (suspects []Commit, err error) {
	const maxFunctions, most, maxRead = 5, 5, 100
	builds := g.indexesOf(first.Found.Builds)
	if len(builds) == 0 {
		return nil, nil
	}
	targets, err := r.targets(ctx, g, first.stacks, builds[:1])
	if err != nil {
		return nil, err
	}
	targets = slices.DeleteFunc(targets, func(t *target) bool { return t.depth >= maxFunctions })
	build, has := first.Found.Builds[0], g.ancestors(builds[0])
	earlier := g.indexesOf(slices.DeleteFunc(slices.Clone(r.releases), func(b Build) bool {
		i, known := g.index[b.Commit]
		return !known || b.Commit == build.Commit || !version.IsRelease(b.Tag) || !has[i] && !version.Newer(build.Tag, b.Tag) ||
			build.Tag != "" && !version.Comparable(b.Tag, build.Tag)
	}))
	if len(earlier) == 0 && build.Tag != "" { // all history came before a first release
		return nil, nil
	}
	released := g.ancestors(earlier...)
	var commits []int
	for commit := builds[0]; commit >= 0 && len(commits) < maxRead; commit-- {
		if has[commit] && !released[commit] && changesAny(g, targets, commit) {
			commits = append(commits, commit)
		}
	}
	edits, err := r.edits(ctx, g, targets, commits)
	for _, commit := range commits {
		if len(suspects) < most && slices.ContainsFunc(edits, func(e edit) bool { return e.commit == commit }) {
			suspects = append(suspects, g.nodes[commit].Commit)
		}
	}
	return suspects, err
}

func changesAny(g *graph, targets []*target, commit int) bool {
	return slices.ContainsFunc(targets, func(t *target) bool { return t.file.changedBy(g, commit) })
}
