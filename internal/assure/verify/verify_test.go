package verify_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

// trading is an installation with a top-up, debits, an unbilled message and a held event.
func trading(t *testing.T) (*apptest.App, *apptest.Source) {
	t.Parallel()
	app := apptest.Start(t)
	app.AwaitFirstCheck()
	app.Account(apptest.Acme)
	hook := app.Source("hook", "standard")
	hook.Deliver(apptest.Payment("p", "p1", "20"))
	hook.Deliver(apptest.Message("e1", "m1", event.Sent))
	hook.Deliver(apptest.Message("e2", "m1", event.Delivered))
	hook.Deliver(apptest.Message("e3", "m2", event.Received))
	hook.Deliver(apptest.Message("e4", "m3", event.Queued))
	stray := apptest.Message("e5", "m4", event.Sent)
	stray.Account = "nobody"
	require.Equal(t, event.Held, hook.Deliver(stray).Outcome)
	return app, hook
}

func runCheck(t *testing.T, app *apptest.App) verify.Check {
	t.Helper()
	check, err := verify.Run(t.Context(), app.DB, apptest.Actor)
	require.NoError(t, err)
	return check
}

func broken(check verify.Check) []verify.Rule {
	var rules []verify.Rule
	for _, finding := range check.Findings.V {
		rules = append(rules, finding.Rule)
	}
	return slices.Compact(rules)
}

// unguarded runs a statement that the ledger's trigger would refuse.
func unguarded(statement string) string {
	return `ALTER TABLE entries DISABLE TRIGGER entries_only_grow; ` + statement + `; ALTER TABLE entries ENABLE TRIGGER entries_only_grow`
}

// inflict sends the statements one by one, as Citus cannot alter a table among others.
func inflict(app *apptest.App, statements string) {
	for statement := range strings.SplitSeq(statements, ";") {
		app.Exec(statement)
	}
}

const firstDebit = ` WHERE id = (SELECT entry FROM messages WHERE message_id = 'm1')`

func TestEachKindOfDamageIsFound(t *testing.T) {
	t.Parallel()
	type rules = []verify.Rule
	for name, test := range map[string]struct {
		damage string
		want   rules
		says   string
	}{
		"edited balance": {`UPDATE accounts SET balance = 25`, rules{verify.RuleBalance}, "The balance is 25, and the entries add up to 19.985."},
		"edited running balance": {
			unguarded(`UPDATE entries SET balance_after = 1` + firstDebit), rules{verify.RuleRunningBalance}, "The balance after it is 1,",
		},
		"deleted debit": {
			unguarded(`DELETE FROM entries` + firstDebit), rules{verify.RuleBalance, verify.RuleRunningBalance, verify.RuleMessage}, "lacks the debit",
		},
		"edited currency":   {unguarded(`UPDATE entries SET currency = 'EUR'` + firstDebit), rules{verify.RuleEntry}, "It is in EUR"},
		"deleted inbox row": {`DELETE FROM messages WHERE message_id = 'm1'`, rules{verify.RuleDebit, verify.RuleEvent}, "has no inbox row"},
		"edited debit time": {`UPDATE messages SET debited_at = NULL WHERE message_id = 'm1'`, rules{verify.RuleMessage}, "another time"},
		"edited price":      {`UPDATE messages SET price = 1 WHERE message_id = 'm1'`, rules{verify.RuleMessage}, "Its price is 1,"},
		"unpriced message": {
			`UPDATE messages SET billing = 'unpriced', entry = NULL WHERE message_id = 'm1'`, rules{verify.RuleDebit, verify.RuleEvent}, "never priced",
		},
		"deleted thread":              {`DELETE FROM threads`, rules{verify.RuleMessage}, "does not exist"},
		"deleted event":               {`DELETE FROM events WHERE provider_event_id = 'e1'`, rules{verify.RuleEntry}, "Its event"},
		"edited payment":              {`UPDATE payments SET amount = 30`, rules{verify.RulePayment}, "Its amount is 30,"},
		"payment without its entries": {`DELETE FROM payment_entries`, rules{verify.RulePayment}, "Its entries add up to 0, and its recorded credit is 20"},
		"payment of another account": {
			`INSERT INTO accounts (id, name, currency) VALUES ('rival', 'Rival', 'USD'); UPDATE payments SET account = 'rival'`,
			rules{verify.RulePayment}, "The account acme still has credit from it.",
		},
		"forgotten hold":  {`UPDATE events SET state = 'held' WHERE provider_event_id = 'e4'`, rules{verify.RuleEvent}, "no worker would retry it"},
		"trigger off":     {`ALTER TABLE entries DISABLE TRIGGER entries_only_grow`, rules{verify.RuleGuard}, "entries_only_grow"},
		"index not valid": {`UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'events_key'::regclass`, rules{verify.RuleGuard}, "events_key"},
		"weaker index under the same name": {
			`DROP INDEX entries_one_debit_per_message; CREATE UNIQUE INDEX entries_one_debit_per_message ON entries (message, event) WHERE kind = 'debit'`,
			rules{verify.RuleGuard}, "one debit per message",
		},
		"second inbox row": {
			`ALTER TABLE messages DROP CONSTRAINT messages_key, DROP CONSTRAINT messages_across_namespaces;
			WITH m AS MATERIALIZED (SELECT to_jsonb(m) AS stored FROM messages m WHERE message_id = 'm3')
			INSERT INTO messages SELECT again.* FROM m, jsonb_populate_record(NULL::messages, stored || jsonb_build_object('id', gen_random_uuid())) again`,
			rules{verify.RuleGuard, verify.RuleKey}, "The message ID m3 has 2 inbox rows.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			app, _ := trading(t)
			inflict(app, test.damage)
			check := runCheck(t, app)
			assert.Equal(t, test.want, broken(check))
			assert.Contains(t, fmt.Sprint(check.Findings.V), test.says)
			assert.False(t, check.Clean())
		})
	}
}

