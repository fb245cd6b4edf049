package reconcile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
)

type counts = map[reconcile.Class]int

func (d desk) rows(r reconcile.Reconciliation, class reconcile.Class) []reconcile.Row {
	list, err := reconcile.Rows(d.t.Context(), d.DB, r.ID, class, query.First(50))
	require.NoError(d.t, err)
	return list.Rows
}

func (d desk) refuses(from *apptest.Source, file, cause string) {
	d.t.Helper()
	_, err := reconcile.Compare(d.t.Context(), d.DB, apptest.Actor, reconcile.Request{Source: from.Source, Window: aroundNow()}, "log.csv", strings.NewReader(file))
	assert.ErrorContains(d.t, err, cause)
}

func TestEachFindingLeadsToJustItsRows(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	held, otherHeld := callback("held", event.Delivered), callback("other held", event.Delivered)
	held.From, otherHeld.From = "+12025550177", "+12025550177"
	d.twilio.DeliverAll([]provider.Sample{callback("fine", event.Sent), callback("failed", event.Sent), callback("undated", event.Sent), callback("long", event.Sent)})
	d.twilio.Deliver(held)
	d.twilio.Deliver(otherHeld)
	undated := strings.Split(logRow(callback("undated", event.Failed), 1), ",")
	undated[5] = ""
	log := []string{
		logRow(callback("fine", event.Delivered), 1), logRow(callback("failed", event.Failed), 1), strings.Join(undated, ","), logRow(callback("long", event.Sent), 2), logRow(held, 1),
	}
	found := d.compare(log...)
	assert.Equal(t, counts{reconcile.Matched: 1, reconcile.Differs: 4}, found.Summary.V.Counts)
	assert.False(t, found.Agrees())

	waiting, err := journal.ListHeld(t.Context(), d.DB, journal.HeldFilter{Reconciliation: found.ID.String()}, query.First(5))
	require.NoError(t, err)
	require.Len(t, waiting.Rows, 1)
	require.NoError(t, journal.Dismiss(t.Context(), d.DB, apptest.Actor, waiting.Rows[0].ID, "not ours"))
	refund, err := ledger.PreviewBulkRefund(t.Context(), d.DB, apptest.Actor, ledger.Filter{Reconciliation: found.ID.String(), Finding: ledger.NotBillable})
	require.NoError(t, err)
	d.AwaitCount(1, "bulk_actions WHERE id = $1 AND state = 'ready' AND items = 2", refund)
	require.NoError(t, ledger.ConfirmBulkRefund(t.Context(), d.DB, apptest.Actor, refund, "failed"))
	correction, err := reconcile.PreviewCorrection(t.Context(), d.DB, apptest.Actor, ledger.Filter{Reconciliation: found.ID.String()})
	require.NoError(t, err)
	d.AwaitCount(1, "bulk_actions WHERE id = $1 AND state = 'ready' AND selected = 1", correction)
	require.NoError(t, reconcile.PostCorrection(t.Context(), d.DB, apptest.Actor, correction, "counts"))
	d.AwaitCount(2, "bulk_actions WHERE state = 'finished'")

	assert.Equal(t, "-0.03", d.Balance(apptest.Acme))
	assert.True(t, d.compare(log...).Agrees())
	assumed, err := ledger.List(t.Context(), d.DB, ledger.Filter{View: ledger.SegmentsAssumed}, query.First(5))
	require.NoError(t, err)
	assert.Empty(t, assumed.Rows, "the log has confirmed or corrected every count")
	long, err := ledger.List(t.Context(), d.DB, ledger.Filter{MessageID: sid("long"), Kind: ledger.Debit}, query.First(5))
	require.NoError(t, err)
	assert.Equal(t, "-0.02 2 false", fmt.Sprint(long.Rows[0].Net(), " ", long.Rows[0].NetSegments, " ", long.Rows[0].StillAssumed))
}

