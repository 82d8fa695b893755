package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/github/syncer"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store"
)

func crashIssue(bug, version string) string {
	return "### Version\n\n" + version + "\n\n### Output\n\n```\n" + sample.Text(bug, version) + "```\n"
}

func surveyOf(t *testing.T, hub *githubtest.GitHub) func() *github.Findings {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "cache.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return func() *github.Findings {
		survey := github.Survey{Config: hub.Config(), Store: db, Progress: func(syncer.Status) {}}
		found, err := survey.Run(t.Context(), sample.Project)
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
}

func TestDupesPrintsGroupsWithTheirFlags(t *testing.T) {
	hub := githubtest.New(t)
	repo := hub.Repo(sample.Project)
	repo.Issue("Paging \x1b[2Jcrashes", crashIssue("page-index", "v1.0.0")).Close("not_planned")
	fixed := repo.Issue("No author", crashIssue("nil-author", "v1.0.0"))
	repo.Issue("Segfault", crashIssue("nil-author", "v1.0.0"))
	repo.Issue("Last page", crashIssue("page-index", "v2.0.0"))
	fixed.SetMilestone("v1.1.0")
	fixed.Fix()
	lone := repo.Issue("Fines", crashIssue("fine-by-zero", "v1.0.0"))
	lone.Close("completed")
	lone.Comment(crashIssue("fine-by-zero", "v1.2.0"))
	survey := surveyOf(t, hub)
	found := survey()

	var text, lines strings.Builder
	writeDupes(&text, found)
	if err := writeDupesJSON(&lines, found); err != nil {
		t.Fatal(err)
	}
	first, second, _ := strings.Cut(lines.String(), "\n")
	if !strings.HasSuffix(first, `"issues":[1,4],"reported_again":[1]}`) || !strings.HasSuffix(second, `"issues":[2,3],"fixed_in":["v1.1.0"],"already_fixed":[3]}`+"\n") {
		t.Errorf("the JSON is:\n%s", &lines)
	}
	for _, want := range []string{"Paging \uFFFD[2Jcrashes", "reached by the same calls", "Open, but already fixed in v1.1.0.", "Fines\n          Closed on"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no %q in:\n%s", want, &text)
		}
	}

	repo.Issue("Again", crashIssue("page-index", "v1.1.0"))
	hub.Requests()
	if groups, requests := survey().Groups, hub.Requests(); len(groups[0].Members) != 3 || len(requests) > 4 {
		t.Errorf("a second run found %d issues with %v", len(groups[0].Members), requests)
	}
}

func TestDupesReadsPastTheCapOnComments(t *testing.T) {
	hub := githubtest.New(t)
	repo := hub.Repo(sample.Project)
	for range 700 { // so many share a second that only offsets can page through them
		repo.Issue("Chatter", "").CommentAtOnce(slices.Repeat([]string{"+1"}, 45)...)
	}
	repo.Issue("Crash", crashIssue("nil-author", "v1.0.0"))
	repo.Issue("Dump below", "").CommentBy(githubtest.Reporter, crashIssue("nil-author", "v1.1.0"))
	if found := surveyOf(t, hub)(); found.Comments != 700*45+1 || len(found.Groups) != 1 {
		t.Errorf("read %d comments and found %d groups", found.Comments, len(found.Groups))
	}
}

func TestDupesTakesARepositoryByNameOrAddress(t *testing.T) {
	site, _ := rest.ParseSite("https://github.com")
	for text, want := range map[string]string{
		"acme/shelf.go": "acme/shelf.go", "github.com/acme/shelf": "acme/shelf", "https://github.com/acme/shelf.git": "acme/shelf",
		"https://github.com/acme/shelf/issues": "acme/shelf", "shelf": "", "acme/..": "", "https://example.com/acme/shelf": "",
	} {
		if got, err := repoName(text, site); got != want || (err == nil) != (want != "") {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
}
