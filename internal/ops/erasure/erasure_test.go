package erasure_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/whatsapp"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/readback"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/ops/erasure"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/testkit/twiliotest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// A life is one person's traffic, of every kind that stores a number or a text.
type life struct {
	name    string
	number  address.Address
	typed   string
	userID  address.Address
	webhook []provider.Request
}

var (
	ada = life{name: "ada", number: "+447911123456", typed: "07911 123456", userID: "GB.13491208655302741918"}
	bob = life{name: "bob", number: "+447911987654", typed: "07911 987654", userID: "GB.90876543210987654321"}
)

func (l life) says() string { return "words-of-" + l.name }

func (l life) traces() []string {
	return []string{
		string(l.number[3:]), l.typed, url.QueryEscape(l.typed), l.says(), string(l.userID), inbox.ThreadOf(apptest.Acme, apptest.Own, l.number).String(),
	}
}

func (l life) sample(id string, status event.Status) provider.Sample {
	sample := apptest.Message(l.name+"-"+id+"-"+string(status), l.name+"-"+id, status)
	if sample.Text, sample.To = l.says(), l.number; status == event.Received {
		sample.From, sample.To = l.number, apptest.Own
	}
	return sample
}

func (l life) sid(id string) string { return "SM" + provider.HexID(l.name+id) }

func (l life) listed(id string) twiliotest.Message {
	return twiliotest.Message{Sid: l.sid(id), Status: "delivered", Body: l.says(), From: apptest.Own, To: l.number, Segments: 1, Price: "-0.01", Sent: time.Now().Add(-20 * time.Minute)}
}

type world struct {
	*apptest.App
	t                          *testing.T
	main, twilio, telnyx, meta *apptest.Source
	twilioAPI                  *twiliotest.Server
	platform                   apptest.Platform
}

func newWorld(t *testing.T) world {
	api := twiliotest.Start(t, 50)
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	for _, channel := range []event.Channel{event.SMS, event.MMS, event.WhatsApp} {
		app.Rate(event.Outbound, channel, "", "0.01")
	}
	app.Rate(event.Outbound, event.SMS, "4479", "0.04")
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	t.Cleanup(echo.Close)
	_, _, err := destination.Create(t.Context(), app.DB, app.Box, apptest.Actor, destination.Draft{URL: echo.URL, AllowPrivate: true})
	require.NoError(t, err)
	return world{app, t, app.Source("main", "standard"), app.Source("twilio", "twilio"), app.Source("telnyx", "telnyx"), app.Source("meta", "whatsapp"), api, app.Platform()}
}

