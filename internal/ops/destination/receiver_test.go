package destination_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// heard is one request to a receiver.
type heard struct {
	Type      outbox.Type    `json:"type"`
	Timestamp time.Time      `json:"timestamp"`
	Data      map[string]any `json:"data"`
	id        string
	header    http.Header
	body      []byte
}

func (h heard) verify(key secret.Text) error {
	library, err := webhooks.NewWebhook(key.Reveal())
	if err != nil {
		return err
	}
	return library.Verify(h.body, h.header)
}

// receiver is a destination's far end, on loopback. It checks every request with the official library.
type receiver struct {
	destination.Destination
	t      testing.TB
	server *httptest.Server

	mutex    sync.Mutex
	key      secret.Text
	answer   http.HandlerFunc
	requests []heard
}

func listen(t testing.TB, app *apptest.App, draft destination.Draft) *receiver {
	t.Helper()
	r := &receiver{t: t, answer: status(http.StatusNoContent)}
	r.server = httptest.NewServer(r)
	t.Cleanup(r.server.Close)
	draft.URL, draft.AllowPrivate = r.server.URL+"/hook/T0KEN", true
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var err error
	r.Destination, r.key, err = destination.Create(t.Context(), app.DB, app.Box, apptest.Actor, draft)
	require.NoError(t, err)
	return r
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// hang answers nothing until the sender or the test gives up.
func (r *receiver) hang(w http.ResponseWriter, request *http.Request) {
	select {
	case <-request.Context().Done():
	case <-r.t.Context().Done():
	}
	w.WriteHeader(http.StatusGatewayTimeout)
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return // The sender was killed.
	}
	got := heard{id: request.Header.Get("Webhook-Id"), header: request.Header, body: body}
	assert.NoError(r.t, json.Unmarshal(body, &got))
	r.mutex.Lock()
	assert.NoError(r.t, got.verify(r.key))
	r.requests = append(r.requests, got)
	answer := r.answer
	r.mutex.Unlock()
	answer(w, request)
}

func (r *receiver) answers(answer http.HandlerFunc) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.answer = answer
}

func (r *receiver) heard() []heard {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.requests)
}

// await returns the requests once there are that many.
func (r *receiver) await(count int) []heard {
	r.t.Helper()
	apptest.Eventually(r.t, "the receiver has its requests", func() bool { return len(r.heard()) >= count })
	return r.heard()
}

func start(t testing.TB, changes ...func(*apptest.Config)) (*apptest.App, *apptest.Source) {
	t.Helper()
	app := apptest.Start(t, changes...)
	app.Account(apptest.Acme, apptest.Own)
	return app, app.Source("gateway", standard.Name)
}

// queued lists the types of a destination's notifications, in the order they were queued.
func queued(t testing.TB, app *apptest.App, to *receiver) []outbox.Type {
	t.Helper()
	types, err := postgres.Select[outbox.Type](t.Context(), app.DB, `SELECT type FROM notifications WHERE destination = $1 ORDER BY id`, to.ID)
	require.NoError(t, err)
	return types
}

// backlog queues that many notifications at a stroke.
func backlog(app *apptest.App, to *receiver, count int) {
	app.Exec(`
		INSERT INTO notifications (id, destination, type, occurred_at, data, has_text)
		SELECT stored_id('ntf_00' || right($1, 12) || lpad(n::text, 12, '0')), $1, 'destination.test', now(), '{}', false
		FROM generate_series(1, $2) n`,
		to.ID, count)
}

func sendTest(t testing.TB, app *apptest.App, to *receiver) outbox.NotificationID {
	t.Helper()
	id, err := destination.SendTest(t.Context(), app.DB, apptest.Actor, to.ID)
	require.NoError(t, err)
	return id
}

// tried returns a notification once it has had that many attempts.
func tried(t testing.TB, app *apptest.App, id outbox.NotificationID, attempts int) destination.Notification {
	t.Helper()
	app.AwaitCount(1, `notifications WHERE id = $1 AND jsonb_array_length(attempts) >= $2`, id, attempts)
	found, err := destination.GetNotification(t.Context(), app.DB, id)
	require.NoError(t, err)
	return found
}
