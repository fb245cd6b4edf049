// Package browsertest drives the console in headless Chromium, in the steps
// that a person would take. Any step that cannot be done fails the test.
package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/testkit/installed"
)

// patience bounds each step. It is only ever used up by a test that fails.
const patience = 60 * time.Second

const (
	desktopWidth, desktopHeight = 1280, 720
	phoneWidth, phoneHeight     = 375, 740
)

// Browser is one person's window, with cookies of its own.
type Browser struct {
	t       testing.TB
	tab     context.Context
	baseURL string

	mutex  sync.Mutex
	errors []string
}

// New opens a window on the server at baseURL. The test fails at its end if a
// page threw, logged an error or broke its content security policy.
func New(t testing.TB, baseURL string) *Browser {
	t.Helper()
	tab, closeTab := chromedp.NewContext(sharedChromium(t), chromedp.WithNewBrowserContext())
	b := &Browser{t: t, tab: tab, baseURL: baseURL}
	t.Cleanup(func() {
		closeTab()
		b.mutex.Lock()
		defer b.mutex.Unlock()
		require.Empty(t, b.errors, "errors in the browser's console")
	})
	// The first use ties the tab's life to its context, so it takes no time-out.
	require.NoError(t, chromedp.Do(tab, chromedp.EmulateViewport(desktopWidth, desktopHeight)))
	messages := chromedp.Console(tab)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			b.note(message)
		}
	}()
	return b
}

// FailingPath is where a test serves a 5xx on purpose.
const FailingPath = "/failing/"

func (b *Browser) note(message chromedp.ConsoleMessage) {
	// A page that refuses a form has a 4xx status on purpose; a missing asset never has.
	refusal := message.Source == "network" && !strings.Contains(message.URL, "/static/") &&
		(strings.Contains(message.Text, "status of 4") || strings.Contains(message.URL, FailingPath))
	if message.IsException() || (message.Type == chromedp.ConsoleError && !refusal) {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.errors = append(b.errors, message.Text+" at "+message.URL)
	}
}

// The tests of a binary share one Chromium, which ends with the last of them that is running.
var chromium struct {
	sync.Mutex
	ctx   context.Context
	stop  context.CancelFunc
	users int
}

func sharedChromium(t testing.TB) context.Context {
	t.Helper()
	path := installed.Require(t, "browser tests need Chromium: put it on PATH, or its path in CHROMIUM",
		os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome", "chrome")
	chromium.Lock()
	defer chromium.Unlock()
	if chromium.users == 0 {
		options := append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
			// Chromium refuses to run as root with its sandbox.
			chromedp.Flag("no-sandbox", os.Geteuid() == 0))
		allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
		chromium.ctx, _ = chromedp.NewContext(allocator)
		chromium.stop = stop
		if err := chromedp.Do(chromium.ctx); err != nil {
			stop()
			t.Fatalf("starting %s: %v", path, err)
		}
	}
	chromium.users++
	t.Cleanup(func() {
		chromium.Lock()
		defer chromium.Unlock()
		if chromium.users--; chromium.users == 0 {
			// Asking first lets Chromium's children end before their folder is removed; stop ends it regardless.
			_ = chromedp.Cancel(chromium.ctx)
			chromium.stop()
		}
	})
	return chromium.ctx
}

func run[T any](b *Browser, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func must[T any](b *Browser, doing string, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := run(b, action)
	require.NoError(b.t, err, doing)
	return result
}

// call is a JavaScript function applied to strings.
func call[T any](function string, args ...string) chromedp.Action[T] {
	encoded, _ := json.Marshal(append([]string{}, args...)) //nolint:errchkjson // Strings always encode.
	return chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, encoded), chromedp.EvalAwaitPromise)
}
