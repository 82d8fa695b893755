package browser

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// typeInto fills in the first form that has all of some fields, ticks or unticks each of its checkboxes, and marks it.
const typeInto = `((values) => {
	const visible = (form) => [...form.elements].filter(e => e.name && !e.matches("button, [type=hidden], [type=file]"));
	const form = [...document.forms].find(f => Object.keys(values).every(name => visible(f).some(e => e.name == name)));
	document.querySelectorAll("details").forEach(d => d.open = true);
	for (const e of visible(form)) {
		if (e.type == "checkbox") e.checked = !e.checked;
		else if (e.type == "radio") e.checked = true;
		else if (e.name in values) e.value = values[e.name];
	}
	return true;
})(%s)`

// readFields gives what that form holds.
const readFields = `((values) => {
	const visible = (form) => [...form.elements].filter(e => e.name && !e.matches("button, [type=hidden], [type=file]"));
	const form = [...document.forms].find(f => Object.keys(values).every(name => visible(f).some(e => e.name == name)));
	return visible(form).map(e => e.name + "=" + (e.matches("[type=checkbox], [type=radio]") ? e.checked : e.value)).join("; ");
})(%s)`

type fields map[string]string

func (f fields) in(script string) string {
	quoted, _ := json.Marshal(f) // strings cannot fail
	return fmt.Sprintf(script, quoted)
}

func (b *browser) holds(when string, typed fields, want string) {
	b.t.Helper()
	if got := run(b, chromedp.Evaluate[string](typed.in(readFields))); got != want {
		b.t.Errorf("%s, the form holds\n%.500s\nand not\n%.500s", when, got, want)
	}
}

func (b *browser) send(button string) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.Search(`//main//button[normalize-space()="`+button+`"]`))); err != nil {
		b.t.Fatal(button, err)
	}
}

func TestEachRefusedFormKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	hub := githubtest.New(t)
	hub.Repo(sample.Project)
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite"), OIDC: webtest.StartProvider(t).Client(), GitHub: hub.Config()})
	s.Post(sample.Text("nil-author", "v1.0.0"), "")
	s.Post(sample.Text("page-index", "v1.0.0"), "")
	s.Admin("POST", "/api/v1/clusters/2/merge", `{"into":1}`).Want(200) // so that there is something to split
	s.Admin("POST", projectPage+"/github", "buttons=on").Want(303)
	b := newBrowser(t, s)
	b.signIn()
	const settings, cluster = projectPage + "/settings", "/clusters/1"
	long := strings.Repeat("long ", 300)
	for _, form := range []struct {
		page, button string
		typed        fields
		// back is set for the forms that are also left, and gone back to.
		back bool
	}{
		{"/", "Submit the crash", fields{"text": "\nno crash\nin here", "project": "acme/shelf", "version": "v1.2.3"}, true},
		{"/projects", "Add a project", fields{"name": "no slash"}, false},
		{projectPage, "Search", fields{"q": "nil", "status": "open", "since": "last autumn", "branch": "main", "assignee": "ann"}, false},
		{"/inbox", "Search", fields{"q": "nil", "kind": "panic", "label": "production"}, false},
		{projectPage, "Resolve", fields{"fixed_in": "v1.2.x"}, false},
		{cluster, "Resolve", fields{"fixed_in": "v1.2.x", "fix_commit": "abcdef1"}, true},
		{cluster, "Ignore until then", fields{"until_date": "2001-02-03", "until_count": "4", "until_version": "v1.2.0"}, false},
		{cluster, "Save the assignee", fields{"assignee": "ann!"}, false},
		{cluster, "Merge", fields{"cluster": "the other"}, false},
		{cluster, "Merge", fields{"cluster": "999"}, false},
		{cluster, "Compare", fields{"b": "999"}, false},
		{cluster, "Split off the selected signatures", fields{"signature": ""}, false},
		{cluster, "Split off the selected crashes", fields{"crash": ""}, false},
		{cluster, "File it on GitHub", fields{"issue_title": " ", "issue_body": "\nIn my own words"}, false},
		{cluster, "Link", fields{"url": "no issue"}, false},
		{cluster, "Comment", fields{"text": strings.Repeat(long, 20)}, false},
		{projectPage + "/rules", "Preview", fields{"message": "nil", "kind": "panic", "labels": "a=b", "action": "ignore", "cluster": "the other"}, false},
		{settings, "Save", fields{"name": "acme/stack", "modules": "no module!", "helpers": "must.OK", "default_branch": "trunk"}, false},
		{settings, "Make a token", fields{"token_name": long}, false},
		{settings, "Add the member", fields{"member_kind": "email", "member_name": long, "role": "maintainer"}, false},
		{settings, "Save what may be written", fields{"label_name": "a\tb"}, false},
		{settings, "Preview filing", fields{"file_count": "0", "file_per_day": "7"}, false},
		{settings, "Save the source", fields{"source_url": "--no address"}, false},
		{settings, "Add the destination", fields{"alert_url": " ", "kind": "slack", "branches": "main", "components": "web", "owners": "@ann", "labels": "a=b"}, true},
		{settings, "Delete for good", fields{"confirm": "acme/other"}, false},
	} {
		b.open(form.page)
		run(b, chromedp.Evaluate[bool](form.typed.in(typeInto)))
		want := run(b, chromedp.Evaluate[string](form.typed.in(readFields)))
		b.send(form.button)
		refusal := run(b, chromedp.Evaluate[string](`document.querySelector("[role=alert]")?.innerText ?? ""`))
		if refusal == "" {
			t.Errorf("%q is not refused", form.button)
			continue
		}
		if strings.Contains(refusal, "sign in") || strings.Contains(refusal, "Acme/") {
			t.Errorf("%q is refused with %q", form.button, refusal)
		}
		b.holds(fmt.Sprintf("after %q", refusal), form.typed, want)
		if form.back {
			b.open("/projects/acme/none")
			b.goBack("Sign out")
			webtest.Eventually(t, "the form after Back from "+form.button, func() bool {
				got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](form.typed.in(readFields)))
				return err == nil && got == want
			})
		}
	}
}