func (w world) live(l *life, other life) {
	t, ctx := w.t, w.t.Context()
	send := func(request provider.Request, want event.Outcome) sender.Reply {
		l.webhook = append(l.webhook, request)
		reply := w.Post(request)
		require.Equal(t, want, reply.Outcome, "%s", request.Body)
		return reply
	}
	sent := send(w.main.Signed(l.sample("out", event.Sent)), event.Accepted)
	send(w.main.Signed(l.sample("in", event.Received)), event.Accepted)
	changed := l.sample("out", event.Sent)
	changed.Text += " again"
	conflict := w.main.Deliver(changed)
	held := l.sample("held", event.Sent)
	held.Account, held.Amount, held.Currency, held.Text = "later", nil, "", strings.Repeat(l.says()+" ", 20)
	send(w.main.Signed(held), event.Held)
	held = l.sample("dismissed", event.Sent)
	held.Account = "never"
	dismissed := send(w.main.Signed(held), event.Held)
	queued := l.sample("queued", event.Queued)
	queued.Amount, queued.Currency = nil, ""
	send(w.main.Signed(queued), event.Accepted)
	w.Post(sender.Tamper(w.main.Signed(l.sample("forged", event.Sent))))
	odd := l.sample("out", event.Read)
	odd.Type = "message.clicked"
	send(w.main.Signed(odd), event.Dropped)
	send(w.telnyx.GroupMMS("group", "delivered", l.number, other.number), event.Accepted)
	callback := l.sample("", event.Sent)
	callback.SubjectID, callback.Account = l.sid("known"), ""
	send(w.twilio.Signed(callback), event.Accepted)
	w.reserve(*l)
	w.compare(*l)
	w.Exec(`INSERT INTO contacts VALUES ($1, 'acme', $2)`, l.userID, l.number)

	note := "asked by " + l.typed
	_, err := journal.Review(ctx, w.DB, apptest.Actor, conflict.Delivery, note)
	require.NoError(t, err)
	require.NoError(t, journal.Dismiss(ctx, w.DB, apptest.Actor, dismissed.Event, note))
	_, err = w.Intake.ReplayEvent(ctx, apptest.Actor, sent.Event, note)
	require.NoError(t, err)
	debit, err := postgres.Get[ident.Entry](ctx, w.DB, `SELECT id FROM entries WHERE event = $1`, sent.Event)
	require.NoError(t, err)
	_, err = ledger.PostRefund(ctx, w.DB, ledger.Request{Actor: apptest.Actor, Caller: "desk", Key: l.name}, debit, note)
	require.NoError(t, err)
	require.NoError(t, audit.RecordExport(ctx, w.DB, apptest.Actor, &url.URL{Path: "/inbox.csv", RawQuery: "number=" + url.QueryEscape(l.typed)}))
	_, err = upload.Keep(ctx, w.DB, apptest.Actor, "log.csv", strings.NewReader("to,text\n"+string(l.number)+","+l.says()))
	require.NoError(t, err)
}

// reserve makes two reservations whose references hold the number. One is linked to a message, and the other to one that never comes.
func (w world) reserve(l life) {
	w.TopUp(apptest.Acme, "1")
	for _, id := range []string{l.name + "-reserved", "to" + string(l.number)} {
		granted := w.platform.Reserve(apptest.Acme, id+" for "+string(l.number), fmt.Sprintf(`"to": %q, "text": %q`, l.number, l.says()))
		require.Equal(w.t, http.StatusOK, w.platform.Link(granted.ID, "main", id).Status, granted.Detail)
	}
	w.main.Deliver(l.sample("reserved", event.Sent))
}

// compare reconciles a log with one known message and one lost.
func (w world) compare(l life) reconcile.ID {
	log := "From,To,Body,Status,SentDate,NumSegments,Sid,Direction,Account\n"
	for _, id := range []string{"known", "lost"} {
		log += fmt.Sprintf("%s,%s,%s,delivered,%s,1,%s,outbound-api,acme\n", apptest.Own, l.number, l.says(), time.Now().Format(time.RFC3339), l.sid(id))
	}
	window := query.Window{From: time.Now().Add(-time.Hour), To: time.Now().Add(time.Hour)}
	made, err := reconcile.Compare(w.t.Context(), w.DB, apptest.Actor, reconcile.Request{Source: w.twilio.Source, Window: window}, "log.csv", strings.NewReader(log))
	require.NoError(w.t, err)
	w.settle()
	return made.ID
}

func (w world) readBack() {
	require.NoError(w.t, readback.RunNow(w.t.Context(), w.DB, apptest.Actor, "twilio", 0))
	w.AwaitCount(1, `readbacks WHERE read_at IS NOT NULL AND NOT reading AND NOT asked`)
	w.settle()
}

func (w world) settle() {
	w.AwaitCount(0, `bulk_actions WHERE state IN ('previewing', 'running')`)
	w.AwaitCount(0, `notifications WHERE state = 'waiting'`)
}

func (w world) tablesWith(l life) map[string][]string {
	found := map[string][]string{}
	for _, trace := range l.traces() {
		if tables := w.TablesWith(trace); len(tables) > 0 {
			found[trace] = tables
		}
	}
	return found
}

