package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestMain(m *testing.M) {
	code := storetest.Main(m)
	closeChromium()
	os.Exit(code)
}

// A browser is one person's window in Chromium, with cookies of its own. Any error in its console fails the test.
type browser struct {
	t      *testing.T
	ctx    context.Context
	server *webtest.Server
}

func newBrowser(t *testing.T, server *webtest.Server) *browser {
	ctx, err := chromium()
	if errors.Is(err, errNoChromium) {
		storetest.Missing(t, err)
	}
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancelTime := context.WithTimeout(ctx, 5*time.Minute)
	ctx, cancelTab := chromedp.NewContext(ctx, chromedp.WithNewBrowserContext())
	b := &browser{t: t, ctx: ctx, server: server}
	b.do(chromedp.EmulateViewport(1200, 800))
	console := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range console {
			// Chromium logs a page's own 4xx status, which the tests ask for.
			refusal := strings.Contains(message.Text, "status of 4") && !strings.Contains(message.URL, "/assets/")
			if err == nil && !refusal && message.Type != "debug" {
				t.Errorf("in the console: %v", message)
			}
		}
	})
	t.Cleanup(func() {
		cancelTab()
		cancelTime()
		listening.Wait()
	})
	return b
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) open(path string) {
	b.t.Helper()
	run(b, chromedp.Navigate(b.server.URL+path))
}

func (b *browser) signIn() {
	b.t.Helper()
	code, err := b.server.Auth.NewSignInCode(b.ctx)
	if err != nil {
		b.t.Fatal(err)
	}
	b.open("/signin/link?code=" + code)
}

func (b *browser) fill(name, value string) {
	b.t.Helper()
	quoted, _ := json.Marshal(value) // a string cannot fail
	run(b, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector("[name=%s]:not([type=hidden])").value = %s`, name, quoted)))
}

// follow clicks the first button or link whose text holds label, and waits for the next page.
func (b *browser) follow(label string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	target := chromedp.Search(`(//main//*[self::button or self::a][contains(., "` + label + `")])[1]`)
	if _, err := chromedp.RunResponse(ctx, chromedp.Click(target)); err != nil {
		b.t.Fatalf("click %q: %v", label, err)
	}
}

// sees fails the test unless the page shows each of the texts.
func (b *browser) sees(texts ...string) {
	b.t.Helper()
	shown := run(b, chromedp.Evaluate[string](`document.body.innerText`))
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.t.Fatalf("the page lacks %q:\n%s", text, shown)
		}
	}
}

func (b *browser) paste(text string) {
	b.t.Helper()
	b.open("/")
	b.fill("text", text)
	b.follow("Submit the crash")
}
