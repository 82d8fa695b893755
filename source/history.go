package source

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
)

// Commit is a change in a repository's history.
type Commit struct {
	Hash, Author, Subject string
	Date                  time.Time
}

// Short returns the start of the commit's hash.
func (c Commit) Short() string { return short(c.Hash) }

// History is what a repository's past says about a bug.
type History struct {
	// LastChange is the commit that wrote the failing line as it was in the newest crash.
	LastChange *Commit
	// Suspects touched the stack's functions just before the first crash's build, the newest first.
	Suspects []Commit
	// Fix changed or removed the statement after the newest crash's build.
	Fix *Commit
	// FixedIn is the first release with Fix, or empty if there is none yet.
	FixedIn string
	Owners  []string
}

// Located is a crash with what the repository says about it.
type Located struct {
	Found *Finding
	// Frames holds its own frames, the one at fault first.
	Frames []parse.Frame
}

// Locate finds a crash, and lists its own frames from the one at fault outwards.
func (r *Repo) Locate(ctx context.Context, c *parse.Crash, f *cluster.Fingerprint, opts cluster.Options) (Located, error) {
	found, err := r.Find(ctx, c, f, opts)
	if err != nil {
		return Located{}, err
	}
	seen, opts := Located{Found: found}, r.Options(opts, f)
	fault := faultOf(f, opts)
	if fault == nil {
		return seen, nil
	}
	frames := f.Stacks[0].Frames
	start := slices.IndexFunc(frames, func(frame parse.Frame) bool { return frame.File == fault.File && frame.Line == fault.Line })
	seen.Frames = slices.DeleteFunc(slices.Clone(frames[start:]), func(frame parse.Frame) bool { return !frame.Own(opts.Modules) })
	return seen, nil
}

// History looks into a bug's past, given its first and its newest crash.
func (r *Repo) History(ctx context.Context, first, newest Located) (History, error) {
	key := fmt.Sprint(first.key(), newest.key())
	if h, ok := r.history.Get(key); ok {
		return h, nil
	}
	var h History
	var err error
	h.Suspects, err = r.suspects(ctx, first)
	if err != nil {
		return History{}, err
	}
	if len(newest.Frames) > 0 {
		if err := r.addLineHistory(ctx, &h, newest); err != nil {
			return History{}, err
		}
	}
	r.history.Add(key, h)
	return h, nil
}

func (s Located) key() string {
	key := fmt.Sprint(s.Found.Builds)
	for _, f := range s.Frames {
		key += fmt.Sprint(f.File, f.Line)
	}
	return key
}

func (r *Repo) addLineHistory(ctx context.Context, h *History, newest Located) error {
	code, err := r.Code(ctx, newest.Found, newest.Frames[0])
	if err != nil || code == nil {
		return err
	}
	h.Owners, err = r.owners(ctx, code.Path)
	if err != nil {
		return err
	}
	h.LastChange, err = r.lastChange(ctx, code)
	if err != nil {
		return err
	}
	h.Fix, h.FixedIn, err = r.laterChange(ctx, code.Build, code.spot.describe())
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
func (r *Repo) suspects(ctx context.Context, first Located) ([]Commit, error) {
	const maxFunctions, most = 5, "--max-count=5"
	if len(first.Found.Builds) == 0 {
		return nil, nil
	}
	build := first.Found.Builds[0]
	var ranges []string
	for _, frame := range first.Frames[:min(len(first.Frames), maxFunctions)] {
		spots, err := r.spots(ctx, []Build{build}, frame)
		if err != nil {
			return nil, err
		}
		for _, s := range spots {
			ranges = append(ranges, fmt.Sprintf("-L%d,%d:%s", s.function().first, s.function().last, s.path))
		}
	}
	if len(ranges) == 0 {
		return nil, nil
	}
	args := append(ranges, most, build.Commit)
	if earlier, ok := r.releaseBefore(build); ok {
		args = append(args, "^"+earlier.Commit)
	} else if build.Tag != "" { // all history came before a first release
		return nil, nil
	}
	return r.log(ctx, args...)
}

// releaseBefore returns the highest full release below a tagged build.
func (r *Repo) releaseBefore(b Build) (Build, bool) {
	for _, earlier := range slices.Backward(r.releases[:max(slices.Index(r.releases, b), 0)]) {
		if releaseBeside(earlier.Tag, b) && earlier.Commit != b.Commit {
			return earlier, true
		}
	}
	return Build{}, false
}

// releaseBeside reports whether a tag is a full release in a build's series. A build with no version is in every series.
func releaseBeside(tag string, b Build) bool {
	return version.IsRelease(tag) && (!version.Ordered(b.Tag) || version.Comparable(tag, b.Tag))
}

// laterChange follows a statement through the releases after a build, and then to
// the default branch. It returns the commit that changed or removed it, if one did.
func (r *Repo) laterChange(ctx context.Context, from Build, s statement.Statement) (change *Commit, release string, err error) {
	later, err := r.buildsAfter(ctx, from)
	if err != nil {
		return nil, "", err
	}
	start := from
	for _, b := range later {
		next, found, err := r.follow(ctx, s, b)
		if err != nil {
			return nil, "", err
		}
		if found {
			from, s = b, next
			continue
		}
		commits, err := r.log(ctx, "-G"+linePattern(s.Text), b.Commit, "^"+from.Commit, "--", ":(literal)"+s.Path)
		if len(commits) == 0 {
			return nil, "", err
		}
		release, err := r.firstWith(ctx, commits[0].Hash, start)
		return &commits[0], release, err
	}
	return nil, "", nil
}

// firstWith returns the lowest full release above a build that has a commit, or "" if there is none.
func (r *Repo) firstWith(ctx context.Context, commit string, above Build) (string, error) {
	releases, err := r.releasesContaining(ctx, commit)
	for _, b := range releases {
		if releaseBeside(b.Tag, above) && version.Compare(b.Tag, above.Tag) > 0 {
			return b.Tag, err
		}
	}
	return "", err
}

// buildsAfter returns the full releases that are higher and newer than a build, and then the default branch.
func (r *Repo) buildsAfter(ctx context.Context, from Build) ([]Build, error) {
	var later []Build
	if i := slices.Index(r.releases, from); i >= 0 {
		later = slices.DeleteFunc(slices.Clone(r.releases[i+1:]), func(b Build) bool { return b.date.Before(from.date) })
	} else {
		var err error
		later, err = r.releasesContaining(ctx, from.Commit)
		if err != nil {
			return nil, err
		}
	}
	later = slices.DeleteFunc(later, func(b Build) bool { return !releaseBeside(b.Tag, from) })
	if r.head.Commit == "" {
		return later, nil
	}
	return append(later, r.head), nil
}

// follow finds a statement, unedited, in another build: in its old file, or else anywhere.
func (r *Repo) follow(ctx context.Context, s statement.Statement, to Build) (next statement.Statement, found bool, err error) {
	files, err := r.openFiles(ctx, to, []string{s.Path})
	if err != nil {
		return next, false, err
	}
	next, found = findIn(files, s)
	if found {
		return next, true, nil
	}
	files, all, err := r.filesWith(ctx, to, s.Path, s.Text)
	next, found = findIn(files, s)
	if !found && !all { // it may be in any of them
		return s, true, err
	}
	return next, found, err
}

func findIn(files []spot, s statement.Statement) (statement.Statement, bool) {
	for _, at := range files {
		for line, hash := range at.listing.hashes {
			if hash != s.Hash() {
				continue
			}
			at.line = line
			if next := at.describe(); statement.Relate(s, next).One() {
				return next, true
			}
		}
	}
	return statement.Statement{}, false
}
