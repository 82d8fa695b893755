package browser

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"

	"github.com/chromedp/chromedp"
)

var errNoChromium = errors.New("no Chromium: install it, or set DEJAPANIC_TEST_CHROMIUM to its path")

// findChromium prefers Chrome: GitHub's Ubuntu runners have both, and there AppArmor denies Chromium its sandbox.
func findChromium() (string, error) {
	for _, name := range []string{os.Getenv("DEJAPANIC_TEST_CHROMIUM"), "google-chrome", "chromium", "chromium-browser"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errNoChromium
}

var closeChromium = func() {}

// chromium starts the one process that all the tests share.
var chromium = sync.OnceValues(func() (context.Context, error) {
	path, err := findChromium()
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancelProcess := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancelTab := chromedp.NewContext(ctx)
	closeChromium = func() {
		cancelTab()
		cancelProcess()
	}
	return ctx, chromedp.Do(ctx)
})