func TestOneOddRowNeverRefusesALog(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	odd := func(name, was, is string) string {
		return strings.Replace(logRow(callback(name, event.Sent), 1), was, is, 1)
	}
	known := []string{"timeout", "played", "redacted", "unpriced", "priceless", "status", "shifted"}
	for _, name := range known {
		d.twilio.Deliver(callback(name, event.Sent))
	}
	found := d.compare(
		odd("timeout", ",sent,", ",dlr_timeout,"), odd("played", ",sent,", ",played,"), odd("redacted", string(apptest.Outside), "+1202555XXXX"),
		odd("unpriced", ",USD", ","), odd("priceless", "-0.004", "n/a"),
		odd("lost", ",USD", ","),
		odd("status", ",sent,", ",mislaid,"), odd("shifted", ",USD", ",USD,more"), odd("hidden", string(apptest.Outside), "XXXX"),
		strings.Replace(odd("misdialled", string(apptest.Outside), "+07700900123"), ",sent,", ",failed,", 1),
		odd("national", string(apptest.Outside), "646-555-0101"), odd("mangled", sid("mangled"), "1.2E+17"),
	)
	assert.Equal(t, counts{reconcile.Matched: 5, reconcile.Lost: 1, reconcile.Unreadable: 6}, found.Summary.V.Counts)
	assert.Equal(t, 10, found.Summary.V.Odd)
	for i, cause := range []string{
		`row 8, column "Status": "mislaid" is not a status`, "row 9: has 14 cells", `row 10, column "To": "XXXX" is redacted`,
		`row 11, column "To": "+07700900123"`, `row 12, column "To": "646-555-0101"`, `row 13, column "Sid"`,
	} {
		assert.Contains(t, d.rows(found, reconcile.Unreadable)[i].Detail, cause)
	}
	assert.Equal(t, []string{"debited 1 -0.01"}, results(d.post(found.ID)))
	assert.Zero(t, d.Count("reconciliations r WHERE "+reconcile.NothingLeft), "an unreadable row may be a lost one, so no outage is closed")
}

func TestTheWrongFileIsRefusedAndNothingIsKept(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	carrier, telnyx := d.Source("a-carrier", "standard"), d.Source("telnyx", "telnyx")
	d.twilio.Deliver(callback("known", event.Sent))
	known, lost, old := logRow(callback("known", event.Sent), 1), logRow(callback("lost", event.Sent), 1), callback("old", event.Sent)
	old.OccurredAt = time.Date(2020, time.March, 1, 12, 0, 0, 0, time.UTC)

	d.refuses(carrier, twilioHeader+known+lost, "1 of the file's IDs are known under twilio and 0 under this one")
	d.refuses(telnyx, twilioHeader+lost, "the file has Twilio's IDs; compare it under twilio")
	d.refuses(d.twilio, twilioHeader+strings.Replace(lost, sid("lost"), "40017a4c-5b8e-4a8c-9f2e-1c0d5e7a9b31", 1), "has none of Twilio's IDs")
	d.refuses(d.twilio, twilioHeader+strings.Replace(lost, sid("lost"), "wamid.HBgL", 1), "has WhatsApp")
	d.refuses(d.twilio, twilioHeader+logRow(old, 1), "has no row in the window; its rows run from 2020-03-01 12:00:00")
	d.refuses(d.twilio, twilioHeader+strings.Repeat(strings.Replace(lost, ",sent,", ",mislaid,", 1), 2), `row 2, column "Status": "mislaid" is not a status`)
	d.refuses(d.Source("shop", "stripe"), twilioHeader+known, "does not read as Stripe's export of payments")
	assert.Zero(t, d.Count("reconciliations")+d.Count("logged_messages"))
}

func TestAGroupsBareIDIsItsRecipientsOwnMessageInEitherOrder(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.Rate(event.Outbound, event.MMS, "", "0.02")
	telnyx := d.Source("telnyx", "telnyx")
	const ann, bob = "+12025550101", "+12025550102"
	receipt := func(id, to string) event.Outcome {
		return d.Post(telnyx.GroupMMS(id, "delivered", address.Address(to))).Outcome
	}
	log := "id,time,from,to,status,channel\n"
	for _, row := range [][2]string{{"heard", ann}, {"half", ann}, {"half", bob}, {"unheard", ann}, {"unheard", bob}, {"alone", ann}, {"meanwhile", ann}} {
		log += fmt.Sprintf("%s,%s,%s,%s,delivered,mms\n", row[0], time.Now().UTC().Format(time.RFC3339), apptest.Own, row[1])
	}
	require.Equal(t, []event.Outcome{event.Accepted, event.Accepted}, []event.Outcome{receipt("heard", ann), receipt("half", ann)})

	request := reconcile.Request{Source: telnyx.Source, Window: aroundNow()}
	found := d.compareAs(request, log)
	assert.Equal(t, counts{reconcile.Matched: 2, reconcile.Lost: 5}, found.Summary.V.Counts)
	receipt("meanwhile", ann)
	assert.Equal(t, []string{"debited 4 -0.08", "known 1 0.00"}, results(d.post(found.ID)))
	for _, late := range [][2]string{{"half", bob}, {"unheard", ann}, {"unheard", bob}, {"alone", ann}} {
		assert.Equal(t, event.Duplicate, receipt(late[0], late[1]), late)
	}
	assert.Equal(t, "-0.14", d.Balance(apptest.Acme))
	assert.Equal(t, counts{reconcile.Matched: 7}, d.compareAs(request, log).Summary.V.Counts)
	whole := fmt.Sprintf("id,time,from,to,channel,status\nhalf,%s,%s,+1202555XXXX,mms,read\nunheard,%[1]s,%[2]s,Y2FwaV9ncm91cDox,whatsapp,read\nnew,%[1]s,%[2]s,Y2FwaV9ncm91cDox,whatsapp,read\n",
		time.Now().UTC().Format(time.RFC3339), apptest.Own)
	assert.Equal(t, counts{reconcile.Matched: 2, reconcile.Unreadable: 1, reconcile.NotInLog: 3}, d.compareAs(request, whole).Summary.V.Counts, "a group itself is never billed")
	d.RequireVerified()

	// The first release posted the bare ID beside the recipient's key.
	d.RenameMessage("alone", "heard")
	opened, err := incident.Detect(t.Context(), d.DB)
	require.NoError(t, err)
	assert.Equal(t, 1, opened)
}

