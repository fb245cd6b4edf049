package catalog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

func parse(t *testing.T, name provider.Name, query, body string) []event.Item {
	t.Helper()
	request := provider.Request{URL: endpoint + query, Header: header("webhook-id", "e"), Body: []byte(body)}
	items := find(t, name).Parse(request, provider.Settings{})
	requireSound(t, items)
	return items
}

// summarize puts what each item states on one line.
func summarize(items []event.Item) (lines []string) {
	for _, item := range items {
		line := item.ID
		add := func(label string, value any) {
			if text := fmt.Sprint(value); text != "" && text != "0" && text != "[]" {
				line += " " + label + text
			}
		}
		switch facts := item.Facts; {
		case item.Malformed != nil:
			add("malformed ", fault.As(item.Malformed).Field)
		case facts == nil:
			add("", "dropped")
		default:
			add("", facts.Type())
			add("", facts.SubjectID())
			add("account=", facts.Account)
			if facts.Amount != nil {
				add("amount=", facts.Amount.String()+string(facts.Currency))
			}
			if facts.Cost != nil {
				add("cost=", facts.Cost.String()+string(facts.CostCurrency))
			}
			if payment := facts.Payment; payment != nil {
				add("topup=", payment.TopUp)
				add("reversal=", payment.Reversal)
				add("payer=", payment.Payer)
				break
			}
			message := facts.Message
			add("", message.Channel)
			add("", message.From+">"+message.To)
			add("user=", message.UserID)
			// A tilde marks our own wording.
			add(map[bool]string{false: "text=", true: "text~"}[message.Described], message.Text)
			if message.StandIn {
				add("", "stand-in")
			}
			add("media=", message.Attachments)
			add("segments=", message.Segments)
			add("error=", message.ErrorCode)
			add("charge=", message.Charge)
			if message.Terms != nil {
				add("terms=", wordTerms(message.Terms))
			}
		}
		lines = append(lines, strings.TrimPrefix(line, " "))
	}
	return lines
}

// A payloadCase wants its items' summaries joined by " | ".
type payloadCase struct {
	provider          provider.Name
	query, body, want string
}

func standardCase(kind, data, want string) payloadCase {
	return payloadCase{"standard", "", `{"type":"` + kind + `","data":` + data + `}`, want}
}

func sentCase(fields, want string) payloadCase {
	return standardCase("message.sent", `{"message_id":"m","from":"A","to":"B",`+fields+`}`, want)
}

func telnyxCase(fields, want string) payloadCase {
	return payloadCase{"telnyx", "", `{"data":{"id":"e","event_type":"message.finalized","payload":{"id":"m",` + fields + `}}}`, want}
}

func vonageCase(fields, want string) payloadCase {
	return payloadCase{"vonage", "", `{"message_uuid":"m","from":"4520123456","to":"B",` + fields + `}`, want}
}

func whatsappCase(lists, want string) payloadCase {
	return payloadCase{"whatsapp", "", `{"object":"whatsapp_business_account","entry":[{"changes":[{"field":"messages","value":` +
		`{"metadata":{"display_phone_number":"15550100"},` + lists + `}}]}]}`, want}
}

func stripeCase(kind, object, want string) payloadCase {
	return payloadCase{"stripe", "", `{"id":"e","livemode":false,"type":"` + kind + `","data":{"object":{` + object + `}}}`, want}
}

var payloadCases = slices.Concat(commonCases, twilioCases, streamCases, telnyxCases, vonageCases, whatsappCases)

