package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// drop drops a file on the page, as from a file manager.
func (b *browser) drop(name, content string) {
	b.t.Helper()
	quoted, _ := json.Marshal(content) // a string cannot fail
	run(b, chromedp.Evaluate[bool](fmt.Sprintf(`{
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([%s], %q));
		document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
	}`, quoted, name)))
}

// TestTheFormAsksAndLosesNothing also inspects the pages that only the form leads to.
func TestTheFormAsksAndLosesNothing(t *testing.T) {
	t.Parallel()
	axe, err := os.ReadFile("node_modules/axe-core/axe.min.js")
	if err != nil {
		storetest.Missing(t, err)
	}
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	b := newBrowser(t, s)
	b.open("/")
	b.follow("Try an example")
	b.follow("Submit the crash")
	b.sees("Known: the same bug as a crash in v1.0.0", "Nothing was stored")
	b.inspect("example", string(axe))

	first := s.Post(sample.Text("nil-author", "v1.0.0"), "")
	b.signIn()
	b.open("/")
	b.drop("a.log", strings.Repeat(sample.Text("page-index", "v1.0.0"), 3))
	b.drop("b.log", sample.Text("no-copies", "v1.0.0"))
	b.fill("text", sample.Text("nil-cover", "v1.0.0"))
	b.fill("project", "acme/shlef")
	b.follow("Submit the crash")
	b.sees("Did you mean acme/shelf?")
	b.inspect("paste-typo", string(axe))
	b.follow("Submit to acme/shelf")
	b.sees("This log holds 5 crashes", "3 times")
	b.inspect("report-several", string(axe))

	s.Admin("PATCH", fmt.Sprintf("/api/v1/clusters/%d", first.Cluster.ID), `{"status":"resolved","fixed_in":["v1.2.0"]}`).Want(200)
	_, crash, _ := strings.Cut(sample.Text("nil-author", "v1.1.0"), "panic")
	b.paste("panic" + crash)
	b.sees("Which version do you run?")
	b.inspect("paste-version", string(axe))
	b.fill("version", "v1.1.0")
	b.follow("Submit the crash")
	b.sees("You run v1.1.0: upgrade.")

	report, _, _ := strings.Cut(string(first.ID), "-")
	b.open("/reports/" + report)
	b.sees("Since this answer: It was fixed in v1.2.0.")
	b.inspect("report-changed", string(axe))
}
