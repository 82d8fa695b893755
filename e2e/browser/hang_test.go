package browser

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source/sourcetest"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestAHangShowsItsCycleAndFindsAnyGoroutine(t *testing.T) {
	t.Parallel()
	axe, err := os.ReadFile("node_modules/axe-core/axe.min.js")
	if err != nil {
		storetest.Missing(t, errors.New("no axe-core: make test installs it, with npm"))
	}
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	s.Admin("PATCH", webtest.Project, `{}`).Want(200)
	s.Admin("PUT", webtest.Project+"/source", fmt.Sprintf(`{"enabled":true,"url":%q}`, sourcetest.Repository(t, sample.Revisions()))).Want(200)
	webtest.Eventually(t, "the source", func() bool {
		status, err := s.Source.Status(t.Context(), 1)
		return err == nil && status.State == "ready"
	})
	dump := sample.Text("lock-order", "v1.1.0")
	stored := s.Post(dump, "version=v1.1.0")
	holder := fmt.Sprint("goroutine ", stored.Hang.Holders[0].Goroutine)

	b := newBrowser(t, s)
	b.signIn()
	b.open("/reports/" + strings.Split(string(stored.ID), "-")[0])
	b.sees("Locks taken in opposite orders", "Who holds the lock", "Where goroutines pile up")
	b.inspect("hang-report", string(axe))
	b.follow(holder)
	b.sees("1 goroutine in 1 stack")

	b.open("/")
	b.fill("text", dump)
	b.fill("project", sample.Project)
	b.follow("Only check")
	b.sees("Locks taken in opposite orders")
	b.do(chromedp.SendKeys("[data-goroutines] input", holder+" [sync.Mutex.Lock]:"))
	shown := run(b, chromedp.Evaluate[[]string](`[...document.querySelectorAll("[data-goroutines] details:not([hidden])")].map(e => e.innerText)`))
	if len(shown) != 1 || !strings.Contains(shown[0], stored.Hang.Holders[0].Name()) {
		t.Errorf("a pasted header finds %q", shown)
	}
	b.inspect("hang-checked", string(axe))
}