func TestALogOfACustomSourceMeetsItsKeysOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const ann, bob = "12025550101", "12025550102"
	logOf := func(rows ...string) (log string) {
		for _, row := range rows {
			log += fmt.Sprintf("%s,%s,%s\n", row, apptest.Own, time.Now().UTC().Format(time.RFC3339))
		}
		return "id,to,status,from,time\n" + log
	}
	receipt := func(from *apptest.Source, id string, to address.Address) event.Outcome {
		sample := apptest.Message(id, id, event.Delivered)
		sample.To = "+" + to
		return from.Deliver(sample).Outcome
	}
	sinch := d.Source("sinch", "sinch")
	require.Equal(t, event.Accepted, receipt(sinch, "batch", ann))
	log := logOf("batch:+"+ann+","+ann+",Delivered", "batch,"+bob+",Dispatched", "alone,"+ann+",Delivered", "never,"+ann+",Aborted")
	found := d.compareAs(reconcile.Request{Source: sinch.Source, Window: aroundNow()}, log)
	assert.Equal(t, counts{reconcile.Matched: 1, reconcile.Lost: 3}, found.Summary.V.Counts)
	d.post(found.ID)
	receipt(sinch, "batch", bob)
	receipt(sinch, "alone", ann)
	assert.Equal(t, 3, d.Count("entries WHERE kind = 'debit'"))
	assert.Equal(t, counts{reconcile.Matched: 4}, d.compareAs(reconcile.Request{Source: sinch.Source, Window: aroundNow()}, log).Summary.V.Counts)
	require.NoError(t, sinch.Remap(custom.Document(strings.Replace(string(sinch.Source.Mapping), "Sinch", "Ours", 1))), "its keys stay as they are")

	for name, key := range map[string]string{"dashed": "{job}-{to}", "unspelled": "{job}:{to}"} {
		joined := d.Mapped(name, custom.Document(`{"auth": {"kind": "basic"}, "fields": {"message_id": ["`+key+`", "uuid"], "status": "s", "from": "from", "to": "to"}}`))
		require.Equal(t, event.Accepted, receipt(joined, "a-"+name, ann))
		whole := strings.NewReplacer("{job}", "a-"+name, "{to}", "+"+ann).Replace(key)
		found = d.compareAs(reconcile.Request{Source: joined.Source, Window: aroundNow()}, logOf(whole+",+"+ann+",sent", "a-"+name+",+"+ann+",sent"))
		assert.Equal(t, counts{reconcile.Matched: 1, reconcile.Unreadable: 1}, found.Summary.V.Counts)
		assert.Equal(t, 1, d.Count("reconciliation_rows WHERE class = 'unreadable' AND strpos(detail, $1) > 0", "not posted, as the source keys its messages on "+key))
	}

	both := d.Mapped("both", `{"auth": {"kind": "basic"}, "numbers": "e164", "fields": {"message_id": "{id}:{to}", "status": "s", "from": "from", "to": "to"}}`)
	require.Equal(t, event.Accepted, both.Deliver(apptest.Message("", "in", event.Received)).Outcome)
	log = fmt.Sprintf("id,from,to,status,time\nin,%s,%s,received,%s\n", apptest.Outside, apptest.Own, time.Now().UTC().Format(time.RFC3339))
	assert.Equal(t, counts{reconcile.Matched: 1}, d.compareAs(reconcile.Request{Source: both.Source, Window: aroundNow()}, log).Summary.V.Counts)
	d.RequireVerified()
}

func TestAMangledSidIsNotPostedAsALostMessage(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	log := "Sid,SentDate,From,To,Status\n"
	for _, sid := range []string{"SM" + provider.HexID("good"), "sm" + provider.HexID("known")} {
		log += fmt.Sprintf("%s,%s,%s,%s,delivered\n", sid, time.Now().UTC().Format(time.RFC3339), apptest.Own, apptest.Outside)
	}
	found := d.compareAs(reconcile.Request{Source: d.Source("callbacks", "twilio").Source, Window: aroundNow()}, log)
	assert.Equal(t, counts{reconcile.Lost: 1, reconcile.Unreadable: 1}, found.Summary.V.Counts)
}