func (w world) books() string {
	sum, err := postgres.Get[string](w.t.Context(), w.DB, `
		SELECT concat_ws(' ', (SELECT md5(string_agg(concat(id, amount, balance_after), '' ORDER BY id)) FROM entries),
			(SELECT count(*) FROM events), (SELECT count(*) FROM messages))`)
	require.NoError(w.t, err)
	return sum
}

func TestAnErasureLeavesNoTraceOfThePersonAndAllOfABystander(t *testing.T) {
	t.Parallel()
	w, ada, bob := newWorld(t), ada, bob
	w.live(&ada, bob)
	w.live(&bob, ada)
	batch, err := whatsapp.SignBatch([]provider.Sample{ada.sample("wa", event.Delivered), bob.sample("wa", event.Delivered)}, w.meta.Source.Endpoint(w.URL), w.meta.Key)
	require.NoError(t, err)
	w.Post(batch)
	quoting := bob.sample("quote", event.Received)
	quoting.Text = "ring 7911 123 456 for me"
	w.main.Deliver(quoting)
	w.twilioAPI.Hold(ada.listed("known"), ada.listed("unread"), bob.listed("known"), bob.listed("unread"))
	_, err = source.Update(t.Context(), w.DB, w.Box, apptest.Actor, "twilio", source.Options{APIKey: new(w.twilioAPI.APIKey())})
	require.NoError(t, err)
	w.readBack()

	bystander, books := w.tablesWith(bob), w.books()
	require.Subset(t, w.tablesWith(ada)["7911123456"], []string{
		"bulk_items", "contacts", "events", "idempotency_keys", "messages", "notifications",
		"readback_findings", "reconciliation_rows", "requests", "reservation_links", "reservations", "threads", "upload_chunks",
	})
	bobsRows := `messages WHERE outside_address = '+447911987654' AND NOT text_erased`
	bobsMessages, bobsRequests := w.Count(bobsRows), w.Count(`requests WHERE position('words-of-bob' IN body) > 0`)

	request := erasure.Request{Address: "+44 7911 123456"}
	previewed, err := erasure.Preview(t.Context(), w.DB, request)
	require.NoError(t, err)
	require.Equal(t, []erasure.Share{{Account: apptest.Acme, Threads: 1, Messages: 7}}, previewed.Accounts)
	require.Equal(t, 2, previewed.Reservations)
	require.Equal(t, 2, previewed.HeldMessages)
	requests := w.Count("requests")
	erased, err := erasure.Erase(t.Context(), w.DB, apptest.Actor, request, "07911 123456 (+447911123456) asked")
	require.NoError(t, err)
	require.Equal(t, previewed, erased)
	require.Equal(t, requests-erased.RawRequests, w.Count("requests"))

	require.Empty(t, w.tablesWith(ada))
	require.Equal(t, bystander, w.tablesWith(bob))
	require.Equal(t, bobsMessages, w.Count(bobsRows))
	require.Equal(t, bobsRequests, w.Count(`requests WHERE position('words-of-bob' IN body) > 0`))
	require.Equal(t, 1, w.Count(`messages WHERE text = $1`, quoting.Text))
	require.Equal(t, 1, w.Count(`audit_log WHERE action = 'person.erase' AND detail LIKE '%(erased) ((erased)) asked'`))
	require.Equal(t, books, w.books())

	for _, retry := range ada.webhook {
		assert.Contains(t, []event.Outcome{event.Duplicate, event.Dropped}, w.Post(retry).Outcome, "%s", retry.Body)
	}
	w.Post(batch)
	w.Post(sender.Tamper(ada.webhook[0]))
	require.Equal(t, books, w.books(), "retries")
	failover := w.Source("failover", "standard").Deliver(ada.sample("out", event.Sent))
	require.Equal(t, event.Duplicate, failover.Outcome, "the same message in another namespace")
	require.Empty(t, w.tablesWith(ada), "retries")

	// What was still to be billed is billed by its own count and prefix.
	late := ada.sample("queued", event.Sent)
	late.Amount, late.Currency, late.Text = nil, "", ""
	require.Equal(t, event.Accepted, w.main.Deliver(late).Outcome)
	require.Equal(t, 1, w.Count(`messages WHERE message_id = 'ada-queued' AND price = 0.04`))
	require.Equal(t, event.Accepted, w.Post(w.telnyx.GroupMMS("group", "sent", ada.number, bob.number)).Outcome)
	require.Equal(t, 2, w.Count(`messages WHERE starts_with(message_id, 'group:')`))
	w.Account("later")
	w.AwaitCount(2, `messages WHERE account = 'later' AND price = 0.08`)
	require.NoError(t, reconcile.PostLost(t.Context(), w.DB, apptest.Actor, w.compare(ada), true, "lost"))
	w.readBack()
	require.Equal(t, 1, w.Count(`messages WHERE message_id = $1 AND price = 0.04`, ada.sid("lost")))
	require.Empty(t, w.tablesWith(ada), "later events, logs and read-backs")
	w.RequireBalanced()
	w.RequireVerified()

	w.main.Deliver(ada.sample("new", event.Received))
	require.Equal(t, 1, w.Count(`messages WHERE text = $1`, ada.says()), "a new message is new data")
}

