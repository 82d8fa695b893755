package source_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/source/sourcetest"
)

// A change is a commit's message, its tag if any, and the texts that it replaces.
type change struct {
	message, tag string
	edits        []string
}

func after(t testing.TB, first sample.Revision, changes ...change) []sample.Revision {
	revisions := []sample.Revision{first}
	for _, c := range changes {
		revisions = append(revisions, sourcetest.Tagged(sourcetest.Edit(t, revisions[len(revisions)-1], c.message, c.edits...), c.tag))
	}
	return revisions
}

func historyOf(t testing.TB, repo *source.Repo, text string, others source.Dependencies) source.History {
	seen := locate(t, repo, text, "")
	h, _ := repo.History(t.Context(), source.Bug{First: seen, Newest: seen, Dependencies: others}) // an error leaves a note
	return h
}

func named(h source.History) string {
	if h.Fix == nil {
		return ""
	}
	return strings.TrimSpace(h.Fix.Subject + " " + h.Fix.Release)
}

var (
	guard      = sourcetest.BuyerGuard
	unguard    = []string{guard[1], guard[0]}
	shiftLines = []string{"package till\n", "// Package till sells.\npackage till\n"}
	rename     = []string{"{ o.receipt() }", "{ o.text() }", "\t\to.receipt()", "\t\to.text()", "Order) receipt()", "Order) text()"}
)

func TestWhichCommitIsNamed(t *testing.T) {
	start := sourcetest.Revisions()[0]
	for _, c := range []struct {
		name, bug string
		changes   []change
		want      string
	}{
		{"a guard with a dull subject", "no-buyer", []change{{"Move", "v1.0.1", shiftLines}, {"Allow gifts", "", guard}, {"Release", "v1.1.0-rc.1", nil}, {"Release", "v1.1.0", nil}}, "Allow gifts v1.1.0"},
		{"in no release yet", "no-buyer", []change{{"Allow gifts", "", guard}}, "Allow gifts"},
		{"after a rename", "no-buyer", []change{{"Rename", "", rename}, {"Allow gifts", "v1.1.0", guard}}, "Allow gifts v1.1.0"},
		{"a guard in the caller", "no-order", []change{{"Skip what is empty", "", []string{"\t\to.receipt()", "\t\tif o != nil {\n\t\t\to.receipt()\n\t\t}"}}}, "Skip what is empty"},
		{"made again", "no-buyer", []change{{"Allow gifts", "v1.1.0", guard}, {`Revert "Allow gifts"`, "", unguard}, {"Allow gifts at last", "v1.2.0", guard}}, "Allow gifts at last v1.2.0"},

		{"reverted", "no-buyer", []change{{"Allow gifts", "v1.1.0", guard}, {`Revert "Allow gifts"`, "", unguard}}, ""},
		{"undone in silence", "no-buyer", []change{{"Allow gifts", "v1.1.0", guard}, {"Simplify", "", unguard}}, ""},
		{"a rename", "no-buyer", []change{{"Fix the name of receipt", "", rename}}, ""},
		{"a refactoring", "no-buyer", []change{{"Simplify receipt", "", []string{"text += \" to \" + o.Buyer.Name\n\treturn text", `return text + " to " + o.Buyer.Name`}}}, ""},
		{"a comment", "no-buyer", []change{{"Fix a comment on the nil panic", "", []string{"// the shop", "// the seller"}}}, ""},
		{"a guard on another value", "no-buyer", []change{{"Fix a nil pointer panic in receipt", "", []string{"\ttext := ", "\tif o.Seller == nil {\n\t\treturn \"\"\n\t}\n\ttext := "}}}, ""},
		{"a guard on a field of what was nil", "no-order", []change{{"Fix a panic", "", []string{"\ttext := ", "\tif o.Seller == nil {\n\t\treturn \"\"\n\t}\n\ttext := "}}}, ""},
		{"a guard in another function", "no-buyer", []change{{"Fix a nil pointer panic", "", []string{"\tname := ", "\tif o.Buyer == nil {\n\t\treturn \"\"\n\t}\n\tname := "}}}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := historyOf(t, open(t, after(t, start, c.changes...)), sourcetest.Crash(t, c.bug, "v1.0.0"), nil)
			if named(h) != c.want || h.Note != "" {
				t.Errorf("got %+v, with the fix %+v", h, h.Fix)
			}
		})
	}
}

