package destination_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

func TestAFlakyReceiverGetsEveryNotificationUnderOneIDAcrossAKill(t *testing.T) {
	t.Parallel()
	app, gateway := start(t)
	gateway.Deliver(apptest.Payment("p", "p", "20"))
	crm := listen(t, app, destination.Draft{Account: "acme"})
	app.Stop()

	var mutex sync.Mutex
	dice, taken, failures := rand.New(rand.NewPCG(5, 20)), map[string]bool{}, map[string]int{}
	flaky := func(w http.ResponseWriter, request *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		id, roll := request.Header.Get("Webhook-Id"), dice.IntN(6)
		// A third failure would only make the test wait longer.
		if roll > 1 || failures[id] == 2 {
			taken[id] = true
			return
		}
		if failures[id]++; roll == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(http.StatusInternalServerError)
	}
	deliver := func(to *apptest.Process, from, until int) {
		for i := from; i < until; i++ {
			sample := apptest.Message(fmt.Sprint("e", i), fmt.Sprint("m", i), event.Received)
			require.Equal(t, http.StatusOK, gateway.Via(to.URL).Deliver(sample).Status)
		}
	}

	crm.answers(flaky)
	first := apptest.Serve(t, apptest.Env(app.Database.URL))
	deliver(first, 0, 30)
	crm.await(30)
	crm.answers(crm.hang)
	before := len(crm.heard())
	deliver(first, 30, 50)
	crm.await(before + 10)
	first.Kill()
	require.Equal(t, 1, app.Count(`destinations WHERE lease IS NOT NULL`), "it died with requests in flight")

	crm.answers(flaky)
	const messages = 60
	deliver(apptest.Serve(t, apptest.Env(app.Database.URL)), 0, messages)
	app.AwaitCount(2*messages, `notifications WHERE state = 'sent'`)
	require.Equal(t, 2*messages, app.Count(`notifications`))

	bodies, ids := map[string]string{}, map[any]string{}
	for _, got := range crm.heard() {
		if _, again := ids[got.Data["id"]]; !again {
			ids[got.Data["id"]], bodies[got.id] = got.id, string(got.body)
		}
		require.Equal(t, ids[got.Data["id"]], got.id, "one ID for each message and entry")
		require.Equal(t, bodies[got.id], string(got.body))
	}
	mutex.Lock()
	defer mutex.Unlock()
	require.Len(t, ids, 2*messages)
	require.Len(t, taken, 2*messages)
	require.NotEmpty(t, failures)
	app.RequireBalanced()
}

func TestHangingDestinationsHoldUpNobodyElse(t *testing.T) {
	t.Parallel()
	app, gateway := start(t)
	// More of them than the jobs have connections to the database.
	var stuck []*receiver
	for range 14 {
		hanging := listen(t, app, destination.Draft{})
		hanging.answers(hanging.hang)
		backlog(app, hanging, 500)
		stuck = append(stuck, hanging)
	}
	for _, hanging := range stuck {
		hanging.await(destination.LaneWidth)
	}
	healthy := listen(t, app, destination.Draft{Types: []string{"message.received"}})
	backlog(app, healthy, 200)
	require.Equal(t, event.Accepted, gateway.Deliver(apptest.Message("e", "m", event.Received)).Outcome)
	app.AwaitCount(201, `notifications WHERE state = 'sent'`)
	for _, hanging := range stuck {
		// Only a time-out makes room for another request.
		requests := len(hanging.heard())
		require.LessOrEqual(t, requests, destination.LaneWidth+app.Count(`notifications WHERE destination = $1 AND tries > 0`, hanging.ID))
	}
}

func TestADownDestinationIsOnlyProbedUntilItRecovers(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	crm := listen(t, app, destination.Draft{})
	crm.answers(status(http.StatusServiceUnavailable))
	backlog(app, crm, 400)
	app.AwaitCount(1, `destinations WHERE failures >= 32 AND lease IS NULL`)
	down, err := destination.Describe(t.Context(), app.DB, crm.ID)
	require.NoError(t, err)
	require.Equal(t, destination.Down, down.Health())
	require.Equal(t, 400, down.Waiting)
	require.Less(t, len(crm.await(down.Failures+2)), 3*destination.LaneWidth)

	crm.answers(status(http.StatusOK))
	app.AwaitCount(400, `notifications WHERE state = 'sent'`)
	require.Equal(t, 1, app.Count(`destinations WHERE failures = 0 AND last_problem = '' AND failing_since IS NULL`))
}