func TestAnErasureForOneAccountSparesTheOthers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Account("globex", "+12025550199")
	for _, status := range []event.Status{event.Sent, event.Queued} {
		theirs := ada.sample("globex-"+string(status), status)
		theirs.Account, theirs.From, theirs.Text = "globex", "+12025550199", "for globex"
		if request := w.main.Signed(theirs); status == event.Sent {
			w.Post(request)
		} else {
			w.Post(sender.Tamper(request))
		}
	}
	w.main.Deliver(ada.sample("out", event.Sent))
	w.Post(sender.Tamper(w.main.Signed(ada.sample("forged", event.Sent))))
	w.settle()
	kept := w.TablesWith("for globex")

	erased, err := erasure.Erase(t.Context(), w.DB, apptest.Actor, erasure.Request{Address: string(ada.number), Account: apptest.Acme}, "asked")
	require.NoError(t, err)
	require.Equal(t, []int{1, 2}, []int{erased.Messages(), erased.RawRequests})
	require.Empty(t, w.TablesWith(ada.says()))
	require.Equal(t, kept, w.TablesWith("for globex"))
	require.Equal(t, 2, w.Count("requests"))
	require.Equal(t, 1, w.Count(`threads WHERE outside_address = $1`, ada.number))
}

func TestAnErasureAmongRetriesLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var first, later []provider.Sample
	for i := range 450 {
		first = append(first, ada.sample(fmt.Sprint(i), event.Sent))
		later = append(later, first[i], ada.sample(fmt.Sprint(i), event.Delivered))
	}
	w.main.DeliverAll(first)
	var erasing errgroup.Group
	erasing.Go(func() error {
		_, err := erasure.Erase(t.Context(), w.DB, apptest.Actor, erasure.Request{Address: string(ada.number)}, "asked")
		return err
	})
	w.main.DeliverAll(later)
	require.NoError(t, erasing.Wait())
	w.settle()
	require.Empty(t, w.tablesWith(ada))
	require.Equal(t, 450, w.Count(`messages WHERE status = 'delivered'`))
	require.Equal(t, "-3.375", w.Balance(apptest.Acme))
	w.RequireBalanced()
}

func TestOnlyANoteCanChangeInTheLedger(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.main.Deliver(ada.sample("out", event.Sent))
	for _, statement := range []string{
		`UPDATE entries SET reason = 'x'`, `SET LOCAL hookledger.erasing = on; UPDATE entries SET amount = -1`,
		`SET LOCAL hookledger.erasing = on; DELETE FROM entries`, `SET LOCAL hookledger.erasing = on; UPDATE audit_log SET actor = 'x'`,
	} {
		_, err := w.DB.ExecContext(t.Context(), statement)
		require.ErrorContains(t, err, "only grows", statement)
	}
}
