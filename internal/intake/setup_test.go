package intake_test

import (
	"flag"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line can override to explore further.
	for name, value := range map[string]string{"rapid.seed": "20260105", "rapid.checks": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	pgtest.Main(m)
}

const (
	acme    = apptest.Acme
	debits  = "entries WHERE kind = 'debit'"
	timeout = 2 * time.Minute
)

var message, payment = apptest.Message, apptest.Payment

// rig is a server with the account acme, which owns apptest.Own, and a standard source.
type rig struct {
	*apptest.App
	hooks *apptest.Source
	t     *testing.T
}

func start(t *testing.T, changes ...func(*apptest.Config)) rig {
	t.Helper()
	app := apptest.Start(t, changes...)
	app.Account(acme, apptest.Own)
	return rig{App: app, hooks: app.Source("hooks", standard.Name), t: t}
}

// verdict is a reply in a few words: "duplicate event_id", "held no_rate".
func verdict(reply sender.Reply) string {
	if detail := string(reply.Signal) + string(reply.Reason); detail != "" {
		return string(reply.Outcome) + " " + detail
	}
	return string(reply.Outcome)
}

func (r rig) expect(want string, sample provider.Sample) sender.Reply {
	r.t.Helper()
	reply := r.hooks.Deliver(sample)
	require.Equal(r.t, want, verdict(reply), "%+v", reply)
	return reply
}

// asOneGroup applies the samples in order, in one transaction.
func (r rig) asOneGroup(samples []provider.Sample) (results []rules.Result, err error) {
	var lost []intake.Lost
	for _, sample := range samples {
		item := r.hooks.Source.Format().Parse(r.hooks.Signed(sample), provider.Settings{})[0]
		lost = append(lost, intake.Lost{ID: item.ID, Facts: item.Facts})
	}
	err = postgres.InTx(r.t.Context(), r.DB, "testing", func(tx *postgres.Tx) error {
		results, err = r.Intake.PostLost(r.t.Context(), tx, r.hooks.Source, lost, false)
		return err
	})
	return results, err
}

// raw signs any body for the standard source.
func (r rig) raw(id, body string) provider.Request {
	r.t.Helper()
	header, err := standard.SignBody(id, time.Now(), []byte(body), r.hooks.Key)
	require.NoError(r.t, err)
	return provider.Request{URL: r.URL + "/webhooks/hooks", Header: header, Body: []byte(body)}
}

// requireBooks checks the rows and acme's balance, and that the books agree with themselves.
func (r rig) requireBooks(wantDebits, wantMessages int, wantBalance string) {
	r.t.Helper()
	require.Equal(r.t, fmt.Sprintf("%d debits, %d messages, balance %s", wantDebits, wantMessages, wantBalance),
		fmt.Sprintf("%d debits, %d messages, balance %s", r.Count(debits), r.Count("messages"), r.Balance(acme)))
	r.RequireBalanced()
}

// counted reads a counter, and checks it against the deliveries.
func (r rig) counted(origin event.Origin, outcome event.Outcome) int {
	r.t.Helper()
	count := r.Count("counters, generate_series(1, count) WHERE origin = $1 AND outcome = $2", origin, outcome)
	require.Equal(r.t, count, r.Count("deliveries WHERE origin = $1 AND outcome = $2", origin, outcome))
	return count
}

// atOnce releases count calls together, and returns their replies.
func atOnce(t *testing.T, count int, send func(n int) (sender.Reply, error)) []sender.Reply {
	t.Helper()
	replies := make([]sender.Reply, count)
	var senders sync.WaitGroup
	ready := make(chan struct{})
	for n := range count {
		senders.Go(func() {
			<-ready
			var err error
			replies[n], err = send(n)
			assert.NoError(t, err)
		})
	}
	close(ready)
	senders.Wait()
	return replies
}

func tally(t *testing.T, replies []sender.Reply) map[string]int {
	t.Helper()
	verdicts := map[string]int{}
	for _, reply := range replies {
		require.Equal(t, http.StatusOK, reply.Status, reply.Detail)
		verdicts[verdict(reply)]++
	}
	return verdicts
}

func with(sample provider.Sample, change func(*provider.Sample)) provider.Sample {
	change(&sample)
	return sample
}

func unpriced(sample provider.Sample) provider.Sample {
	sample.Amount, sample.Currency = nil, ""
	return sample
}
