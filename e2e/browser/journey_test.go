package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestFirstPasteOnAFreshInstall(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		b := newBrowser(t, webtest.Start(t, web.Config{Database: database}))
		b.signIn()
		b.follow("Try an example")
		b.follow("Submit the crash")
		b.sees("New: this crash has not been seen before.", sample.Project, "it is private")

		log := filepath.Join(t.TempDir(), "shelf.log")
		if err := os.WriteFile(log, []byte(sample.Text("nil-author", "v1.0.0")), 0o600); err != nil {
			t.Fatal(err)
		}
		b.open("/")
		b.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{log}))
		b.follow("Submit the crash")
		b.sees("Known: cluster 1, seen 2 times.", "Why it is the same bug", "a wrapper was removed")

		b.paste("\nno dump <b>here")
		b.sees("No goroutine dump was found", "kubectl logs --previous")
		if kept := run(b, chromedp.Value(chromedp.CSS("textarea"))); kept != "\nno dump <b>here" {
			t.Errorf("the form kept %q", kept)
		}
	})
}

func TestStrangerWithoutJavaScriptLearnsOfTheFix(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	cluster := fmt.Sprintf("/api/v1/clusters/%d", s.Post(sample.Text("nil-author", "v1.0.0"), "").Cluster.ID)
	s.Admin("PATCH", webtest.Project, `{"public":true}`).Want(200)
	s.Admin("POST", cluster+"/issues", `{"url":"https://github.com/acme/shelf/issues/4753"}`).Want(201)
	s.Admin("PATCH", cluster, `{"status":"resolved","fixed_in":["v1.2.0"]}`).Want(200)

	b := newBrowser(t, s)
	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		t.Fatal(err)
	}
	b.paste("> " + strings.ReplaceAll(sample.Text("nil-author", "v1.1.0"), "\n", "\n> "))
	b.sees("Known: issue 4753, fixed in v1.2.0. You run v1.1.0: upgrade.", "Anyone: the project is public")
	b.follow("nil pointer dereference")
	b.sees("2 crashes", "fixed in v1.2.0")
}

func TestMaintainerImportsMergesLinksAndResolves(t *testing.T) {
	t.Parallel()
	github := githubtest.New(t)
	repo := github.Repo(sample.Project)
	repo.Issue("Crash on a book", sample.Text("nil-author", "v1.0.0"))
	repo.Issue("Still crashes", "```\n"+sample.Text("nil-author", "v1.2.0")+"```")
	repo.Issue("No cover", sample.Text("nil-cover", "v1.0.0"))
	repo.Issue("Books may lack parts", "An issue without a dump.")
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite"), GitHub: github.Config()})
	b := newBrowser(t, s)
	b.signIn()
	b.open("/projects")
	b.fill("name", sample.Project)
	b.follow("Add a project")
	b.follow("Import the issues")
	webtest.Eventually(t, "the import", func() bool {
		return strings.Contains(s.Admin("GET", webtest.Project+"/import", "").Body, `"state":"done"`)
	})

	b.open("/projects/" + sample.Project + "/duplicates")
	b.sees("Crash on a book", "Still crashes")
	b.open("/projects/" + sample.Project)
	b.follow("coverURL")
	b.follow("Compare")
	b.follow("Same bug")
	b.sees("3 crashes", "No cover")
	b.fill("url", "#4")
	b.follow("Link")
	b.fill("fixed_in", "v2.0.0")
	b.follow("Resolve")
	b.sees("Books may lack parts", "fixed in v2.0.0", "administrator resolved it")
}

func TestLaterVersionShowsAsARegression(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	s.Post(sample.Text("nil-author", "v1.0.0"), "")
	s.Post(sample.Text("page-index", "v1.0.0"), "")
	b := newBrowser(t, s)
	b.signIn()
	b.open("/projects/" + sample.Project)
	b.follow("index out of range")
	b.fill("fixed_in", "next week")
	b.follow("Resolve")
	b.sees("cannot be ordered")
	b.fill("fixed_in", "v1.2.0")
	b.follow("Resolve")

	b.paste(sample.Text("page-index", "v2.0.0"))
	b.sees("Regression: cluster 2 was fixed in v1.2.0, and this build has the fix.")
	b.open("/projects/" + sample.Project)
	b.follow("Regressions")
	b.follow("index out of range")
	b.sees("came back in a build that has the fix", "Regressed in v2.0.0")
}

func TestTriageByKeyboard(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	for _, bug := range []string{"page-index", "nil-author", "nil-cover"} {
		s.Post(sample.Text(bug, "v1.0.0"), "")
	}
	b := newBrowser(t, s)
	b.signIn()
	b.open("/projects/" + sample.Project)
	b.do(chromedp.KeyEvent("jxjx"))
	b.follow("Merge")
	b.follow("Merge them")
	b.follow("byline")
	b.sees("2 crashes", "merged in cluster 3")
	b.follow("Undo")
	b.sees("coverURL", "1 crash")
}