func TestCrashOfAnUntaggedCommitLongAgo(t *testing.T) {
	start := sourcetest.Edit(t, sourcetest.Revisions()[0], "Start")
	changes := []change{{"Allow gifts", "", guard}}
	for range 250 {
		changes = append(changes, change{"Move", "", []string{"package till\n", "package till\n\n"}})
	}
	repo := open(t, after(t, start, changes...))
	crash := sourcetest.Crash(t, "no-buyer", "v1.0.0")
	if found := locate(t, repo, crash, "").Found; !strings.Contains(found.Code, "o.Buyer.Name") || named(historyOf(t, repo, crash, nil)) != "Allow gifts" {
		t.Errorf("got %+v", found)
	}
}

func TestNearFitShowsCodeAndPlacesNothing(t *testing.T) {
	repo := open(t, sourcetest.Revisions()[:1])
	seen := locate(t, repo, strings.Replace(sourcetest.Crash(t, "no-buyer", "v1.0.0"), "till.go:24", "till.go:2", 1), "")
	code := must(repo.Code(t.Context(), seen.Found, seen.Frames[0]))
	if f := seen.Found; code == nil || !f.Near || f.Releases() != nil || f.Statements != nil || f.Code != "" || !strings.Contains(f.Note, "2 of 3") {
		t.Errorf("got %+v and %+v", f, code)
	}
}

func TestGuardedBuildDoesNotFit(t *testing.T) {
	const program = "package main\n\nfunc main() {\n\tvar p *struct{ on bool }\n\tif p.on {\n\t}\n}\n"
	start := sourcetest.With(sourcetest.Revisions()[0], "main.go", program)
	repo := open(t, after(t, start, change{"Check", "v1.0.1", []string{"if p.on", "if p != nil && p.on"}}))
	const crash = "panic: runtime error: invalid memory address or nil pointer dereference\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:5 +0x2\n"
	if match := locate(t, repo, crash, "").Found.Match(); match != "v1.0.0" || named(historyOf(t, repo, crash, nil)) != "Check v1.0.1" {
		t.Errorf("the lines match %s", match)
	}
}

func TestEarlierModulePathsAreTheProjectsOwn(t *testing.T) {
	moved := change{"Move house", "v2.0.0", []string{"module github.com/acme/shelf", "module shelf.example/shelf"}}
	for name, start := range map[string]sample.Revision{
		"in go.mod":  sourcetest.Revisions()[0],
		"in no file": sourcetest.Edit(t, sourcetest.Revisions()[0], "Start", moved.edits...),
	} {
		revisions := []sample.Revision{start}
		if start.Tag != "" {
			revisions = after(t, start, moved)
		}
		repo := open(t, revisions)
		crash, _ := read(sourcetest.Crash(t, "no-buyer", "v1.0.0"), "")
		other, _ := read(sample.Text("nil-author", "v1.0.0"), "")
		for i := range other.Frames {
			other.Frames[i].Func = strings.Replace(other.Frames[i].Func, "acme", "other", 1)
			other.Frames[i].File = "/src/other/" + filepath.Base(other.Frames[i].File)
		}
		other.Goroutines, other.CreatedBy = nil, nil
		if !must(repo.Owns(t.Context(), crash)) || must(repo.Owns(t.Context(), other)) {
			t.Errorf("%s: the modules are %q", name, must(repo.ModulesOf(t.Context(), crash)))
		}
	}
}

