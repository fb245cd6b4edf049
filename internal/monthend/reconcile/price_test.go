package reconcile_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/provider/telnyx"
	"github.com/hookledger/hookledger/internal/intake/provider/twilio"
	"github.com/hookledger/hookledger/internal/intake/provider/vonage"
	"github.com/hookledger/hookledger/internal/intake/provider/whatsapp"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

const logHeader = "id,time,from,to,channel,status,segments,category,cost,currency,account\n"

// logLine is a row under logHeader. facts are its columns from the channel on.
func logLine(id string, from, to address.Address, facts string) string {
	return fmt.Sprintf("%s,%s,%s,%s,%s\n", id, time.Now().UTC().Format(time.RFC3339Nano), from, to, facts)
}

func (d desk) postLog(from *apptest.Source, lines ...string) []string {
	d.t.Helper()
	found := d.compareAs(reconcile.Request{Source: from.Source, Window: aroundNow()}, logHeader+strings.Join(lines, ""))
	if found.Lost() == 0 {
		return nil
	}
	return results(d.post(found.ID))
}

// paid is what a message has cost its account, net of corrections.
func (d desk) paid(messageID string) string {
	d.t.Helper()
	sum, err := postgres.Get[money.Amount](d.t.Context(), d.DB,
		`SELECT coalesce(-sum(amount), 0) FROM entries WHERE message IN (SELECT id FROM messages WHERE message_id = $1)`, messageID)
	require.NoError(d.t, err)
	return sum.String()
}

// arrive takes bodies through a provider's parser and intake. Signatures have tests of their own.
func (d desk) arrive(from *apptest.Source, query string, bodies ...string) {
	d.t.Helper()
	for _, body := range bodies {
		request := provider.Request{URL: "https://example.test/?" + query, Body: []byte(body), Header: http.Header{"Webhook-Id": {provider.HexID(body)}}}
		for _, item := range from.Source.Format().Parse(request, provider.Settings{}) {
			require.NotNil(d.t, item.Facts, "%+v", item)
			item.Facts.OccurredAt = time.Now()
			require.NoError(d.t, postgres.InTx(d.t.Context(), d.DB, "a test", func(tx *postgres.Tx) error {
				_, err := d.Intake.PostLost(d.t.Context(), tx, from.Source, []intake.Lost{{ID: item.ID, Facts: item.Facts}}, true)
				return err
			}))
		}
	}
}

// Each provider's webhook of a message, whose ID and status are left to fill in. more is what else it states.
var webhooks = map[provider.Name]func(id, status, more string) string{
	standard.Name: func(id, status, more string) string {
		return `{"type":"message.` + status + `","data":{"message_id":"` + id + `","from":"+12025550100","to":"+12025550101"` + more + `}}`
	},
	twilio.Name: func(id, status, more string) string {
		return "MessageSid=" + id + "&MessageStatus=" + status + "&" + cmp.Or(more, "From=%2B12025550100&To=%2B12025550101")
	},
	telnyx.Name: func(id, status, more string) string {
		return `{"data":{"id":"` + id + status + `","event_type":"message.finalized","payload":{"id":"` + id +
			`","from":{"phone_number":"+12025550100"},"to":[{"phone_number":"+12025550101","status":"` + status + `"}]` + more + `}}}`
	},
	vonage.Name: func(id, status, more string) string {
		return `{"message_uuid":"` + id + `","status":"` + status + `","from":"12025550100","to":"12025550101"` + more + `}`
	},
	whatsapp.Name: func(id, status, more string) string {
		return whatsappUpdate(`"statuses":[{"id":"` + id + `","status":"` + status + `","recipient_id":"12025550101"` + more + `}]`)
	},
}

func whatsappUpdate(value string) string {
	return `{"object":"whatsapp_business_account","entry":[{"changes":[{"field":"messages","value":{"metadata":{"display_phone_number":"12025550100"},` + value + `}}]}]}`
}

