//go:build slow

package browser

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/demo"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// TestEveryPage checks each page for accessibility and fit, wide in the light
// theme and at a phone's width in the dark.
func TestEveryPage(t *testing.T) {
	t.Parallel()
	axe, err := os.ReadFile("node_modules/axe-core/axe.min.js")
	if err != nil {
		storetest.Missing(t, errors.New("no axe-core: make test installs it, with npm"))
	}
	provider := webtest.StartProvider(t)
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite"), Demo: true, Version: "v1.0.0", OIDC: provider.Client()})
	if err := demo.Fill(t.Context(), s.Store, s.Ingest); err != nil {
		t.Fatal(err)
	}
	s.Admin("PATCH", "/api/v1/projects/acme/empty", `{}`).Want(200)
	s.Admin("PUT", webtest.Project+"/members", `{"items":[{"group":"sre","role":"maintainer"},{"email":"kim@example.com","role":"reader"}]}`).Want(200)
	s.Admin("POST", webtest.Project+"/destinations", fmt.Sprintf(`{"url":%q,"events":[]}`, s.URL+"/healthz")).Want(201)
	s.Admin("POST", webtest.Project+"/destinations/1/test", "").Want(200)
	look := func(name string, b *browser) { b.inspect(name, string(axe)) }
	b := newBrowser(t, s)

	for name, path := range map[string]string{"paste": "/", "signin": "/signin", "missing": "/clusters/999"} {
		b.open(path)
		look(name, b)
	}
	b.paste("no dump in here")
	look("paste-refused", b)
	b.paste(strings.ReplaceAll(sample.Text("upstream", "v1.1.0"), "acme/shelf", "other/program"))
	look("reading", b)
	b.paste(sample.Text("nil-author", "v1.2.0"))
	look("report-fixed", b)

	b.signIn()
	long := s.Post(strings.NewReplacer("catalog", strings.Repeat("verylongname", 15), "runtime error", strings.Repeat("x", 300)).
		Replace(sample.Text("nil-cover", "v1.1.0")), "version=v9.9.9-"+strings.Repeat("long", 20))
	race, hang, upstream := s.Post(sample.Text("map-race", "v2.0.0"), ""), s.Post(sample.Text("lock-order", "v2.0.0"), ""), s.Post(sample.Text("page-index", "v2.0.0"), "")
	report, _, _ := strings.Cut(string(hang.ID), "-")
	project, busy := "/projects/"+sample.Project, fmt.Sprint("/api/v1/clusters/", race.Cluster.ID)
	s.Admin("POST", webtest.Project+"/rules", `{"test":"TestFlaky","action":"ignore"}`).Want(201)
	s.Admin("POST", busy+"/comments", `{"text":"Only under load.\nSee the nightly job."}`).Want(201)
	s.Admin("PATCH", busy, `{"assignee":"ann"}`).Want(200)
	s.Admin("POST", "/api/v1/clusters/3/merge", fmt.Sprintf(`{"into":%d}`, race.Cluster.ID)).Want(200)
	var labelled wire.Crash
	for pod := range 7 {
		labelled = s.Post(fromPod("map-race", "production", strings.Repeat("long", 10*pod)+"web"), "")
	}
	for _, service := range []string{"billing@1.0.1", "users@0.7.2"} {
		s.Admin("POST", "/api/v1/projects/acme/services/reports?version="+service, sample.Text("no-copies", "v1.0.0")).Want(201)
	}
	shared := webtest.JSON[wire.List[wire.ListedCluster]](s.Admin("GET", "/api/v1/projects/acme/services/clusters", "")).Items[0]
	s.Admin("PATCH", fmt.Sprint("/api/v1/clusters/", shared.ID), `{"status":"resolved","fixed_in":["billing@1.0.2"]}`).Want(200)
	b.open(project)
	b.click("[data-all]")
	b.follow("Merge")
	look("merge", b)
	for name, path := range map[string]string{
		"projects":           "/projects",
		"project":            project,
		"project-no-match":   project + "?q=nothing+like+this",
		"project-closest":    project + "?q=nil+pointer+unheard",
		"project-refused":    project + "?since=last+autumn&label=production",
		"components":         "/projects/acme/services/releases",
		"cluster-components": fmt.Sprint("/clusters/", shared.ID),
		"project-empty":      "/projects/acme/empty",
		"reports":            project + "/reports",
		"duplicates":         project + "/duplicates",
		"duplicates-empty":   "/projects/acme/empty/duplicates",
		"flaky":              project + "/flaky",
		"releases":           project + "/releases",
		"release":            project + "/release?version=v2.0.0",
		"rules":              project + "/rules?message=nil+pointer",
		"history":            "/clusters/1/history",
		"cluster-hours":      fmt.Sprintf("/clusters/%d?chart=hours", upstream.Cluster.ID),
		"terminal":           "/signin/terminal",
		"inbox":              "/inbox",
		"inbox-search":       "/inbox?q=nil",
		"import":             project + "/import",
		"cluster-reports":    fmt.Sprintf("/clusters/%d/reports", race.Cluster.ID),
		"settings":           project + "/settings",
		"cluster-race":       fmt.Sprintf("/clusters/%d", race.Cluster.ID),
		"cluster-hang":       fmt.Sprintf("/clusters/%d", hang.Cluster.ID),
		"cluster-regression": fmt.Sprintf("/clusters/%d", upstream.Cluster.ID),
		"cluster-long":       fmt.Sprintf("/clusters/%d", long.Cluster.ID),
		"compare":            fmt.Sprintf("/compare?a=%s&b=%d", upstream.ID, upstream.Cluster.ID),
		"compare-long":       fmt.Sprintf("/compare?a=%s&b=%d", long.ID, race.Cluster.ID),
		"report-hang":        "/reports/" + report,
		"report-labels":      "/reports/" + strings.Split(string(labelled.ID), "-")[0],
		"project-by-label":   project + "?label=environment=production&label=pod=web",
		"goroutines":         "/reports/" + report + "/goroutines",
	} {
		b.open(path)
		look(name, b)
	}
	provider.QueueUser(webtest.Person("lee", "sre"))
	b.open("/signin/oidc?next=/account")
	look("account", b)
}
