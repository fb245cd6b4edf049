package intake_test

import (
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestFiftyCopiesAtOnceOverTwoProcesses(t *testing.T) {
	t.Parallel()
	r := start(t)
	servers := []string{r.URL, apptest.Serve(t, apptest.Env(r.DatabaseURL)).URL}
	for id := range 200 {
		sample := message("e"+strconv.Itoa(id), "m"+strconv.Itoa(id), event.Sent)
		copies := atOnce(t, 50, func(n int) (sender.Reply, error) { return r.hooks.Via(servers[n%2]).Send(t.Context(), sample) })
		require.Equal(t, map[string]int{"accepted": 1, "duplicate event_id": 49}, tally(t, copies))
	}
	r.requireBooks(200, 200, "-1.50")
	require.Equal(t, 200*49, r.counted(event.OriginProvider, event.Duplicate))
}

// No shared account lock orders these, so only the unique constraints can.
func TestRacesThatShareNoAccount(t *testing.T) {
	t.Parallel()
	r := start(t)
	accounts := []ident.Account{acme, "other"}
	r.Account(accounts[1])
	servers := []string{r.URL, apptest.Start(t, apptest.On(r.DatabaseURL)).URL}
	race := func(eventID func(n int) string, messageID string, account func(n int) ident.Account) map[string]int {
		return tally(t, atOnce(t, 2, func(n int) (sender.Reply, error) {
			return r.hooks.Via(servers[n]).Send(t.Context(), naming(account(n), message(eventID(n), messageID, event.Sent)))
		}))
	}
	for round := range 25 {
		id := strconv.Itoa(round)
		each, ghost := func(n int) ident.Account { return accounts[n] }, func(int) ident.Account { return "ghost" }
		require.Equal(t, map[string]int{"accepted": 1, "conflict event_differs": 1}, race(func(int) string { return "a" + id }, "a"+id, each))
		require.Equal(t, map[string]int{"accepted": 1, "conflict message_differs": 1}, race(func(n int) string { return "b" + id + "-" + strconv.Itoa(n) }, "b"+id, each))
		require.Equal(t, map[string]int{"held unknown_account": 1, "duplicate event_id": 1}, race(func(int) string { return "c" + id }, "c"+id, ghost))
	}
	require.Equal(t, 50, r.Count(debits))
	r.RequireBalanced()
}

func TestTwoNamespacesRaceForOneMessage(t *testing.T) {
	t.Parallel()
	r := start(t)
	sources := []*apptest.Source{r.hooks, r.Source("second", standard.Name).Via(apptest.Start(t, apptest.On(r.DatabaseURL)).URL)}
	for round := range 25 {
		sample := message(strconv.Itoa(round), strconv.Itoa(round), event.Sent)
		replies := atOnce(t, 2, func(n int) (sender.Reply, error) { return sources[n].Send(t.Context(), sample) })
		require.Equal(t, map[string]int{"accepted": 1, "duplicate message_id": 1}, tally(t, replies))
	}
	r.requireBooks(25, 25, "-0.1875")
}

func TestABurstFromANewNumberOpensOneThread(t *testing.T) {
	t.Parallel()
	r := start(t)
	servers := []string{r.URL, apptest.Start(t, apptest.On(r.DatabaseURL)).URL}
	burst := atOnce(t, 10, func(n int) (sender.Reply, error) {
		return r.hooks.Via(servers[n%2]).Send(t.Context(), message(strconv.Itoa(n), strconv.Itoa(n), event.Received))
	})
	require.Equal(t, map[string]int{"accepted": 10}, tally(t, burst))
	require.Equal(t, 1, r.Count("threads"))
	r.requireBooks(10, 10, "-0.075")
}

func TestWhatWasAcknowledgedSurvivesAKill(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.expect("accepted", payment("p", "p", "10"))
	// sendAll posts the 1,000 events, and returns the IDs that got a 2xx.
	sendAll := func(server *apptest.Process, onAck func(acks int64)) []string {
		var next, acks atomic.Int64
		acknowledged := make([]string, 1000)
		var senders sync.WaitGroup
		for range 32 {
			senders.Go(func() {
				for n := next.Add(1); n <= 1000; n = next.Add(1) {
					id := strconv.FormatInt(n, 10)
					if reply, err := r.hooks.Via(server.URL).Send(t.Context(), message(id, id, event.Sent)); err == nil && reply.Status == http.StatusOK {
						count := acks.Add(1)
						acknowledged[count-1] = id
						onAck(count)
					}
				}
			})
		}
		senders.Wait()
		return acknowledged[:acks.Load()]
	}

	doomed := apptest.Serve(t, apptest.Env(r.DatabaseURL))
	acknowledged := sendAll(doomed, func(acks int64) {
		if acks == 400 {
			doomed.Kill()
		}
	})
	require.Less(t, len(acknowledged), 1000)
	for _, id := range acknowledged {
		require.Equal(t, 1, r.Count("messages WHERE message_id = $1 AND billing = 'debited'", id), id)
	}
	r.RequireBalanced()

	require.Len(t, sendAll(apptest.Serve(t, apptest.Env(r.DatabaseURL)), func(int64) {}), 1000)
	r.requireBooks(1000, 1000, "2.50")
}