// elsewhere does in the background what another tab would.
func (b *browser) elsewhere(method, path string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](fmt.Sprintf(`fetch(%q, {method: %q}).then(r => r.ok)`, path, method), chromedp.EvalAwaitPromise))
}

func TestSigningOutElsewhereOrTooLargeALogLosesNothing(t *testing.T) {
	t.Parallel()
	b := maintainer(t, "nil-author")
	signInElsewhere := func() {
		code, err := b.server.Auth.NewSignInCode(b.ctx)
		if err != nil {
			t.Fatal(err)
		}
		b.elsewhere("GET", "/signin/link?code="+code)
	}
	b.open("/")
	b.fill("text", sample.Text("page-index", "v1.0.0"))
	b.elsewhere("POST", "/signout")
	b.follow("Submit the crash")
	b.sees("You were signed out", "Sign in, in a new tab")
	signInElsewhere()
	b.follow("Submit the crash")
	b.sees("Stored in acme/shelf", "index out of range")

	// No title, and no choice of a flood's time, is wrong in itself.
	for _, form := range []struct {
		page, button, result string
		typed                fields
	}{
		{"/clusters/1", "Comment", "Only with an import from CSV.", fields{"text": "Only with an import from CSV."}},
		{"/clusters/1", "Rename", "A book with no author", fields{"title": "A book with no author"}},
		{projectPage + "/settings", "Delete the reports", "Deleted 0 reports", fields{"since": "7d"}},
	} {
		b.open(form.page)
		run(b, chromedp.Evaluate[bool](form.typed.in(typeInto)))
		b.elsewhere("POST", "/signout")
		b.send(form.button)
		signInElsewhere()
		b.follow("Send it again")
		b.sees(form.result)
	}

	b.elsewhere("POST", "/signout")
	b.open("/")
	b.fill("version", "v1.2.3")
	run(b, chromedp.Evaluate[bool](`{
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([new Uint8Array(9 << 20)], "big.log"));
		document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
	}`))
	b.fill("text", "the log's end")
	b.click("#submit")
	b.sees("over the limit of 8 MiB")
	b.holds("with too large a log", fields{"text": ""}, "project=; version=v1.2.3; text=the log's end")
}

func TestAnEmptyProjectNoticesItsFirstCrash(t *testing.T) {
	t.Parallel()
	b := maintainer(t)
	b.server.Admin("PATCH", webtest.Project, `{}`).Want(200)
	b.open(projectPage)
	b.sees("dejapanic login "+b.server.URL, "dejapanic submit --project acme/shelf crash.log")
	b.server.Post(sample.Text("nil-author", "v1.0.0"), "")
	b.awaits("nil pointer dereference")
}
