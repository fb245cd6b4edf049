package migrations_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/telnyx"
	"github.com/hookledger/hookledger/internal/intake/provider/whatsapp"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const bakery address.Address = "+13035550110"

// released is release 1's dump, to which a test adds rows before it upgrades.
type released struct {
	*sqlx.DB
	t   *testing.T
	url string
}

func openRelease(t *testing.T) released {
	t.Parallel()
	url := restore(t, "testdata/release-1.sql.gz")
	db := pgtest.Open(t, url)
	// The functions are temporary, and so are one session's.
	db.SetMaxOpenConns(1)
	functions, err := os.ReadFile("testdata/numbers-in-release-1.sql")
	require.NoError(t, err)
	db.MustExec(string(functions))
	return released{db, t, url}
}

func (r released) file(name, source, key string, own, outside address.Address, status event.Status) {
	r.MustExec(`SELECT pg_temp.file($1, $2, $3, $4, $5, $6, $7, $8)`,
		name, inbox.ThreadOf("demo-bakery", own, outside).String(), source, key, own, outside, status, status == event.Delivered)
}

// upgrade also checks that no money moved and that the books are whole.
func (r released) upgrade() *apptest.App {
	const balances = `SELECT string_agg(balance::text, ' ' ORDER BY id) FROM accounts`
	var before, after string
	require.NoError(r.t, r.Get(&before, balances))
	app := upgrade(r.t, r.url)
	require.NoError(r.t, r.Get(&after, balances))
	require.Equal(r.t, before, after)
	check, err := verify.Run(r.t.Context(), app.DB, apptest.Actor)
	require.NoError(r.t, err)
	require.True(r.t, check.Clean(), "%+v", check.Findings)
	return app
}

// owners spells a number's tenures, oldest first, with each time as its day of the month.
func owners(t *testing.T, app *apptest.App, number string) string {
	history, err := account.GetHistory(t.Context(), app.DB, number)
	require.NoError(t, err)
	day := func(at *time.Time) string {
		if at == nil {
			return ""
		}
		return fmt.Sprint(at.UTC().Day())
	}
	var spelled string
	for _, tenure := range history.Tenures {
		spelled = fmt.Sprintf("%s %s-%s, %s", strings.TrimPrefix(tenure.Account.String(), "demo-"), day(tenure.Since), day(tenure.Until), spelled)
	}
	return strings.TrimSuffix(spelled, ", ")
}

func TestEarlierOwnersAreRebuiltFromTheAuditLog(t *testing.T) {
	old := openRelease(t)
	old.MustExec(`
		INSERT INTO audit_log (at, actor, action, subject, detail)
		SELECT make_timestamptz(2026, 3, day, 0, 0, 0, 'UTC'), 'finance', action, subject, detail FROM (VALUES
			(1, 'number.add', '11111', 'to demo-bakery'), (2, 'number.remove', '11111', 'from demo-bakery'),
			(3, 'number.add', '11111', 'to demo-clinic'), (4, 'number.remove', '11111', 'from demo-clinic'),
			(5, 'number.add', '11111', 'to demo-bakery'),
			(6, 'accounts.import', 'accounts', ''), (7, 'number.remove', '22222', 'from demo-bakery'),
			(8, 'accounts.import', 'accounts', ''), (9, 'number.remove', '22222', 'from demo-clinic'),
			(12, 'number.remove', '33333', 'from demo-clinic'), (11, 'number.add', '33333', 'to demo-bakery'),
			(10, 'number.remove', '33333', 'from demo-bakery'), (10, 'number.add', '33333', 'to demo-bakery')
		) done (day, action, subject, detail);
		INSERT INTO numbers VALUES ('11111', 'demo-bakery', '2026-03-05Z'), ('33333', 'demo-bakery', '2026-03-10Z'), ('n/a', 'demo-clinic', now())`)
	app := old.upgrade()

	require.Equal(t, "bakery -", owners(t, app, string(bakery)))
	require.Equal(t, "bakery -2, clinic 3-4, bakery 5-", owners(t, app, "11111"))
	require.Equal(t, "bakery -7, clinic 8-9", owners(t, app, "22222"), "numbers that came by an import")
	require.Equal(t, "clinic -12, bakery 12-", owners(t, app, "33333"), "a clock that went back")
	require.NoError(t, account.RemoveNumber(t.Context(), app.DB, apptest.Actor, "n/a"))
}

