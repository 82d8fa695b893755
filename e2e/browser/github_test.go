package browser

import (
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// await waits for a page that shows a text.
func (b *browser) await(text string) {
	b.t.Helper()
	webtest.Eventually(b.t, text, func() bool {
		shows, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && document.body.innerText.includes("`+text+`")`))
		return err == nil && shows
	})
}

func TestWritingToGitHub(t *testing.T) {
	t.Parallel()
	hub := githubtest.New(t)
	repo := hub.Repo(sample.Project)
	for range 14 {
		repo.Issue("Crash", "```\n"+sample.Text("nil-author", "v1.0.0")+"```")
	}
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite"), GitHub: hub.Config()})
	s.Post(sample.Text("page-index", "v1.0.0"), "")
	b := newBrowser(t, s)
	b.signIn()
	b.open(projectPage + "/settings")
	b.click("[name=buttons]")
	b.follow("Save what may be written")
	b.follow("Import the issues")
	b.await("Imported 14 issues")

	b.follow("See the duplicates")
	b.unfold()
	b.follow("Post to #14")
	b.sees("The comment is on issue 14")

	hub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			time.Sleep(time.Second) // so that the second click comes before the answer
		}
		return false
	})
	b.open("/clusters/1")
	b.unfold()
	run(b, chromedp.Evaluate[bool](`const file = document.querySelector("[action$='/file'] button"); file.click(); setTimeout(() => file.click(), 200); true`))
	b.await("The issue is filed and linked")
	if repo.Get(15) == nil || repo.Get(16) != nil || len(repo.Get(14).View().Comments) != 1 {
		t.Error("want one filed issue, and one comment")
	}
}