func TestMergesAndBackports(t *testing.T) {
	work := t.TempDir()
	git := func(args ...string) string { return sourcetest.Git(t, work, args...) }
	git("clone", sourcetest.Repository(t, after(t, sourcetest.Revisions()[0], change{"Allow gifts", "", guard})), ".")
	fix := git("rev-parse", "HEAD")
	git("checkout", "-b", "stable", "v1.0.0")
	git("commit", "--allow-empty", "-m", "Start the branch")
	git("cherry-pick", fix)
	git("tag", "v1.0.1")
	git("checkout", "-B", "main", "v1.0.0")
	git("merge", "--no-ff", "-m", "Merge the fix of the panic", fix)
	git("tag", "v1.1.0")
	h := historyOf(t, must(source.Open(t.Context(), work)), sourcetest.Crash(t, "no-buyer", "v1.0.0"), nil)
	if named(h) != "Allow gifts v1.0.1" || h.Fix.Hash != fix || len(h.Candidates) > 0 {
		t.Errorf("got %+v, with the fix %+v", h, h.Fix)
	}
}

func TestIncompleteClonesGiveANote(t *testing.T) {
	changes := []change{{"Allow gifts", "v1.0.1", guard}}
	for range 30 {
		changes = append(changes, change{"Move", "", []string{"package till\n", "package till\n\n"}})
	}
	origin := sourcetest.Repository(t, after(t, sourcetest.Revisions()[0], changes...))
	sourcetest.Git(t, origin, "config", "uploadpack.allowFilter", "true")
	for option, want := range map[string]string{"--depth=1": "shallow", "--filter=blob:none": "partial", "--filter=tree:0": "partial"} {
		work := t.TempDir()
		sourcetest.Git(t, work, "clone", option, "file://"+origin, ".")
		h := historyOf(t, must(source.Open(t.Context(), work)), sourcetest.Crash(t, "no-buyer", "v1.0.0"), nil)
		if h.Fix != nil || !strings.Contains(h.Note, want) {
			t.Errorf("%s: got %+v", option, h)
		}
	}
}

func TestComponentsAndDatesAreReleases(t *testing.T) {
	for _, tags := range [][4]string{
		{"till/v0.7.0", "billing/v1.0.0", "till/v0.7.1", "till@0.7.0"},
		{"2026-12-10", "nightly", "2026-12-20", "2026-12-10"},
		{"build-999", "latest", "build-1050", "build-999"},
	} {
		dir := sourcetest.Repository(t, after(t, sourcetest.Tagged(sourcetest.Revisions()[0], tags[0]), change{"Allow gifts", tags[1], guard}, change{"Release", tags[2], nil}))
		repo, fix := must(source.Open(t.Context(), dir)), sourcetest.Git(t, dir, "rev-parse", tags[1])
		has, known, err := repo.HasFix(t.Context(), tags[3], fix)
		if has || !known || err != nil {
			t.Errorf("%s: has %t, known %t (%v)", tags[3], has, known, err)
		}
		h := historyOf(t, repo, sourcetest.Crash(t, "no-buyer", "v1.0.0"), nil)
		if first := must(repo.FirstRelease(t.Context(), fix)); first != tags[2] || named(h) != "Allow gifts "+tags[2] {
			t.Errorf("%v: first in %s, and found %q", tags, first, named(h))
		}
	}
}

func TestAGuardsReasonOwnsUpToTheLinesOtherValues(t *testing.T) {
	t.Parallel()
	const doubt = "The line also uses `o`, and the dump does not show which was nil."
	sellerGuard := []string{"\ttext := ", "\tif o.Seller == nil {\n\t\treturn \"\"\n\t}\n\ttext := "}
	repo := open(t, after(t, sourcetest.Revisions()[0], change{"Allow no seller", "", sellerGuard}))
	shown := sourcetest.Crash(t, "no-seller", "v1.0.0")
	inlined := regexp.MustCompile(`receipt\(0x\w+\)`).ReplaceAllString(shown, "receipt(...)")
	for text, want := range map[string]bool{shown: false, inlined: true} {
		if fix := historyOf(t, repo, text, nil).Fix; fix == nil || strings.Contains(fix.Reason, doubt) != want {
			t.Errorf("got %+v for %s", fix, text)
		}
	}
}
