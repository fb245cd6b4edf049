package destination_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestSlackGetsAlertsAsPlainText(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	slack, unasked := listen(t, app, destination.Draft{Format: "slack"}), listen(t, app, destination.Draft{})
	pager := listen(t, app, destination.Draft{Types: []string{"incident.opened"}})
	require.NoError(t, postgres.InTx(t.Context(), app.DB, "testing", func(tx *postgres.Tx) error {
		return outbox.Raise(t.Context(), tx, outbox.Alert{Type: outbox.IncidentOpened, Summary: "<!channel> & *co*", Path: "/incidents", Source: "gateway"})
	}))
	var message map[string]any
	require.NoError(t, json.Unmarshal(slack.await(1)[0].body, &message))
	require.Equal(t, map[string]any{"text": "&lt;!channel&gt; &amp; *co*\n" + app.PublicURL + "/incidents", "mrkdwn": false}, message)
	require.Equal(t, map[string]any{"summary": "<!channel> & *co*", "path": "/incidents", "source": "gateway"}, pager.await(1)[0].Data)
	require.Empty(t, queued(t, app, unasked))

	slack.server.Close()
	tried(t, app, sendTest(t, app, slack), 1)
	require.Zero(t, app.Count(`destinations d, notifications n, audit_log a
		WHERE d.id = $1 AND n.destination = d.id AND concat(d, n, a) LIKE '%T0KEN%'`, slack.ID), "its URL is a secret")
}

func TestEachTroubleAlertsOncePerEpisode(t *testing.T) {
	t.Parallel()
	const count = `INSERT INTO counters SELECT date_trunc('minute', now()) - n * interval '1 minute', 'gateway', `
	for kind, steps := range map[outbox.Type]struct{ calm, begin, linger, end []string }{
		outbox.RefusalBurst: {
			calm: []string{
				count + `'provider', 'rejected_signature', 19 FROM generate_series(1, 1) n`,
				count + `'smoke', 'rejected_signature', 99 FROM generate_series(1, 1) n`,
			},
			begin:  []string{count + `'provider', 'rejected_window', 20 FROM generate_series(0, 0) n`},
			linger: []string{`UPDATE counters SET minute = minute - interval '7 minutes'`},
			end:    []string{`DELETE FROM counters`},
		},
		outbox.HeldAgeing: {
			calm:  []string{`UPDATE holds SET held_at = now() - interval '10 minutes'`},
			begin: []string{`UPDATE holds SET held_at = now() - interval '20 minutes'`},
			end:   []string{`UPDATE holds SET held_at = now()`},
		},
		outbox.SourceSilent: {
			// Quiet for three hours, but it has paused for longer before.
			calm: []string{
				`DELETE FROM counters`,
				count + `'provider', 'accepted', 1 FROM generate_series(180, 240) n`,
				count + `'provider', 'accepted', 1 FROM generate_series(600, 600) n`,
			},
			begin:  []string{`DELETE FROM counters`, count + `'provider', 'accepted', 1 FROM generate_series(180, 240) n`},
			linger: []string{`DELETE FROM counters`},
			end:    []string{count + `'provider', 'duplicate', 1 FROM generate_series(0, 0) n`},
		},
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			app, gateway := start(t)
			stray := apptest.Message("e", "m", event.Sent)
			stray.Account = "nobody"
			require.Equal(t, event.Held, gateway.Deliver(stray).Outcome)
			app.Stop()
			staff := listen(t, app, destination.Draft{Types: []string{string(kind)}})
			after := func(statements []string, want int) {
				t.Helper()
				for _, statement := range statements {
					app.Exec(statement)
				}
				for range 2 {
					require.NoError(t, destination.Watch(t.Context(), app.DB))
				}
				require.Len(t, queued(t, app, staff), want)
			}
			after(steps.calm, 0)
			after(steps.begin, 1)
			after(steps.linger, 1)
			after(steps.begin, 1)
			after(steps.end, 1)
			after(steps.begin, 2)
			require.Equal(t, 2, app.Count(`notifications WHERE data->>'source' = 'gateway' AND data->>'summary' LIKE 'The source gateway %'`))
		})
	}
}
