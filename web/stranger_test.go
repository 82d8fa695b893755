package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// themed is one bug's crash with a word of one's choice in its message.
func themed(word string) string {
	return strings.ReplaceAll(sample.Text("missing-theme", "v1.0.0"), "sepia", word)
}

func (s story) stranger(text, query string) wire.Crash {
	s.t.Helper()
	return webtest.JSON[wire.Report](s.Do("", "POST", project+"/reports?"+query, text)).Crashes[0]
}

func (s story) page(id int64) string {
	s.t.Helper()
	return s.Admin("GET", fmt.Sprintf("/clusters/%d", id), "").Want(200).Body
}

func TestAStrangerChangesNothingThatATrustedReportSet(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		id := s.stranger(themed("first-spam"), "").Cluster.ID
		s.equal("a side branch's crash that was only pasted", s.Post(themed("genuine"), "branch=mine&version=v1.0.0").Verdict, "new")
		s.stranger(themed("later-spam")+"\ngoroutine 9 [sleep]:\nmain.idle()\n\t/src/main.go:1 +0x1\n", "")
		s.equal("and after another paste", s.Post(themed("genuine"), "branch=mine&version=v1.0.0").Verdict, "new")

		for i := range 100 {
			s.stranger(themed("genuine"), fmt.Sprintf("version=v9.%d.0", i))
		}
		c := s.cluster(id)
		s.equal("its words are the trusted report's", strings.Contains(c.Title, "genuine") && strings.Contains(c.Message, "genuine"), true)
		s.equal("its versions", fmt.Sprint(len(c.Versions), " ", c.Versions[0]), "100 v1.0.0")

		s.stranger(themed("last-spam")+"\ngoroutine 9 [sleep]:\nmain.idle()\n\t/src/main.go:1 +0x1\n", "")
		s.equal("how often its page has the stranger's words: in their own row", strings.Count(s.page(id), "last-spam"), 1)
	})
}

func TestAStrangersCommitCostsGitHubNoRequest(t *testing.T) {
	hub := githubtest.New(t)
	hub.Repo(sample.Project)
	tell(t, web.Config{GitHub: hub.Config()}, func(s story) {
		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		s.change("PATCH", s.Post(themed("a"), "").Cluster.ID, "", `{"status":"resolved","fix_commit":"abc1234"}`)
		s.Do("", "POST", project+"/match?version=v0.0.0-20260101000000-0123456789ab", themed("a")).Want(200, `"verdict":"recurred"`)
		s.stranger(themed("a"), "commit=def5678")
		s.equal("requests", len(hub.Requests()), 0)
	})
}

func TestAFloodIsDeletedAtOnce(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		id := s.Post(themed("genuine"), "").Cluster.ID
		for i := range 25 {
			s.stranger(themed("spam"), fmt.Sprintf("version=v9.%d.0", i))
			s.stranger(strings.ReplaceAll(sample.Text("page-index", "v1.0.0"), sample.Module, fmt.Sprint("example.com/spam", i)), "")
		}
		const flood = project + "/strangers-reports"
		s.Do("", "DELETE", flood+"?since=1h", "").Want(401)
		s.Admin("DELETE", flood, "").Want(400, "since")
		s.Admin("DELETE", flood+"?since=2999-01-01", "").Want(200, `{"reports":0}`)
		s.Admin("DELETE", flood+"?since=1d", "").Want(200, `{"reports":50}`)
		s.equal("what is left", fmt.Sprint(s.list(""), s.cluster(id).Count, s.cluster(id).Versions), fmt.Sprintf("[%d] 1 [v1.0.0]", id))
		s.equal("the database has their words", s.stores("spam"), false)
	})
}