func (d desk) rateWhatsApp() {
	d.t.Helper()
	d.Rate(event.Outbound, event.WhatsApp, "", "0.04")
	_, err := rates.Set(d.t.Context(), d.DB, apptest.Actor,
		rates.Form{Direction: "outbound", Channel: "whatsapp", Category: "marketing", Price: "0.07", Currency: "USD"})
	require.NoError(d.t, err)
}

func TestAMessageCostsTheSameByWebhookAndByLog(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.Rate(event.Outbound, event.MMS, "", "0.02")
	d.rateWhatsApp()
	const twilioWhatsApp = "From=whatsapp:%2B12025550100&To=whatsapp:%2B12025550101"
	for name, rows := range map[provider.Name][]struct{ prefix, statuses, more, query, logged, want string }{
		standard.Name: {
			{statuses: "sent delivered", more: `,"segments":3,"cost":"0.004","currency":"USD"`, logged: "sms,delivered,3,,0.004,USD,", want: "0.03"},
			{statuses: "sent", more: `,"channel":"mms","segments":3`, logged: "MMS,Partially delivered,3,,,,", want: "0.02"},
			{statuses: "sent", more: `,"channel":"whatsapp","category":"marketing"`, logged: "whatsapp,sent,,Marketing,,,", want: "0.07"},
			{statuses: "sent undelivered", logged: ",Expired,,,,,", want: "0.01"},
			{statuses: "queued failed", logged: ",failed,,,,,", want: "0.00"},
		},
		twilio.Name: {
			{statuses: "queued sent undelivered", query: "segments=3", logged: ",undelivered,3,,-0.02,USD,", want: "0.03"},
			{prefix: "MM", statuses: "sent delivered", query: "segments=3", logged: ",delivered,3,,-0.01,USD,", want: "0.02"},
			{statuses: "sent undelivered", more: twilioWhatsApp, logged: "whatsapp,undelivered,1,,,,", want: "0.00"},
			{statuses: "sent read", more: twilioWhatsApp, query: "category=marketing", logged: "whatsapp,read,2,marketing,-0.03,USD,", want: "0.07"},
			{statuses: "queued failed", logged: ",failed,1,,-0.001,USD,", want: "0.00"},
		},
		telnyx.Name: {
			{statuses: "sent delivery_failed", more: `,"type":"SMS","parts":2`, logged: "SMS,delivery_failed,2,,0.008,USD,", want: "0.02"},
			{statuses: "delivered", more: `,"type":"MMS","parts":3`, logged: "MMS,delivered,3,,,,", want: "0.02"},
			{statuses: "expired", logged: ",expired,,,,,", want: "0.00"},
		},
		vonage.Name: {
			{statuses: "submitted delivered", more: `,"channel":"sms","sms":{"count_total":"2"}`, logged: "sms,delivered,2,,,,", want: "0.02"},
			{statuses: "submitted undeliverable", more: `,"channel":"sms"`, logged: "sms,undeliverable,,,0.005,EUR,", want: "0.01"},
			{statuses: "undeliverable", more: `,"channel":"sms"`, logged: "sms,undeliverable,,,0,EUR,", want: "0.00"},
			{statuses: "submitted", more: `,"channel":"whatsapp"`, logged: "whatsapp,submitted,,,,,", want: "0.00"},
			{
				statuses: "submitted delivered", more: `,"channel":"whatsapp","whatsapp":{"pricing":{"type":"regular","category":"marketing"}}`,
				logged: "whatsapp,delivered,,marketing,,,", want: "0.07",
			},
		},
		whatsapp.Name: {
			{statuses: "sent delivered", more: `,"pricing":{"billable":true,"category":"marketing"}`, logged: ",delivered,,marketing,,,", want: "0.07"},
			{statuses: "sent read", more: `,"pricing":{"billable":false,"category":"utility"}`, logged: ",read,,utility,0,USD,", want: "0.00"},
			{statuses: "sent", more: `,"pricing":{"billable":true,"category":"marketing"}`, logged: ",sent,,marketing,,,", want: "0.00"},
		},
	} {
		from := d.Source("from-"+string(name), name)
		id := func(i int, way string) string {
			return cmp.Or(rows[i].prefix, "SM") + provider.HexID(fmt.Sprint(name, i, way))
		}
		var log []string
		for i, row := range rows {
			for status := range strings.FieldsSeq(row.statuses) {
				d.arrive(from, row.query, webhooks[name](id(i, "webhook"), status, row.more))
			}
			log = append(log, logLine(id(i, "log"), apptest.Own, apptest.Outside, row.logged), logLine(id(i, "webhook"), apptest.Own, apptest.Outside, row.logged))
		}
		d.postLog(from, log...)
		for i, row := range rows {
			assert.Equal(t, []string{row.want, row.want}, []string{d.paid(id(i, "webhook")), d.paid(id(i, "log"))}, "%s: %+v", name, row)
		}
	}
	assert.Zero(t, d.Count("holds"))
	d.RequireBalanced()
}

