//go:build pictures

package browser

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/demo"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source/sourcetest"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// TestPictures makes the manual's pictures from the demo's data. make pictures runs it.
func TestPictures(t *testing.T) {
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	s.Admin("PATCH", webtest.Project, `{}`).Want(200)
	if err := demo.Fill(t.Context(), s.Store, s.Ingest); err != nil {
		t.Fatal(err)
	}
	s.Admin("PUT", webtest.Project+"/source", fmt.Sprintf(`{"enabled":true,"url":%q}`, sourcetest.Repository(t, sample.Revisions()))).Want(200)
	webtest.Eventually(t, "the source", func() bool {
		status, err := s.Source.Status(t.Context(), 1)
		return err == nil && status.State == "ready"
	})
	webtest.Eventually(t, "a fix", func() bool { return strings.Contains(s.Admin("GET", "/inbox", "").Body, "Probably fixed by") })
	b := newBrowser(t, s)
	b.signIn()
	b.open("/inbox")
	b.sees("Came back")
	b.picture("inbox", 620)
	b.paste(sample.Text("nil-author", "v1.2.0"))
	b.sees("upgrade")
	b.picture("report", 860)
}

func (b *browser) picture(name string, height int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(1200, height))
	if err := os.WriteFile("../../docs/"+name+".png", run(b, chromedp.CaptureScreenshot()), 0o644); err != nil {
		b.t.Fatal(err)
	}
}