func TestOurNumbersSpellingsBecomeOne(t *testing.T) {
	old := openRelease(t)
	old.MustExec(`
		INSERT INTO numbers (address, account) VALUES
			('+22997123456', 'demo-bakery'),
			('+541123456789', 'demo-clinic'), ('+5491123456789', 'demo-clinic'),
			('+4407700900123', 'demo-bakery'), ('+447700900123', 'demo-clinic'),
			('467190000000001', 'demo-bakery'), ('107083064136738', 'demo-bakery');
		SELECT pg_temp.hold('benin', '+2290197123456', '+22507345678'), pg_temp.hold('disputed', '+4407700900123', '+12025550101')`)
	old.file("long", "demo-vonage", "v1", "467190000000001", "+12025550101", event.Delivered)
	app := old.upgrade()

	require.Equal(t, "bakery -", owners(t, app, "+2290197123456"))
	require.Equal(t, "clinic -", owners(t, app, "+541123456789"))
	require.Equal(t, "bakery -", owners(t, app, "+467190000000001"))
	require.Equal(t, "bakery -", owners(t, app, "107083064136738"))
	app.AwaitCount(1, `messages WHERE message_id = 'benin' AND account = 'demo-bakery' AND outside_address = '+2250707345678' AND text = '¡Hola!'`)

	require.Zero(t, app.Count(`tenures WHERE address LIKE '+44%'`), "no guess picks one of two owners")
	require.Equal(t, 1, app.Count(`audit_log WHERE subject = '+447700900123' AND detail LIKE '%demo-bakery as +4407700900123, demo-clinic as +447700900123'`))
	_, err := account.AddNumber(t.Context(), app.DB, apptest.Actor, "+447700900123", "demo-clinic", time.Time{})
	require.NoError(t, err)
	app.AwaitCount(1, `messages WHERE message_id = 'disputed' AND account = 'demo-clinic'`)
}

func TestOnePersonsThreadsAreMerged(t *testing.T) {
	old := openRelease(t)
	old.file("a", "demo-standard", "m1", bakery, "+5491123456789", event.Delivered)
	old.file("b", "demo-standard", "m2:+541123456789", bakery, "+541123456789", event.Delivered)
	old.file("c", "demo-standard", "m3", bakery, "+54111523456789", event.Sent)
	old.file("d", "demo-standard", "twice", bakery, "+2250707345678", event.Delivered)
	old.file("e", "demo-twilio", "twice", bakery, "+22507345678", event.Delivered)
	old.file("f", "demo-twilio", "m4", bakery, "+22507345678", event.Delivered)
	app := old.upgrade()

	merged, err := inbox.GetThread(t.Context(), app.DB, inbox.ThreadOf("demo-bakery", bakery, "+5491123456789"))
	require.NoError(t, err)
	require.Equal(t, 1, app.Count(`messages WHERE id = $1 AND message_id = 'm3'`, merged.LastID))
	require.Equal(t, 3, app.Count(`messages WHERE thread = $1 AND outside_address = $2`, merged.ID, merged.Outside))
	require.Equal(t, 1, app.Count(`threads WHERE outside_address LIKE '+54%'`))
	require.Equal(t, 1, app.Count(`messages WHERE message_id = 'm2:+541123456789'`), "only a group's key is ours to respell")
	require.Equal(t, 2, app.Count(`messages WHERE thread = $1`, inbox.ThreadOf("demo-bakery", bakery, "+2250707345678")))
	require.Equal(t, 1, app.Count(`threads WHERE outside_address = '+22507345678' AND last_message = stored_id('msg_e')`), "a thread cannot hold a message twice")
}

// groupReporter posts a signed status of a group's message for one of its recipients.
type groupReporter func(id, recipient string, status event.Status) event.Outcome

// newSecret gives a source of the dump a key that the test can sign with.
func newSecret(t *testing.T, app *apptest.App, name ident.Source, format provider.Provider) []byte {
	key := format.NewKey()
	_, err := source.AddSecret(t.Context(), app.DB, app.Box, apptest.Actor, name, source.Rotation{Secret: key.Verifying})
	require.NoError(t, err)
	return []byte(key.Signing.Reveal())
}

