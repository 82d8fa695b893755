package ingest

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
)

// Signed is a crash with the fingerprint and the row that this release gives it.
type Signed struct {
	Row         store.Crash
	Fingerprint *cluster.Fingerprint
	// Frames are the failing goroutine's.
	Frames []parse.Frame

	crash *parse.Crash
}

// Sign is where every crash gets its fingerprint and signature: on ingest,
// import and regrouping alike. stated is the version that its report gives, if any.
func Sign(p *store.Project, c *parse.Crash, report *store.Report, stated string) *Signed {
	fingerprint, opts := cluster.NewFingerprint(c), p.Grouping(c.Frames)
	site := fingerprint.Site(opts)
	fingerprint.Version, fingerprint.Commit = cmp.Or(stated, versionInText(c, opts)), report.Commit
	signed := &Signed{Fingerprint: fingerprint, Frames: c.Frames, crash: c, Row: store.Crash{
		Signature:     fingerprint.Signature(),
		Kind:          c.Kind,
		Message:       c.Message,
		Site:          site,
		Test:          c.Test,
		TestPackage:   c.TestPackage(),
		LogFile:       c.LogFile,
		FuzzInput:     c.FuzzInput,
		PassedOnRetry: c.PassedOnRetry,
		Version:       fingerprint.Version,
		Commit:        report.Commit,
		SideBranch:    p.SideBranch(report.Branch),
		Goroutines:    c.GoroutineCount(),
		Truncated:     c.Truncated,
		CreatedAt:     report.CreatedAt,
		Trusted:       report.Trusted,
	}}
	if hang.Is(c.Kind) {
		signed.Row.Hang.Plain = hang.Explain(c, hang.Options{Modules: opts.Modules}).Record()
	}
	signed.Row.Clip()
	return signed
}

// versionInText holds the text's version to the limit of a stated one.
func versionInText(c *parse.Crash, opts cluster.Options) string {
	found := c.VersionOf(opts.Modules)
	if !isLine(found, maxLabelBytes) {
		return ""
	}
	return version.Canonical(found)
}

// AddSource adds what the repository says of the crash, which changes its signature.
func (s *Signed) AddSource(found *source.Finding) {
	// Reasons are stored, and shown to people who may not read the code. They name a line instead.
	s.Fingerprint.Statements = found.Unquoted()
	if found.Hang != nil {
		h := s.Fingerprint.Explain(s.crash, hang.Options{Modules: found.Modules, Code: found.Hang})
		s.Row.Hang.WithSource, s.Row.Site = h.Record(), h.Site
	}
	s.Row.Signature, s.Row.Code = s.Fingerprint.Signature(), found.Code
	s.Row.Site = s.Fingerprint.Named(s.Row.Site)
	if s.Row.Version == "" && s.Fingerprint.Commit == "" {
		s.Row.Matches = found.Match()
	}
	s.Row.Clip()
}

// Rank says how good a sample the crash would be for its signature.
func (s *Signed) Rank() store.SampleRank {
	if s.Row.Trusted {
		return store.SampleTrusted
	}
	return store.SampleOfStranger
}

// OwnModules returns the modules that the crash shows to be its project's.
func (s *Signed) OwnModules(p *store.Project) []string {
	if modules := p.Grouping(s.Frames).Modules; len(modules) > 0 {
		return modules[:1]
	}
	return s.Fingerprint.Modules
}

const maxGuessedModules = 10

var plainModule = regexp.MustCompile(`^[\w.~/-]{1,200}$`)

// WithGuesses adds some modules to those that a project's crashes have shown so far.
func WithGuesses(guessed, modules []string) []string {
	for _, module := range modules {
		if len(guessed) < maxGuessedModules && !slices.Contains(guessed, module) && plainModule.MatchString(module) {
			guessed = append(slices.Clip(guessed), module)
		}
	}
	return guessed
}

// ForRules returns what rules may know of the crash. Its frames are the failing goroutine's,
// and those that its signature rests on, which for a hang or a race are others'.
func (s *Signed) ForRules() rule.Crash {
	frames := slices.Clip(s.Frames)
	for _, stack := range s.Fingerprint.Stacks {
		frames = append(frames, stack.Frames...)
	}
	return s.Row.ForRules(frames)
}

// Describe names a cluster for the crash. A title that a maintainer chose stays.
// Without a fingerprint, as for an incomplete crash, the message is the title.
func (s *Signed) Describe(p *store.Project, c *triage.Cluster) {
	c.Kind, c.Message, c.Site = s.Row.Kind, s.Row.Message, s.Row.Site
	switch {
	case c.Renamed:
	case s.Fingerprint == nil:
		c.Title = c.Message
	default:
		c.Title = s.Fingerprint.Title(p.Grouping(s.Frames))
	}
}

// OtherFrames returns what only search needs of the crash's frames.
func (s *Signed) OtherFrames() []parse.Frame { return store.OtherFrames(s.crash) }