func TestALogAndTheWebhooksTermsMeetInEitherOrder(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.rateWhatsApp()
	meta := d.Source("meta", whatsapp.Name)
	d.arrive(meta, "", webhooks[whatsapp.Name]("waiting", "delivered", ""))
	waiting, err := inbox.List(t.Context(), d.DB, inbox.Filter{Billing: inbox.AwaitingTerms}, query.Page{Limit: 10})
	require.NoError(t, err)
	assert.Len(t, waiting.Rows, 1)

	var log []string
	for _, id := range []string{"waiting", "free", "marketing"} {
		log = append(log, logLine(id, "12025550100", "12025550101", ",delivered,,,,,"))
	}
	assert.Equal(t, []string{"debited 3 -0.12"}, d.postLog(meta, log...))
	d.arrive(meta, "", webhooks[whatsapp.Name]("free", "sent", `,"pricing":{"billable":false}`),
		webhooks[whatsapp.Name]("marketing", "sent", `,"pricing":{"billable":true,"category":"marketing"}`))
	assert.Equal(t, []string{"0.04", "0.00", "0.07"}, []string{d.paid("waiting"), d.paid("free"), d.paid("marketing")})
	d.RequireBalanced()
}

func TestALogsAmountIsOurCostAndItsChargeIsThePrice(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	platform := d.Source("platform", standard.Name)
	assert.Equal(t, []string{"debited 2 -0.02"}, d.postLog(platform,
		logLine("dear", apptest.Own, apptest.Outside, ",sent,,,0.031,USD,"), logLine("cheap", apptest.Own, apptest.Outside, ",sent,,,0.003,USD,")))
	charged := d.compareAs(reconcile.Request{Source: platform.Source, Window: aroundNow()},
		"id,time,from,to,status,price,charge,currency\n"+logLine("charged", apptest.Own, apptest.Outside, "sent,0.031,0.06,USD"))
	assert.Equal(t, []string{"debited 1 -0.06"}, results(d.post(charged.ID)))
	assert.Equal(t, 2, d.Count("messages WHERE cost = 0.031"))

	// This one's cost is known from the log alone.
	d.twilio.Deliver(callback("logged", event.Sent))
	d.compare(strings.Replace(logRow(callback("logged", event.Sent), 1), "-0.004", "-0.011", 1))
	below, err := ledger.List(t.Context(), d.DB, ledger.Filter{View: ledger.BelowCost}, query.Page{Limit: 10})
	require.NoError(t, err)
	require.Len(t, below.Rows, 2)
	assert.Equal(t, []string{"0.011", "0.031"}, []string{below.Rows[0].Cost.String(), below.Rows[1].Cost.String()})
}

func TestALogTellsOfAFallBackWhoseWebhooksWereLost(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.Rate(event.Outbound, event.RCS, "", "0.05")
	id := sid("fell back")
	d.arrive(d.twilio, "account=acme", webhooks[twilio.Name](id, "sent", "From=rcs:agent&To=rcs:%2B12025550101"))
	row := logLine(id, apptest.Own, apptest.Outside, ",delivered,2,,,,")
	found := d.compareAs(reconcile.Request{Source: d.twilio.Source, Window: aroundNow()}, logHeader+row)
	assert.Zero(t, d.Count("logged_messages"), "the SMS's count is not the RCS message's")
	assert.Equal(t, 1, d.post(found.ID).Totals().Of(reconcile.Corrected).Items())
	assert.Equal(t, "0.02", d.paid(id))
	assert.Empty(t, d.postLog(d.twilio, row))
	d.RequireBalanced()
}

