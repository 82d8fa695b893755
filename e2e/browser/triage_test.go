package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

const projectPage = "/projects/" + sample.Project

// maintainer is signed in to a project with a cluster for each bug.
func maintainer(t *testing.T, bugs ...string) *browser {
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	for _, bug := range bugs {
		s.Post(sample.Text(bug, "v1.0.0"), "")
	}
	b := newBrowser(t, s)
	b.signIn()
	return b
}

func (b *browser) click(selector string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](`document.querySelector("`+selector+`").click(); true`))
}

// unfold opens every <details>.
func (b *browser) unfold() {
	run(b, chromedp.Evaluate[bool](`document.querySelectorAll("details").forEach(d => d.open = true); true`))
}

// goBack presses Back, and waits until the page shows a text.
func (b *browser) goBack(until string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](`setTimeout(() => history.back()); true`))
	b.awaits(until)
}

func (b *browser) awaits(until string) {
	b.t.Helper()
	webtest.Eventually(b.t, until, func() bool {
		shown, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState == "complete" ? document.body.innerText : ""`))
		return err == nil && strings.Contains(shown, until)
	})
}

func TestSameBugBackDifferent(t *testing.T) {
	t.Parallel()
	b := maintainer(t, "nil-author", "nil-cover")
	b.server.Post(sample.Text("nil-author", "v2.0.0"), "")
	b.open("/compare?a=2&b=1")
	b.follow("Same bug")
	b.sees("Cluster 2 is merged into this one", "3 crashes")
	b.goBack("They are in one cluster")
	b.follow("Different")
	b.sees("Its merge into cluster 1 is undone", "coverURL", "1 crash")
	b.open("/clusters/1")
	b.sees("2 crashes")
}

func TestABulkMergeAsksAndIsUndoneAtOnce(t *testing.T) {
	t.Parallel()
	b := maintainer(t, "nil-author", "nil-cover", "page-index", "page-index")
	b.open(projectPage)
	b.do(chromedp.KeyEvent("jx"), chromedp.Focus(chromedp.Search("//input[@name='cluster']")), chromedp.KeyEvent("\r"))
	b.click("[data-all]")
	b.follow("Merge")
	b.sees("Merge 3 clusters?")
	b.follow("Merge them")
	b.sees("2 clusters merged into cluster 3", "1 cluster\n")
	b.follow("index out of range")
	b.follow("Undo all 2")
	b.sees("2 merges undone")

	b.open(projectPage + "?status=open")
	b.click("[data-all]")
	b.fill("fixed_in", "1.2.0")
	b.follow("Resolve")
	b.sees("3 clusters now resolved", "No cluster matches")
	b.open("/clusters/2")
	b.sees("fixed in v1.2.0")
}

func TestAReloadAStaleFormAndBackAfterSigningOut(t *testing.T) {
	t.Parallel()
	b := maintainer(t, "nil-author")
	b.server.Admin("PATCH", webtest.Project, `{"public":true}`).Want(200)
	b.open(projectPage + "/settings")
	b.follow("Make a token")
	run(b, chromedp.Reload())
	b.sees("Copy the new token")
	if tokens := b.server.Admin("GET", webtest.Project+"/tokens", "").Body; strings.Count(tokens, `"id"`) != 1 {
		t.Errorf("a reload made another: %s", tokens)
	}

	b.server.Admin("PATCH", webtest.Project, `{"public":false}`).Want(200)
	b.follow("Save")
	b.sees("changed after you opened the page")
	b.server.Admin("GET", webtest.Project, "").Want(200, `"public":false`)

	b.open("/clusters/1")
	if _, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.Search(`//button[.="Sign out"]`))); err != nil {
		t.Fatal(err)
	}
	b.goBack("There is no such thing here, or it is private")
}

func TestATeamsOwnTriage(t *testing.T) {
	t.Parallel()
	b := maintainer(t, "nil-author", "nil-cover")
	b.open("/clusters/1")
	b.fill("text", "Only with an import from CSV.")
	b.follow("Comment")
	b.unfold()
	b.fill("assignee", "ann")
	b.follow("Save the assignee")
	b.unfold()
	b.fill("until_count", "5")
	b.follow("Ignore until then")
	b.sees("Cluster 1 is ignored until 5 more crashes", "@ann", "Only with an import from CSV.")

	b.follow("Make a rule from it")
	b.sees("1 of 1 crash in")
	b.fill("function", "catalog")
	b.follow("Preview")
	b.sees("coverURL")
	b.click("[name=apply]")
	b.follow("Add the rule")
	b.sees("Rule 1 is added, and has caught 2 crashes")

	b.open(projectPage + "?assignee=ann")
	b.follow("v1.0.0")
	b.sees("New in it", "byline")
}
