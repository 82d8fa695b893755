package web_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func (s story) postTo(name, bug, query string) wire.Crash {
	s.t.Helper()
	return webtest.JSON[wire.Report](s.Admin("POST", "/api/v1/projects/"+name+"/reports?"+query, sample.Text(bug, "v1.0.0"))).Crashes[0]
}

// inbox follows a list across projects to its end, a cluster to a page.
func (s story) inbox(token, query string) (ids []int64) {
	s.t.Helper()
	for cursor := ""; ; {
		page := webtest.JSON[wire.List[wire.ListedCluster]](s.Do(token, "GET", "/api/v1/clusters?limit=1&"+query+"&cursor="+url.QueryEscape(cursor), ""))
		for _, c := range page.Items {
			ids = append(ids, c.ID)
		}
		if cursor = string(page.Next); cursor == "" {
			return ids
		}
	}
}

func TestTheInboxHasOnlyWhatItsReaderMaySee(t *testing.T) {
	withProvider(t, web.Config{}, func(s story, provider webtest.Provider) {
		const labels = "label=pod=web-1&label=environment=production"
		s.postTo("acme/mine", "nil-author", labels+"&branch=main")
		s.postTo("acme/read", "page-index", labels)
		hidden := s.postTo("acme/hidden", "nil-author", labels+"&version=v7.7.7")
		s.postTo("acme/open", "no-copies", labels)
		s.Admin("PATCH", "/api/v1/projects/acme/open", `{"public":true,"default_branch":"develop"}`).Want(200)
		s.Admin("PUT", "/api/v1/projects/acme/mine/members", `{"items":[{"group":"sre","role":"maintainer"}]}`).Want(200)
		s.Admin("PUT", "/api/v1/projects/acme/read/members", `{"items":[{"group":"sre","role":"reader"}]}`).Want(200)
		for _, id := range []int64{2, 3} {
			s.change("PATCH", id, "", `{"assignee":"lee"}`)
			s.change("POST", id, "/issues", `{"url":"https://github.com/acme/other/issues/77"}`)
		}
		for range 20 {
			s.postTo("acme/mine", "nil-author", "")
		}
		lee := s.TokenOf(provider, webtest.Person("lee", "sre"))

		for query, want := range map[string]string{
			"": "[1 4 2]", "sort=first_seen": "[4 2 1]", "sort=count&status=open": "[1 4 2]", "view=new": "[1 4 2]", "view=spikes": "[1]",
			"assignee=me": "[2]", "q=nil+pointer": "[1]", "function=byline": "[1]", "file=book.go": "[1 2]", "issue=77": "[2]", "kind=panic": "[1 4 2]",
			"q=cluster+3": "[]", "q=" + hidden.Signature: "[1]", "version=v7.7.7": "[]", "first_version=v7.7.7": "[]", "branch=develop": "[4]",
			"label=environment=production": "[1 4 2]", "label=pod=web-1": "[1 2]", "view=duplicates": "[]", "view=probably-fixed": "[]", "view=growing": "[1]",
		} {
			s.equal("lee's "+query, s.inbox(lee, query), want)
			s.equal("lee's page for "+query+" names the hidden project", strings.Contains(s.Do(lee, "GET", "/inbox?"+query, "").Want(200).Body, "acme/hidden"), false)
		}
		s.equal("a stranger's", s.inbox("", ""), "[4]")
		s.equal("the administrator's", s.inbox(webtest.AdminToken, "q=nil+pointer"), "[1 3]")
		s.Do(lee, "GET", "/inbox?status=open", "").Want(200, "3 clusters")
		s.Do(lee, "GET", "/inbox", "").Want(200, "<h2>Spikes", "<h2>Mine", "<h2>New")
		s.equal("the list of projects names the hidden one", strings.Contains(s.Do(lee, "GET", "/projects", "").Want(200, "<strong>1</strong>").Body, "hidden<"), false)

		for _, id := range []int{2, 3} {
			s.Do(lee, "POST", "/inbox/bulk", fmt.Sprint("action=ignored&cluster=1&cluster=", id)).Want(404)
		}
		s.equal("ignored after refusals", s.inbox(webtest.AdminToken, "status=ignored"), "[]")
		s.Admin("POST", "/inbox/bulk", "action=merge&cluster=1&cluster=3").Want(400, "one project")
		s.Admin("POST", "/inbox/bulk", "action=ignored&cluster=1&cluster=3").Want(303)
		s.equal("ignored", s.inbox(webtest.AdminToken, "status=ignored"), "[1 3]")
	})
}