func TestTwoProcessesSendEachNotificationOnce(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	apptest.Start(t, apptest.On(app.Database.URL))
	crm := listen(t, app, destination.Draft{})
	backlog(app, crm, 300)
	app.AwaitCount(300, `notifications WHERE state = 'sent'`)
	require.Len(t, crm.heard(), 300)
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	crm, elsewhere := listen(t, app, destination.Draft{}), listen(t, app, destination.Draft{})
	crm.answers(http.RedirectHandler(elsewhere.server.URL, http.StatusTemporaryRedirect).ServeHTTP)
	refused := tried(t, app, sendTest(t, app, crm), 1)
	require.Equal(t, "HTTP 307 Temporary Redirect; redirects are not followed", refused.Attempts.V[0].Problem)
	require.Equal(t, destination.Waiting, refused.State)
	require.Empty(t, elsewhere.heard())
}

func TestAPrivateAddressIsRefusedWhenDialled(t *testing.T) {
	t.Parallel()
	app, _ := start(t, func(config *apptest.Config) { config.AllowPrivateDestinations = false })
	crm := listen(t, app, destination.Draft{})
	problem := tried(t, app, sendTest(t, app, crm), 1).Attempts.V[0].Problem
	require.Contains(t, problem, "HOOKLEDGER_ALLOW_PRIVATE_DESTINATIONS")
	require.Empty(t, crm.heard())
}

func TestAnEndlessRefusalIsCutAndItsRetryAfterHeeded(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	crm := listen(t, app, destination.Draft{})
	crm.answers(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "86400")
		w.WriteHeader(http.StatusTooManyRequests)
		for err := error(nil); err == nil; {
			_, err = w.Write([]byte("slow \x00\xff down "))
		}
	})
	refused := tried(t, app, sendTest(t, app, crm), 1)
	require.True(t, strings.HasPrefix(refused.Attempts.V[0].Reply, "slow �� down"))
	require.LessOrEqual(t, len(refused.Attempts.V[0].Reply), 300)
	require.WithinDuration(t, time.Now().Add(time.Hour), *refused.DueAt, 10*time.Minute)
}

func TestWhatWasGivenUpOnCanBeResentUnderItsID(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	crm := listen(t, app, destination.Draft{})
	crm.answers(status(http.StatusInternalServerError))
	id := sendTest(t, app, crm)
	tried(t, app, id, 1)
	app.Exec(`UPDATE notifications SET tries = 17`)
	app.AwaitCount(1, `notifications WHERE state = 'failed'`)
	require.Equal(t, 1, app.Count(`audit_log WHERE action = 'destination.give_up' AND subject = $1`, crm.ID))

	crm.answers(status(http.StatusOK))
	count, err := destination.ResendFailed(t.Context(), app.DB, apptest.Actor, crm.ID)
	require.NoError(t, err)
	require.Equal(t, 1, count)
	app.AwaitCount(1, `notifications WHERE state = 'sent'`)
	sent := len(crm.heard())
	_, err = destination.Resend(t.Context(), app.DB, apptest.Actor, id)
	require.NoError(t, err)
	require.Equal(t, destination.Sent, tried(t, app, id, sent+1).State)
	for _, got := range crm.heard() {
		require.Equal(t, id.String(), got.id)
	}
	require.Equal(t, 1, app.Count(`audit_log WHERE action = 'notification.resend' AND subject = $1`, id.String()))

	require.NoError(t, destination.Disable(t.Context(), app.DB, apptest.Actor, crm.ID, "retired"))
	_, err = destination.Resend(t.Context(), app.DB, apptest.Actor, id)
	require.True(t, fault.Is(err, fault.KindConflict), err)
}

func TestARotatedSecretOverlapsUnlessDropped(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	crm := listen(t, app, destination.Draft{})
	for i, dropOld := range []bool{false, true} {
		fresh, err := destination.Rotate(t.Context(), app.DB, app.Box, apptest.Actor, crm.ID, dropOld)
		require.NoError(t, err)
		crm.mutex.Lock()
		old := crm.key
		crm.key = fresh
		crm.mutex.Unlock()
		id := sendTest(t, app, crm)
		tried(t, app, id, 1)
		require.Equal(t, dropOld, crm.heard()[i].verify(old) != nil)
	}
}

func TestSendingOutlastsADatabaseOutage(t *testing.T) {
	t.Parallel()
	server := pgtest.Private(t)
	server.Stop()
	app := apptest.Start(t, apptest.On(server.URL()))
	for range 2 {
		server.Start()
		apptest.Eventually(t, "the database answers", func() bool { return app.DB.PingContext(t.Context()) == nil })
		crm := listen(t, app, destination.Draft{})
		sendTest(t, app, crm)
		require.Equal(t, outbox.Test, crm.await(1)[0].Type)
		server.Crash()
		postgres.DropIdle(app.DB)
	}
}

func BenchmarkSending(b *testing.B) {
	app, _ := start(b)
	crm := listen(b, app, destination.Draft{})
	backlog(app, crm, b.N)
	crm.await(1)
	b.ResetTimer()
	app.AwaitCount(0, `(SELECT FROM notifications WHERE state = 'waiting' ORDER BY destination, due_at LIMIT 1) waiting`)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "notifications/s")
}
