package browsertest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// SlowLine is a proxy that passes a form on at once, and holds back its reply.
type SlowLine struct {
	URL string
	// held is set from a double click until its second form has arrived.
	held  atomic.Pointer[chan struct{}]
	posts atomic.Int64
}

// NewSlowLine starts a proxy for the server at baseURL.
func NewSlowLine(t testing.TB, baseURL string) *SlowLine {
	t.Helper()
	target, err := url.Parse(baseURL)
	require.NoError(t, err)
	line, proxy := &SlowLine{}, httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(response *http.Response) error {
		if held := line.held.Load(); held != nil && response.Request.Method == http.MethodPost {
			<-*held
		}
		return nil
	}
	// Forms are counted as they come, since the browser may hang up on the first before it has a reply.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			line.posts.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	line.URL = server.URL
	return line
}

// DoubleClick presses a form's button, and again before its reply has come. The browser must be using the line's URL.
func (b *Browser) DoubleClick(line *SlowLine, text string) {
	b.t.Helper()
	target, held := b.find("click", text, "", ""), make(chan struct{})
	line.posts.Store(0)
	line.held.Store(&held)
	go func() {
		for deadline := time.Now().Add(patience); line.posts.Load() < 2 && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		line.held.Store(nil)
		close(held)
	}()
	b.navigate("double-clicking "+text, chromedp.Steps(
		chromedp.MouseClickXY(target.X, target.Y), chromedp.Sleep(150*time.Millisecond), chromedp.MouseClickXY(target.X, target.Y)))
	require.EqualValues(b.t, 2, line.posts.Load(), "%s was not sent twice", text)
}
