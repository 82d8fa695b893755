package browser

import (
	"testing"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestATeamSignsInWithItsProvider(t *testing.T) {
	t.Parallel()
	provider := webtest.StartProvider(t)
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite"), OIDC: provider.Client()})
	s.Post(sample.Text("nil-author", "v1.0.0"), "")
	s.Admin("PUT", webtest.Project+"/members", `{"items":[{"group":"sre","role":"maintainer"}]}`).Want(200)
	signIn := func(name string, groups ...string) *browser {
		provider.QueueUser(webtest.Person(name, groups...))
		b := newBrowser(t, s)
		b.open("/signin")
		b.follow("Sign in with your work account")
		return b
	}

	outsider := signIn("kim")
	outsider.sees("You have no project yet")
	outsider.follow("Your account")
	outsider.sees("kim@example.com")

	lead := signIn("lee", "sre")
	lead.sees("Inbox", "acme/shelf", "nil pointer")
	lead.open(projectPage + "/settings")
	lead.fill("member_name", "kim@example.com")
	lead.follow("Add the member")
	lead.open("/inbox")
	lead.click("input[name=cluster]")
	lead.follow("Ignore")
	lead.sees("1 cluster now ignored", "Nothing needs a look")

	reader := outsider
	reader.open("/inbox?status=ignored")
	reader.sees("nil pointer")
	reader.open(projectPage + "/settings")
	reader.sees("This needs a maintainer")
	reader.open("/account")
	reader.follow("Make a token")
	reader.sees("DEJAPANIC_TOKEN=dju_")
}
