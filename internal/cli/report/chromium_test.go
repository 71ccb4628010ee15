package report_test

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// sharedBrowser is started by the first test that needs it. Those tests run one at a time, each in a new tab.
var sharedBrowser struct {
	ctx  context.Context
	stop context.CancelFunc
}

func TestMain(m *testing.M) {
	m.Run()
	if sharedBrowser.stop != nil {
		sharedBrowser.stop()
	}
}

func chromium(t *testing.T) context.Context {
	t.Helper()
	if sharedBrowser.ctx != nil {
		return sharedBrowser.ctx
	}
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Tool(t, "chromium")),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.WindowSize(1280, 900),
	})
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	if err := chromedp.Do(ctx); err != nil {
		stop()
		t.Fatal(err)
	}
	sharedBrowser.ctx, sharedBrowser.stop = ctx, stop
	return ctx
}
