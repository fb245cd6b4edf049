package destination_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
)

// failedForHours queues notifications whose next try is an hour off.
func failedForHours(app *apptest.App, to *receiver, count int) {
	app.Exec(`
		WITH failing AS (UPDATE destinations SET failures = 40, failing_since = now() - interval '1 hour' WHERE id = $1)
		INSERT INTO notifications (id, destination, type, occurred_at, data, has_text, tries, due_at)
		SELECT stored_id('ntf_01' || right($1, 12) || lpad(n::text, 12, '0')), $1, 'destination.test', now(), '{}', false, 11, now() + interval '1 hour'
		FROM generate_series(1, $2) n`, to.ID, count)
}

func TestARecoveredDestinationGetsItsWholeBacklog(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	succeeds, tested, enabled := listen(t, app, destination.Draft{}), listen(t, app, destination.Draft{}), listen(t, app, destination.Draft{})
	failedForHours(app, succeeds, 40)
	failedForHours(app, tested, 40)
	failedForHours(app, enabled, 40)
	backlog(app, succeeds, 1)
	sendTest(t, app, tested)
	require.NoError(t, destination.Disable(t.Context(), app.DB, apptest.Actor, enabled.ID, "mending"))
	require.NoError(t, destination.Enable(t.Context(), app.DB, apptest.Actor, enabled.ID, "mended"))
	app.AwaitCount(122, `notifications WHERE state = 'sent'`)
}

func TestSuccessesNeitherRepeatNorUseUpWhatIsAlwaysRefused(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	crm := listen(t, app, destination.Draft{})
	crm.answers(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.Header.Get("Webhook-Id"), "000000000001") {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	failedForHours(app, crm, 1)
	for sent := range 3 {
		post(t, app, apptest.Acme, nil, "1")
		app.AwaitCount(sent+1, `notifications WHERE state = 'sent'`)
		app.AwaitCount(1, `notifications WHERE state = 'waiting' AND attempts <> '[]'`)
	}
	app.AwaitCount(1, `destinations WHERE lease IS NULL`)
	require.Len(t, crm.heard(), 4)
	require.Equal(t, 1, app.Count(`notifications WHERE state = 'waiting' AND tries = 11`))
}

func throttles(retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		// The receiver's clock is years behind ours.
		w.Header().Set("Date", "Sun, 05 Jan 2020 10:00:00 GMT")
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

// letSendersLook returns once a notification to another destination has been sent.
func letSendersLook(t *testing.T, app *apptest.App) {
	t.Helper()
	tried(t, app, sendTest(t, app, listen(t, app, destination.Draft{})), 1)
}

func TestRetryAfterPausesTheWholeDestinationOnEveryServer(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	apptest.Start(t, apptest.On(app.Database.URL))
	for _, retryAfter := range []string{"600", "Sun, 05 Jan 2020 10:10:00 GMT"} {
		crm := listen(t, app, destination.Draft{})
		crm.answers(throttles(retryAfter))
		tried(t, app, sendTest(t, app, crm), 1)
		backlog(app, crm, 50)
		letSendersLook(t, app)
		require.Len(t, crm.heard(), 1)
		require.Equal(t, 1, app.Count(`destinations WHERE id = $1 AND paused_until - now() BETWEEN '9 minutes' AND '10 minutes'`, crm.ID))

		tried(t, app, sendTest(t, app, crm), 1)
		app.Exec(`UPDATE destinations SET paused_until = now() WHERE id = $1`, crm.ID)
		app.AwaitCount(1, `destinations WHERE id = $1 AND paused_until > now() AND lease IS NULL`, crm.ID)
		require.Len(t, crm.heard(), 3, "a test goes alone, and so does the first request after the pause")

		crm.answers(status(http.StatusOK))
		sendTest(t, app, crm)
		app.AwaitCount(53, `notifications WHERE destination = $1 AND state = 'sent'`, crm.ID)
	}
}

func TestGoneDisablesAndStaffAreTold(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	crm, staff := listen(t, app, destination.Draft{Name: "Old CRM"}), listen(t, app, destination.Draft{Format: "slack"})
	crm.answers(status(http.StatusGone))
	backlog(app, crm, 5)
	app.AwaitCount(1, `destinations WHERE disabled AND lease IS NULL`)
	require.Contains(t, string(staff.await(1)[0].body), "Old CRM answered 410 Gone")
	require.Len(t, queued(t, app, staff), 1)
	require.Equal(t, 1, app.Count(`audit_log WHERE actor = 'system' AND action = 'destination.disable' AND subject = $1`, crm.ID))

	crm.answers(status(http.StatusOK))
	require.NoError(t, destination.Enable(t.Context(), app.DB, apptest.Actor, crm.ID, "it is back"))
	app.AwaitCount(5, `notifications WHERE destination = $1 AND state = 'sent'`, crm.ID)
}

func TestSlackGetsOneASecondFromAllServers(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	apptest.Start(t, apptest.On(app.Database.URL))
	slack := listen(t, app, destination.Draft{Format: "slack"})
	var mutex sync.Mutex
	var arrivals []time.Time
	slack.answers(func(http.ResponseWriter, *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		arrivals = append(arrivals, time.Now())
	})
	backlog(app, slack, 2)
	slack.await(2)
	sendTest(t, app, slack)
	app.AwaitCount(3, `notifications WHERE state = 'sent'`)
	mutex.Lock()
	defer mutex.Unlock()
	for i := 1; i < len(arrivals); i++ {
		require.GreaterOrEqual(t, arrivals[i].Sub(arrivals[i-1]), time.Second)
	}
}

func TestLargeNotificationsGoAFewAtATime(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	crm := listen(t, app, destination.Draft{})
	answer := make(chan struct{})
	crm.answers(func(http.ResponseWriter, *http.Request) {
		select {
		case <-answer:
		case <-t.Context().Done():
		}
	})
	app.Exec(`
		INSERT INTO notifications (id, destination, type, occurred_at, data, has_text)
		SELECT gen_random_uuid(), $1, 'message.received', now(), json_build_object('text', repeat('a', 128 << 10)), true FROM generate_series(1, 12) n`, crm.ID)
	crm.await(4)
	letSendersLook(t, app)
	require.Equal(t, 4, len(crm.heard())) //nolint:testifylint // A failure would print the bodies.
	close(answer)
	app.AwaitCount(12, `notifications WHERE destination = $1 AND state = 'sent'`, crm.ID)
}
