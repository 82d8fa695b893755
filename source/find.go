package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"strconv"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/hang"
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
	// Near says that the builds are only the closest there are, and that the crash is likely
	// from none of them. Their code may be shown, but must not place or judge the crash.
	Near bool
	// Unknown says that the report names a build that the repository lacks, or that none fits closely.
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
	// Hang is what the highest build shows of a hang's locks and waits, if it fits closely.
	Hang *hang.Code
	// Modules holds the project's module prefixes: those that were given, or else those that the repository has or had.
	Modules []string

	// misfits holds the frames that a near build does not fit.
	misfits []parse.Frame
	// awaited says that the stated build is newer than what the repository has.
	awaited bool
}

// Unquoted returns the statements without their text.
func (f *Finding) Unquoted() []statement.Statement {
	statements := slices.Clone(f.Statements)
	for i := range statements {
		statements[i].Text = ""
	}
	return statements
}

// Releases returns the tags that fit closely. Tags that are no versions count only if none is.
func (f *Finding) Releases() []string {
	if f.Partial || f.Near {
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

// Match words which builds fit closely, as in "v2.14.0 to v2.14.3".
func (f *Finding) Match() string {
	switch releases := f.Releases(); {
	case len(f.Builds) == 0, f.Partial, f.Near:
		return ""
	case len(releases) == 0:
		return "commit " + f.Builds[len(f.Builds)-1].Name()
	default:
		return version.Span(releases)
	}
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
	var err error
	if len(opts.Modules) == 0 {
		opts.Modules, err = r.ModulesOf(ctx, c)
		if err != nil {
			return nil, err
		}
		// Under GOPATH, the guess takes in dependencies too. It serves only where the repository knows no better.
		if !slices.ContainsFunc(c.Frames, func(frame parse.Frame) bool { return frame.Own(opts.Modules) && !frame.Own(nil) }) {
			opts.Modules = append(opts.Modules, f.Modules...)
		}
	}
	found, err := r.findBuilds(ctx, c, f, opts.Modules)
	if err != nil {
		return nil, err
	}
	found.Modules = opts.Modules
	if frame := f.StatementFrame(opts); frame != nil && len(found.Builds) > 0 && !found.Near {
		found.Statements, err = r.statements(ctx, found.Builds, c, *frame)
		if err != nil {
			return nil, err
		}
	}
	found.Hang, err = r.hangCode(ctx, found, c)
	if err != nil {
		return nil, err
	}
	if frame := faultOf(f.WithCode(c, found.Hang), opts); frame != nil && !found.Near {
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
	add(hangKey(c)...)
	return sha256.Sum256(text)
}

// otherGoroutines returns the other goroutines whose frames help to find the build.
// They differ from crash to crash, so they are left out where a stated build
// only has to be checked. The first goroutine of a dump may tell nothing.
func otherGoroutines(c *parse.Crash, f *cluster.Fingerprint) []parse.Goroutine {
	const most = 32
	stated := f.Version != "" || f.Commit != ""
	if hang.Is(c.Kind) {
		return stuckFirst(c, most)
	}
	if len(c.Goroutines) < 2 || stated {
		return nil
	}
	return c.Goroutines[1:min(len(c.Goroutines), most)]
}