func telnyxGroups(t *testing.T, app *apptest.App) groupReporter {
	key, err := base64.StdEncoding.AppendDecode(nil, newSecret(t, app, "demo-telnyx", telnyx.Provider{}))
	require.NoError(t, err)
	return func(id, recipient string, status event.Status) event.Outcome {
		// An event that lists several recipients has each in its key too. The second is passed over.
		body := fmt.Sprintf(`{"data": {"id": "%[3]s-%[1]s", "event_type": "message.finalized", "payload": {"id": %[1]q, "type": "SMS",
			"from": {"phone_number": %[4]q}, "to": [{"phone_number": %[2]q, "status": %[3]q}, {"phone_number": "+12025550101", "status": "novel"}]}}}`,
			id, recipient, status, bakery)
		now := fmt.Sprint(time.Now().Unix())
		signature := base64.StdEncoding.EncodeToString(ed25519.Sign(key, []byte(now+"|"+body)))
		header := http.Header{"Telnyx-Timestamp": {now}, "Telnyx-Signature-Ed25519": {signature}}
		return firstOutcome(t, app, "demo-telnyx", header, body)
	}
}

func whatsappGroups(t *testing.T, app *apptest.App) groupReporter {
	key := newSecret(t, app, "demo-whatsapp", whatsapp.Provider{})
	return func(id, recipient string, status event.Status) event.Outcome {
		body := fmt.Sprintf(`{"object": "whatsapp_business_account", "entry": [{"changes": [{"field": "messages", "value": {
			"metadata": {"display_phone_number": "13035550110"}, "statuses": [{"id": %q, "status": %q, "recipient_type": "group",
			"recipient_id": "G", "recipient_participant_id": %q, "pricing": {"billable": true, "category": "marketing"}}]}}]}]}`, id, status, recipient[1:])
		header := http.Header{"X-Hub-Signature-256": {"sha256=" + hex.EncodeToString(provider.MAC(key, "", []byte(body)))}}
		return firstOutcome(t, app, "demo-whatsapp", header, body)
	}
}

func firstOutcome(t *testing.T, app *apptest.App, name string, header http.Header, body string) (outcome event.Outcome) {
	app.Post(provider.Request{URL: app.PublicURL + "/webhooks/" + name, Header: header, Body: []byte(body)})
	require.NoError(t, app.DB.Get(&outcome, `SELECT outcome FROM deliveries WHERE request = (SELECT max(id) FROM requests) AND item = 0`))
	return outcome
}

func TestAGroupsLateStatusDebitsNothingAgain(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T, *apptest.App) groupReporter{"demo-telnyx": telnyxGroups, "demo-whatsapp": whatsappGroups} {
		t.Run(name, func(t *testing.T) {
			const was, is = "+22507345678", "+2250707345678"
			old := openRelease(t)
			old.file("a", name, "one:"+was, bakery, was, event.Delivered)
			old.file("b", name, "split:"+is, bakery, is, event.Queued)
			old.file("c", name, "split:"+was, bakery, was, event.Delivered)
			old.file("d", name, "both:"+is, bakery, is, event.Delivered)
			old.file("e", name, "both:"+was, bakery, was, event.Delivered)
			old.MustExec(`INSERT INTO settled (subject_id, namespace, kind) VALUES ('settled:+22997123456', $1, 'message')`, name)
			app := old.upgrade()
			app.Rate(event.Outbound, event.WhatsApp, "22", "0.01")
			app.Rate(event.Outbound, event.SMS, "22", "0.01")
			report, balance := start(t, app), app.Balance("demo-bakery")

			for _, id := range []string{"one", "split", "both"} {
				require.Equal(t, event.Duplicate, report(id, was, event.Delivered), id)
				require.Equal(t, event.Accepted, report(id, was, event.Read), id)
			}
			require.Equal(t, event.Accepted, report("settled", "+22997123456", event.Delivered))
			require.Equal(t, balance, app.Balance("demo-bakery"))
			require.Equal(t, event.Accepted, report("new", was, event.Delivered))
			require.NotEqual(t, balance, app.Balance("demo-bakery"))
		})
	}
}

func TestMoreThreadsThanABatchAreRespelled(t *testing.T) {
	old := openRelease(t)
	old.MustExec(`
		SELECT pg_temp.file('many' || n, 'thr_' || n, 'demo-standard', 'many' || n, '+13035550110', '+229' || 97000000 + n, 'sent', false)
		FROM generate_series(1, 6000) n`)
	app := old.upgrade()
	require.Equal(t, 6000, app.Count(`threads JOIN messages ON thread = threads.id WHERE threads.outside_address LIKE '+22901%'`))
}
