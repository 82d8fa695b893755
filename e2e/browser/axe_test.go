package browser

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

const violations = `axe.run({resultTypes: ["violations"]}).then(r => r.violations
	.map(v => v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary))`

func (b *browser) inspect(name, axe string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](axe+";true"))
	defer b.do(chromedp.EmulateViewport(1200, 800))
	folder := os.Getenv("DEJAPANIC_TEST_SCREENSHOTS")
	for _, view := range []struct {
		width   int64
		theme   string
		checked bool
	}{{1200, "light", true}, {375, "dark", true}, {1200, "dark", false}, {375, "light", false}} {
		if !view.checked && folder == "" {
			continue
		}
		b.do(chromedp.EmulateViewport(view.width, 800))
		theme := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.theme}}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, theme); err != nil {
			b.t.Fatal(err)
		}
		label := fmt.Sprintf("%s-%d-%s", name, view.width, view.theme)
		if view.checked {
			for _, violation := range run(b, chromedp.Evaluate[[]string](violations, chromedp.EvalAwaitPromise)) {
				b.t.Errorf("%s: %s", label, violation)
			}
			if width := run(b, chromedp.Evaluate[int64](`document.documentElement.scrollWidth`)); width > view.width {
				b.t.Errorf("%s is %d pixels wide", label, width)
			}
		}
		if folder != "" {
			if err := os.WriteFile(filepath.Join(folder, label+".png"), run(b, chromedp.FullScreenshot(100)), 0o644); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}