func TestAFallBackThatCostsTheSameOrHasNoRateIsPostedOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.Rate(event.Outbound, event.RCS, "", "0.02")
	var log []string
	for _, channel := range []string{"sms", "mms"} {
		d.arrive(d.twilio, "account=acme", webhooks[twilio.Name](sid(channel), "sent", "From=rcs:agent&To=rcs:%2B12025550101"))
		log = append(log, logLine(sid(channel), apptest.Own, apptest.Outside, channel+",delivered,2,,,,"))
	}
	assert.ElementsMatch(t, []string{"known 1 0.00", "no_rate 1 0.00"}, d.postLog(d.twilio, log...))
	again := d.compareAs(reconcile.Request{Source: d.twilio.Source, Window: aroundNow()}, logHeader+strings.Join(log, ""))
	assert.Equal(t, map[reconcile.Class]int{reconcile.Matched: 1, reconcile.Differs: 1}, again.Summary.V.Counts, "one is held")
	assert.Equal(t, "-0.04", d.Balance(apptest.Acme))
}

func TestALogTellsACategoryThatNoWebhookDid(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.rateWhatsApp()
	var log []string
	for _, category := range []string{"marketing", "utility"} {
		d.arrive(d.twilio, "", webhooks[twilio.Name](sid(category), "delivered", "From=whatsapp:%2B12025550100&To=whatsapp:%2B12025550101"))
		log = append(log, logLine(sid(category), apptest.Own, apptest.Outside, "whatsapp,delivered,,"+category+",,,"))
	}
	assert.Equal(t, []string{"corrected 1 -0.03"}, d.postLog(d.twilio, log...))
	assert.Equal(t, []string{"0.07", "0.04"}, []string{d.paid(sid("marketing")), d.paid(sid("utility"))})
	assert.Empty(t, d.postLog(d.twilio, log...))
	d.RequireBalanced()
}

func TestAPersonWhoHidesTheirNumberKeepsOneThread(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	meta := d.Source("meta", whatsapp.Name)
	says := func(id, from string) string {
		return whatsappUpdate(`"messages":[{"id":"` + id + `","type":"text","text":{"body":"Hi"},"from_user_id":"GB.1349"` + from + `}]`)
	}
	d.arrive(meta, "", says("hidden", ""), says("shown", `,"from":"447700900123"`), says("hidden again", ""))
	assert.Equal(t, []int{1, 3}, []int{d.Count("threads"), d.Count("messages WHERE outside_address = '+447700900123'")})
	d.RequireBalanced()

	d.Account("next")
	_, err := account.MoveNumber(t.Context(), d.DB, apptest.Actor, string(apptest.Own), "next", time.Time{})
	require.NoError(t, err)
	d.arrive(meta, "", says("to the next owner", ""))
	assert.Equal(t, 1, d.Count("threads WHERE account = 'next' AND outside_address = 'GB.1349'"), "who never had the number")
}

func TestAStandInGivesWayToTheContentInEitherOrder(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.Rate(event.Inbound, event.WhatsApp, "", "0.003")
	meta := d.Source("meta", whatsapp.Name)
	says := func(id, content string) string {
		return whatsappUpdate(`"messages":[{"id":"` + id + `","from":"447700900123",` + content + `}]`)
	}
	const unavailable, whole = `"type":"unsupported","errors":[{"code":131060}]`, `"type":"text","text":{"body":"Hi"}`
	d.arrive(meta, "", says("a", unavailable), says("a", whole), says("b", whole), says("b", unavailable))
	assert.Equal(t, []int{2, 2}, []int{d.Count("messages"), d.Count("messages WHERE text = 'Hi' AND NOT stand_in")})
	assert.Equal(t, []string{"0.003", "0.003"}, []string{d.paid("a"), d.paid("b")})
}