var commonCases = []payloadCase{
	{"standard", "", ``, "e malformed body"},
	{"standard", "", `[]`, "e malformed body"},
	{"standard", "", `{}`, "e malformed type"},
	{"standard", "", `{"type":5}`, "e malformed type"},
	{"standard", "", `{"type":"message.sent","data":{},"timestamp":"1969-12-31T23:59:59Z"}`, "e malformed timestamp"},
	{"standard", "", `{"type":"message.sent","data":{},"timestamp":"9999-12-31T23:59:59-05:00"}`, "e malformed timestamp"},
	standardCase("contact.updated", `[1],"timestamp":{}`, "e dropped"),
	standardCase("message.sent", `null`, "e malformed data"),
	standardCase("message.sent", `"x"`, "e malformed data"),
	standardCase("message.sent", `{"message_id":7}`, "e malformed data.message_id"),
	standardCase("message.sent", `{"message_id":"a\u0000"}`, "e malformed data.message_id"),
	standardCase("message.sent", `{"message_id":"a\ud800"}`, "e malformed data.message_id"),
	standardCase("message.sent", `{"message_id":"`+strings.Repeat("a", 256)+`"}`, "e malformed data.message_id"),
	standardCase("message.sent", `{"message_id":"m","from":"A"}`, "e malformed data.to"),
	standardCase("payment.succeeded", `{"payment_id":"p","account":"a","amount":0,"currency":"usd"}`, "e payment.succeeded p account=a amount=0.00USD"),
	standardCase("payment.succeeded", `{"payment_id":"p","account":"a","amount":" ","currency":"usd"}`, "e malformed data.amount"),
	standardCase("payment.succeeded", `{"payment_id":"p","account":"a","amount":1}`, "e malformed data.currency"),
	standardCase("payment.succeeded", `{"payment_id":"p","amount":1,"currency":"USD"}`, "e malformed data.account"),
	sentCase(`"text":null,"amount":null,"account":null,"segments":null,"channel":null`, "e message.sent m sms A>B charge=due"),
	sentCase(`"amount":123456789012345.12345678,"channel":"RCS","error_code":7`, "e message.sent m amount=123456789012345.12345678 rcs A>B error=7 charge=due"),
	sentCase(`"amount":7.9e-3,"segments":2.0`, "e message.sent m amount=0.0079 sms A>B segments=2 charge=due"),
	sentCase(`"text":"a\u0000b\ud83d\u0041`+"\xff"+`"`, "e message.sent m sms A>B text=a\ufffdb\ufffdA\ufffd charge=due"),
	sentCase(`"amount":"-0.01"`, "e malformed data.amount"),
	sentCase(`"amount":0.000000001`, "e malformed data.amount"),
	sentCase(`"amount":true`, "e malformed data.amount"),
	sentCase(`"segments":-1`, "e malformed data.segments"),
	sentCase(`"segments":1.5`, "e malformed data.segments"),
	sentCase(`"segments":1001`, "e malformed data.segments"),
	sentCase(`"currency":"dollars"`, "e malformed data.currency"),
	sentCase(`"amount":"0.06","currency":"usd","cost":0.031`, "e message.sent m amount=0.06USD cost=0.031USD sms A>B charge=due"),
	sentCase(`"currency":"USD","cost":"0","cost_currency":"eur"`, "e message.sent m cost=0.00EUR sms A>B charge=due"),
	sentCase(`"cost":"0.5","category":" Marketing"`, "e message.sent m cost=0.50 sms A>B charge=due terms={false marketing}"),
	sentCase(`"channel":"rcs","segments":3`, "e message.sent m rcs A>B segments=3 charge=due"),
	sentCase(`"cost":-1`, "e malformed data.cost"),
	sentCase(`"cost":1,"cost_currency":"euros"`, "e malformed data.cost_currency"),
	sentCase(`"category":7`, "e malformed data.category"),
	sentCase(`"account":{}`, "e malformed data.account"),

	stripeCase("payment_intent.succeeded", `"id":"pi","amount":900,"amount_received":500,"currency":"jpy","customer":"cus"`, "e payment.succeeded pi amount=500.00JPY payer=cus"),
	stripeCase("payment_intent.succeeded", `"id":"pi","amount_received":500,"currency":"isk","customer":null`, "e payment.succeeded pi amount=5.00ISK"),
	stripeCase("payment_intent.succeeded", `"id":"pi","amount_received":5120,"currency":"kwd"`, "e payment.succeeded pi amount=5.12KWD"),
	stripeCase("payment_intent.succeeded", `"id":"pi","amount_received":5.5,"currency":"usd"`, "e malformed data.object.amount_received"),
	stripeCase("checkout.session.completed", `"payment_status":"paid","payment_intent":"pi","amount_total":1,"currency":"usd","client_reference_id":"a"`, "e payment.succeeded pi account=a amount=0.01USD"),
	stripeCase("checkout.session.completed", `"payment_status":"paid","payment_intent":null`, "e dropped"),
	stripeCase("refund.updated", `"id":"re","status":"pending","payment_intent":"pi"`, "e dropped"),
	stripeCase("charge.dispute.funds_withdrawn", `"id":"dp","payment_intent":"pi","amount":100,"currency":"eur"`, "e payment.reversed dp amount=1.00EUR topup=pi"),
	stripeCase("charge.dispute.funds_reinstated", `"id":"dp","payment_intent":"pi","amount":100,"currency":"eur"`, "e payment.reinstated dp:reinstated amount=1.00EUR topup=pi reversal=dp"),
	{"stripe", "", `{"id":"e","livemode":true,"type":"payment_intent.succeeded","data":{}}`, "e dropped"},
}

func TestPayloads(t *testing.T) {
	t.Parallel()
	for _, test := range payloadCases {
		got := summarize(parse(t, test.provider, test.query, test.body))
		assert.Equal(t, test.want, strings.Join(got, " | "), "%s: %s", test.provider, test.body)
	}
}

func TestTimesAreReadInUTC(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`"2026-01-05T12:00:00+02:00"`, `"2026-01-05T10:00:00.000"`, `"2026-01-05 11:00:00 +0100"`, `1767607200`, `"1767607200"`,
	} {
		item := only(t, parse(t, "standard", "", `{"type":"message.sent","timestamp":`+text+`,"data":{"message_id":"m","from":"A","to":"B"}}`))
		assert.Equal(t, time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC), item.Facts.OccurredAt, text)
	}
}

func TestOversizedShapesAreRefusedByName(t *testing.T) {
	t.Parallel()
	for _, test := range []payloadCase{
		{"standard", "", strings.Repeat("[", 4<<20), "e malformed body"},
		{"twilio", "", "[" + strings.Repeat("{},", 100_000) + "{}]", "malformed body"},
		whatsappCase(`"statuses":[`+strings.Repeat("{},", 100_000)+`{}]`, "malformed entry"),
		telnyxCase(`"to":[`+strings.Repeat("{},", 100_000)+`{}]`, "e malformed data.payload.to"),
	} {
		assert.Equal(t, []string{test.want}, summarize(parse(t, test.provider, "", test.body)))
	}
}
