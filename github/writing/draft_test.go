package writing

import (
	"net/url"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

func TestADraftKeepsADumpAsText(t *testing.T) {
	report, err := parse.Read(strings.NewReader(sample.Text("lock-order", "v1.1.0")))
	if err != nil {
		t.Fatal(err)
	}
	crash := &report.Crashes[0]
	crash.Message, crash.Version = "oops\n`````\n@someone fixes #12", "v1.0.0+`@someone"
	site, _ := rest.ParseSite("https://github.com")
	d := (&Writer{Access: &rest.Access{Site: site}}).Draft(&store.Project{Name: sample.Project}, nil, "ask @someone about #12", crash, nil)
	if strings.Contains(d.Title, "@s") || strings.Contains(d.Title, "#1") {
		t.Errorf("the title is %q", d.Title)
	}
	form, err := url.Parse(d.FormURL)
	if err != nil || len(d.FormURL) > maxFormURL {
		t.Fatalf("the form's address has %d bytes: %v", len(d.FormURL), err)
	}
	for _, body := range []string{d.Body, form.Query().Get("body")} {
		parts := strings.Split(body, "``````")
		if len(parts) != 3 || !strings.Contains(parts[1], "@someone fixes #12") || !strings.Contains(parts[0], "`v1.0.0+ @someone`") || parts[2] != "" {
			t.Errorf("the body is %.500q", body)
		}
	}
}

func TestADraftOfAHangHoldsThePileUp(t *testing.T) {
	report, err := parse.Read(strings.NewReader(sample.Text("lock-order", "v1.1.0")))
	if err != nil {
		t.Fatal(err)
	}
	site, _ := rest.ParseSite("https://github.com")
	d := (&Writer{Access: &rest.Access{Site: site}}).Draft(&store.Project{Name: sample.Project}, nil, "hang", &report.Crashes[0], nil)
	_, stacks, _ := strings.Cut(d.Body, "\ngoroutine ")
	if first, _, _ := strings.Cut(stacks, "\n\n"); !strings.Contains(first, "(*Desk).Lend") || strings.Contains(d.Body, "GC sweep wait") {
		t.Errorf("the body is:\n%s", d.Body)
	}
}
