package ingest_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
)

// A history is an invented repository: a default branch, components that are tagged along it, and one fix.
type history struct {
	random     *rand.Rand
	components []string
	builds     []modelBuild
	// fixAt is the commit of the default branch that fixed the bug.
	fixAt int
	// mirrored says that the server can ask the repository.
	mirrored bool
}

// A modelBuild is a commit of the default branch, or one that branched from it.
type modelBuild struct {
	component, version, commit, branch string
	// base is its last commit of the default branch, and picked says that the fix was copied on top of that.
	base   int
	picked bool
}

func (h *history) hasFix(b modelBuild) bool { return b.base >= h.fixAt || b.picked }

func (b modelBuild) tag() string { return strings.TrimPrefix(b.component+"/"+b.version, "/") }

// versionForms write the nth release of the ith component.
var versionForms = []func(i, n int) string{
	func(i, n int) string { return fmt.Sprintf("v%d.%d.0", i, n) },
	func(i, n int) string { return fmt.Sprint(990 + 100*i + n) },
	func(i, n int) string { return fmt.Sprintf("%d-12-%02d", 2026+i, 1+n) },
}

func newHistory(seed uint64) *history {
	const commits = 16
	random := rand.New(rand.NewPCG(seed, 1))
	h := &history{random: random, fixAt: 4 + random.IntN(commits-8), mirrored: random.IntN(2) == 0}
	h.components = [][]string{{""}, {"users", "billing"}, {"users", "billing", "worker"}}[random.IntN(3)]
	form := random.IntN(len(versionForms))
	for at := range commits {
		commit := fmt.Sprintf("a%06x", at)
		h.builds = append(h.builds, modelBuild{commit: commit, base: at}, modelBuild{commit: fmt.Sprintf("b%06x", at), base: at, branch: "try"})
		for i, component := range h.components {
			if at > 0 && at < commits-1 && random.IntN(3) > 0 {
				continue
			}
			release := modelBuild{component: component, version: versionForms[form](i, at), commit: commit, base: at}
			h.builds = append(h.builds, release)
			if form == 0 && at < h.fixAt && random.IntN(2) == 0 {
				release.version, release.commit, release.picked = strings.TrimSuffix(release.version, "0")+"1", fmt.Sprintf("c%d%05x", i, at), true
				h.builds = append(h.builds, release)
			}
		}
	}
	return h
}

// ancestry is git's answer: a copy of a commit is another commit.
func (h *history) ancestry(_ context.Context, _ *store.Project, fix, build string, _ bool) (has, known bool) {
	find := func(name string) int {
		return slices.IndexFunc(h.builds, func(b modelBuild) bool { return b.commit == name || b.version != "" && version.Same(b.tag(), name) })
	}
	if !h.mirrored || find(fix) < 0 || find(build) < 0 {
		return false, false
	}
	older, newer := h.builds[find(fix)], h.builds[find(build)]
	return older.commit == newer.commit || !older.picked && newer.base >= older.base, true
}

// fixedIn names a component's backports, and its first release with the fix.
func (h *history) fixedIn(component string) (tags []string) {
	for _, b := range h.builds {
		if b.version != "" && b.component == component && h.hasFix(b) {
			tags = append(tags, b.tag())
			if !b.picked {
				break
			}
		}
	}
	return tags
}

// report says where a crash came from, in one of the ways that senders do.
func (h *history) report(b modelBuild) ingest.Submission {
	s := ingest.Submission{Reading: read(dump(nilPointer, "pay")), Trusted: true, Branch: b.branch}
	switch {
	case b.version == "":
		s.Commit = b.commit
	case b.component == "" || h.random.IntN(3) == 0:
		s.Version = b.tag()
	case h.random.IntN(2) == 0:
		s.Version = b.component + "@" + strings.TrimPrefix(b.version, "v")
	default:
		s.Version, s.Labels = b.version, label.Line(label.Service, b.component)
	}
	return s
}

func TestNoVerdictSaysMoreThanTheEvidence(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		ctx, clock := t.Context(), s.stopClock()
		for seed := range uint64(16) {
			h := newHistory(seed)
			in, p := ingest.New(s.db, ingest.Options{Ancestry: h.ancestry}), must(s.db.EnsureProject(ctx, fmt.Sprint("acme/shop", seed)))
			var id int64
			for _, b := range h.builds {
				if b.version != "" && b.base == 0 && !b.picked {
					id = must(in.Submit(ctx, p, h.report(b))).Crashes[0].ClusterID
				}
			}
			// The maintainer may name only the first component's releases, and perhaps the commit.
			named := h.components[:1+h.random.IntN(len(h.components))]
			fix := triage.Edit{Status: new(triage.StatusResolved), FixedIn: new([]string)}
			for _, component := range named {
				*fix.FixedIn = append(*fix.FixedIn, h.fixedIn(component)...)
			}
			if h.random.IntN(2) == 0 {
				fix.FixCommit = new(fmt.Sprintf("a%06x", h.fixAt))
			}
			clock.Advance(time.Hour)
			must(maintain.New(s.db, nil).Edit(ctx, id, fix))
			clock.Advance(time.Hour)
			p = must(s.db.ProjectByID(ctx, p.ID))

			for _, b := range h.builds {
				if b.picked && !slices.Contains(named, b.component) {
					continue // nothing that the server was told shows this copy of the fix
				}
				report := h.report(b)
				late := h.random.IntN(5) == 0
				if late {
					report.At = clock.Now().Add(-90 * time.Minute)
				}
				want := map[bool]triage.Verdict{true: triage.VerdictRegression, false: triage.VerdictFixed}[h.hasFix(b)]
				tells := b.version != "" && slices.Contains(named, b.component) || h.mirrored && fix.FixCommit != nil
				allowed := []triage.Verdict{want}
				switch {
				case late && want == triage.VerdictRegression:
					allowed = []triage.Verdict{triage.VerdictKnown}
				case late && !tells:
					allowed = append(allowed, triage.VerdictKnown)
				case !tells:
					allowed = append(allowed, triage.VerdictRecurred)
				}
				got := must(in.Match(ctx, p, report)).Crashes[0]
				if !slices.Contains(allowed, got.Verdict) {
					s.t.Fatalf("seed %d, fixed in %v: %+v as %q is %s, want %v. %s", seed, *fix.FixedIn, b, report.Version, got.Verdict, allowed, got.Answer.Reason)
				}
				if got.Verdict == triage.VerdictFixed && h.random.IntN(4) == 0 { // an old build's crashes must not sway later verdicts
					must(in.Submit(ctx, p, report))
				}
			}
		}
	})
}
