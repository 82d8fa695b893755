package pages

import (
	"context"
	"errors"
	"slices"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/parse/logrecord"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
	"github.com/dejapanic/dejapanic/web/pages/codelink"
)

// maxShownFrames keeps a runaway recursion from filling a page. The dump has them all.
const maxShownFrames = 150

// evidence is one crash, read in full, with what the pages say about it.
type evidence struct {
	*parse.Crash
	id          triage.CrashID
	fingerprint *cluster.Fingerprint
	options     cluster.Options
	site        *parse.Frame
	diagnosis   cluster.Diagnosis
	build       codelink.Build
	source      sourceView
	record      logrecord.Record
	// hang is set for a dump, and earlier if its report has one of the same process before it.
	hang    *hang.Hang
	earlier *parse.Crash
	// shown is the crash with the stack that the page leads with.
	shown *parse.Crash
}

// examine takes a nil project for a crash that has none here.
func (p *Pages) examine(project *store.Project, report *store.Report, stored *store.Crash, c *parse.Crash) *evidence {
	e := &evidence{Crash: c, id: stored.ID, fingerprint: cluster.NewFingerprint(c)}
	e.fingerprint.Version, e.fingerprint.Commit = stored.Version, report.Commit
	e.build = codelink.Build{Modules: c.Modules(), Version: stored.Version, Commit: report.Commit, GoVersion: c.GoVersion, Frames: c.Frames}
	if project != nil {
		e.options = project.Grouping(c.Frames)
		e.build.Repo = p.app.GitHub.Site.Web.String() + "/" + project.Name
	}
	if len(e.options.Modules) > 0 {
		e.build.Modules = e.options.Modules
	}
	if project == nil || len(project.Modules) == 0 {
		e.build.Modules = withOthersModules(e.build.Modules, project, c)
	}
	e.site, e.diagnosis = e.fingerprint.Site(e.options), cluster.Diagnose(c, e.options)
	e.explainHang()
	return e
}

// withOthersModules adds the modules that only the other goroutines show to be the program's own.
func withOthersModules(modules []string, project *store.Project, c *parse.Crash) []string {
	const maxModules = 16
	modules = slices.Clone(modules)
	for _, g := range c.Goroutines[min(1, len(c.Goroutines)):] {
		found := (&parse.Crash{Frames: g.Frames, CreatedBy: g.CreatedBy}).Modules()
		if project != nil {
			found = append(found, project.Grouping(g.Frames).Modules...)
		}
		for _, module := range found {
			if len(modules) < maxModules && !slices.Contains(modules, module) {
				modules = append(modules, module)
			}
		}
	}
	return modules
}

// reread reads a stored crash's text again. It returns nil once that is gone.
func (p *Pages) reread(ctx context.Context, project *store.Project, report *store.Report, index int) (e *evidence, err error) {
	err = p.withText(ctx, report, func(text []byte) error {
		crash, err := kept.Crash(report, text, index)
		if crash != nil {
			e = p.examine(project, report, report.Crashes[index], crash)
			e.record = kept.Record(report, text, index)
		}
		if crash == nil || crash.Kind != parse.KindDump || index == 0 {
			return err
		}
		before, err := kept.Crash(report, text, index-1)
		if before != nil && hang.SameProcess(before, crash) {
			e.earlier = before
			e.explainHang()
		}
		return err
	})
	return e, err
}

// withText calls read with a report's text, unless that is gone, and with only a few at once.
func (p *Pages) withText(ctx context.Context, report *store.Report, read func(text []byte) error) error {
	select {
	case p.rereads <- struct{}{}:
		defer func() { <-p.rereads }()
	case <-ctx.Done():
		return ctx.Err()
	}
	text, err := p.app.Store.ReportText(ctx, report.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return read(text)
}

// A frameRun is neighbouring frames that are all shown, or all folded.
type frameRun struct {
	folded bool
	frames []parse.Frame
}

func (e *evidence) own(f parse.Frame) bool { return f.Own(e.build.Modules) }

func (e *evidence) isSite(f parse.Frame) bool {
	return e.site != nil && e.site.Func == f.Func && e.site.Line == f.Line
}

// runs folds what is not the project's own, unless nothing would be left.
func (e *evidence) runs(frames []parse.Frame) (runs []frameRun) {
	shown := false
	for _, f := range frames[:min(len(frames), maxShownFrames)] {
		folded := !e.own(f) && !e.isSite(f)
		shown = shown || !folded
		if len(runs) == 0 || runs[len(runs)-1].folded != folded {
			runs = append(runs, frameRun{folded: folded})
		}
		runs[len(runs)-1].frames = append(runs[len(runs)-1].frames, f)
	}
	for i := range runs {
		runs[i].folded = runs[i].folded && shown && len(runs[i].frames) > 1
	}
	return runs
}