func TestDamageToReservationsIsFound(t *testing.T) {
	t.Parallel()
	const settled = ` WHERE reference = 'settled'`
	for says, damage := range map[string]string{
		"Its reserved total is 0.5, and its open reservations add up to 0.01.": `UPDATE reserved_totals SET amount = 0.5`,
		"Its reserved total is 0,":                 `DELETE FROM reserved_totals`,
		"no message was billed for it":             `UPDATE reservations SET state = 'settled' WHERE reference = 'open'; UPDATE reserved_totals SET amount = 0`,
		"is still marked released":                 `UPDATE reservations SET state = 'released'` + settled,
		"It was debited 0.02, and its reservation": `UPDATE reservations SET segments = 3, amount = 0.03` + settled,
		"belongs to the account rival":             `UPDATE reservations SET account = 'rival'` + settled,
		"It is in EUR":                             `UPDATE reservations SET currency = 'EUR'` + settled,
		"does not exist":                           `DELETE FROM reservations` + settled,
	} {
		t.Run(says, func(t *testing.T) {
			app, hook := trading(t)
			app.Account("rival")
			app.Rate(event.Outbound, event.SMS, "", "0.01")
			platform, sent := app.Platform(), apptest.Message("e6", "m5", event.Sent)
			platform.Reserve(apptest.Acme, "open")
			sent.Reservation = platform.Reserve(apptest.Acme, "settled", `"segments": 2`).ID
			hook.Deliver(sent)
			require.True(t, runCheck(t, app).Clean())
			app.Exec(damage)
			check := runCheck(t, app)
			assert.Equal(t, []verify.Rule{verify.RuleReservation}, broken(check))
			assert.Contains(t, fmt.Sprint(check.Findings.V), says)
		})
	}
}

func TestSoundBooksAreCleanWhileTrafficFlows(t *testing.T) {
	app, hook := trading(t)
	var traffic sync.WaitGroup
	traffic.Go(func() {
		for i := range 60 {
			_, err := hook.Send(t.Context(), apptest.Message(fmt.Sprint("busy", i), fmt.Sprint("busy", i/2), event.Sent))
			assert.NoError(t, err)
		}
	})
	for range 4 {
		assert.Empty(t, runCheck(t, app).Findings.V)
	}
	traffic.Wait()
	check := runCheck(t, app)
	assert.True(t, check.Clean())
	assert.EqualValues(t, []int64{33, 33}, []int64{check.Entries, check.Messages})

	require.NoError(t, verify.RunIfDue(t.Context(), app.DB, time.Hour))
	latest, err := verify.Latest(t.Context(), app.DB)
	require.NoError(t, err)
	assert.Equal(t, check.ID, latest.ID, "no check was due")
}

