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

func TestTurningOnTheSourceShowsCodeAndAFix(t *testing.T) {
	t.Parallel()
	axe, err := os.ReadFile("node_modules/axe-core/axe.min.js")
	if err != nil {
		storetest.Missing(t, errors.New("no axe-core: make test installs it, with npm"))
	}
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	before := s.Post(sourcetest.Crash(t, "no-card", "v1.0.0"), "version=v1.0.0")
	after := s.Post(sourcetest.Crash(t, "no-card", "v1.1.0"), "version=v1.1.0")
	fixed := s.Post(sourcetest.Crash(t, "no-buyer", "v1.1.0"), "version=v1.1.0")
	b := newBrowser(t, s)
	b.signIn()
	b.open("/projects/" + sample.Project + "/settings")
	run(b, chromedp.Evaluate[bool](`document.querySelector("[name=source_enabled]").checked = true`))
	b.fill("source_url", sourcetest.Repository(t, sourcetest.Revisions()))
	b.follow("Save the source")
	webtest.Eventually(t, "the source", func() bool {
		status, err := s.Source.Status(t.Context(), 1)
		return err == nil && status.State == "ready"
	})
	b.open("/projects/" + sample.Project + "/settings")
	b.inspect("source-settings", string(axe))

	b.open(fmt.Sprintf("/compare?a=%s&b=%s", after.ID, before.ID))
	b.sees("the statement was edited", "How the function differs")
	b.inspect("source-compare", string(axe))

	webtest.Eventually(t, "the fix", func() bool {
		return strings.Contains(s.Admin("GET", fmt.Sprint("/clusters/", fixed.Cluster.ID), "").Body, "Probably fixed")
	})
	b.open("/projects/" + sample.Project + "?view=probably-fixed")
	b.sees("Probably fixed in v1.2.0", "Resolve with their fixes")
	b.inspect("source-probably-fixed", string(axe))
	b.open("/reports/" + strings.Split(string(fixed.ID), "-")[0])
	b.sees("Probably fixed in v1.2.0")
	b.inspect("source-report", string(axe))

	b.open(fmt.Sprint("/clusters/", fixed.Cluster.ID))
	b.sees(`text += " to " + o.Buyer.Name`, "Probably fixed in v1.2.0")
	b.inspect("source-cluster", string(axe))
	b.follow("Resolve with this fix")
	b.sees("fixed in v1.2.0")
}