func TestFindingsAreBoundedAndAllCounted(t *testing.T) {
	app, _ := trading(t)
	app.Exec(`INSERT INTO accounts (id, name, currency, balance) SELECT 'a' || n, '', 'USD', 1 FROM generate_series(1, 500) n`)
	check := runCheck(t, app)
	assert.Len(t, check.Findings.V, 20)
	assert.EqualValues(t, 500, check.Total)
}

func TestRestoredGuardsExemptOnlyTheRowsThatBrokeThem(t *testing.T) {
	app, hook := trading(t)
	extra := app.PostAgain("m1")
	inflict(app, `ALTER TABLE events DROP CONSTRAINT events_key; DROP TRIGGER entries_only_grow ON entries`)
	require.Equal(t, []verify.Rule{verify.RuleGuard, verify.RuleIncident}, broken(runCheck(t, app)))
	opened, err := postgres.Get[incident.ID](t.Context(), app.DB, `SELECT id FROM incidents WHERE extra_entry = $1`, extra)
	require.NoError(t, err)
	_, err = incident.Refund(t.Context(), app.DB, apptest.Actor, opened, "billed twice")
	require.NoError(t, err)

	restored, err := verify.RestoreGuards(t.Context(), app.DB, apptest.Actor)
	require.NoError(t, err)
	assert.Len(t, restored, 3)
	assert.Empty(t, runCheck(t, app).Findings.V)

	third, err := ledger.Get(t.Context(), app.DB, extra)
	require.NoError(t, err)
	third.ID = ""
	err = postgres.InTx(t.Context(), app.DB, "testing", func(tx *postgres.Tx) error {
		locked, err := ledger.Lock(t.Context(), tx, apptest.Acme)
		require.NoError(t, err)
		return ledger.Post(t.Context(), tx, locked, &third.Entry)
	})
	assert.True(t, postgres.Violates(err, "entries_one_debit_per_message"), err)
	assert.Equal(t, event.Duplicate, hook.Deliver(apptest.Message("e1", "m1", event.Sent)).Outcome)
}

func TestARestoredGuardExemptsAsManyRowsAsItSays(t *testing.T) {
	app, _ := trading(t)
	repeat := func(times int) {
		// Random IDs compress the least, and an index's definition is stored compressed.
		inflict(app, `ALTER TABLE events DROP CONSTRAINT IF EXISTS events_key; DROP INDEX IF EXISTS events_key`)
		app.Exec(`
			WITH e AS MATERIALIZED (SELECT to_jsonb(e) AS stored FROM events e WHERE provider_event_id = 'e4' LIMIT 1)
			INSERT INTO events SELECT again.* FROM e, generate_series(1, $1) n,
				jsonb_populate_record(NULL::events, stored || jsonb_build_object('id', md5(n || ' of ' || $1::integer))) again`, times)
	}
	repeat(200)
	_, err := verify.RestoreGuards(t.Context(), app.DB, apptest.Actor)
	require.NoError(t, err)
	missing, err := verify.MissingGuards(t.Context(), app.DB)
	require.NoError(t, err)
	assert.Empty(t, missing)

	repeat(1)
	_, err = verify.RestoreGuards(t.Context(), app.DB, apptest.Actor)
	assert.ErrorContains(t, err, "more than 200 rows")
}

// On Citus a commit shows on one node before another. A posting that mends the books as it commits looks the same.
func TestAFindingThatAPostingInFlightExplainsIsNotReported(t *testing.T) {
	app, _ := trading(t)
	app.Exec(`UPDATE messages SET price = price + 1 WHERE message_id IN ('m1', 'm2')`)
	posting := app.DB.MustBegin()
	t.Cleanup(func() { _ = posting.Rollback() })
	posting.MustExec(`SELECT FROM accounts FOR NO KEY UPDATE`)
	posting.MustExec(`UPDATE messages SET price = price - 1 WHERE message_id = 'm1'`)

	var check verify.Check
	var checking errgroup.Group
	checking.Go(func() (err error) {
		check, err = verify.Run(t.Context(), app.DB, apptest.Actor)
		return err
	})
	app.AwaitCount(1, `pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'
		AND starts_with(query, 'FETCH') AND state_change < now() - interval '200 ms'`)
	require.NoError(t, posting.Commit())
	require.NoError(t, checking.Wait())
	require.EqualValues(t, 1, check.Total, check.Findings.V)
	assert.Equal(t, 1, app.Count(`messages WHERE message_id = 'm2' AND id = stored_id($1)`, check.Findings.V[0].Subject))
}
