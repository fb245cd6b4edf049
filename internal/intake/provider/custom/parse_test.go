package custom_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/value/event"
)

const reserved = "rsv_01jz0000000000000000000000"

// spell writes what an item states, leaving out what it does not.
func spell(item event.Item) string {
	switch {
	case item.Malformed != nil:
		return "refused: " + item.Malformed.Error()
	case item.Facts == nil:
		return "dropped: " + item.Dropped
	}
	facts, m := item.Facts, item.Facts.Message
	words := []string{item.ID, string(m.Status), string(m.Channel), string(m.From) + ">" + string(m.To)}
	add := func(stated bool, format string, args ...any) {
		if stated {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	add(m.Charge == event.ChargeNone, "free")
	add(m.Segments > 0, "×%d", m.Segments)
	add(m.Text != "", "%q", m.Text)
	add(len(m.Attachments) > 0, "files=%d", len(m.Attachments))
	add(m.Alias != "", "group=%s", m.Alias)
	add(m.ErrorCode != "", "error=%s", m.ErrorCode)
	add(m.Reservation != "", "reserved")
	add(facts.Account != "", "account=%s", facts.Account)
	add(facts.Cost != nil, "cost=%v %s", facts.Cost, facts.CostCurrency)
	add(!facts.OccurredAt.IsZero(), "at %s", facts.OccurredAt.Format(time.DateTime))
	return strings.Join(words, " ")
}

type readCase struct{ query, body, want string }

func (c readCase) request() provider.Request {
	return provider.Request{URL: "https://hooks.example.com/webhooks/a?" + c.query, Body: []byte(c.body)}
}

func check(t *testing.T, p *custom.Provider, cases []readCase) {
	t.Helper()
	for _, test := range cases {
		var got []string
		for _, item := range p.Parse(test.request(), provider.Settings{}) {
			got = append(got, spell(item))
		}
		assert.Equal(t, test.want, strings.Join(got, "\n"), "%.200s %.200s", test.query, test.body)
	}
}

var presetCases = map[custom.Preset][]readCase{
	"infobip": {
		{"", `{"results": [
			{"messageId": "a", "to": "447700900123", "sender": "Bakery", "messageCount": 2, "sentAt": "2026-01-05T11:00:00.000+0100", "callbackData": "` + reserved + `",
			 "price": {"pricePerMessage": 0.04, "currency": "EUR"}, "status": {"groupName": "DELIVERED"}, "error": {"id": 0}},
			{"messageId": "b", "to": "447700900123", "smsCount": 1, "status": {"groupName": "REJECTED"}, "error": {"id": 351}},
			{"messageId": "c", "from": "447700900123", "to": "12025550100", "text": "Hi", "smsCount": 1, "receivedAt": "2026-01-05T10:00:00.000+0000"}], "messageCount": 3}`,
			"a:DELIVERED delivered sms Bakery>+447700900123 ×2 reserved cost=0.04 EUR at 2026-01-05 10:00:00\n" +
				"b:REJECTED failed sms >+447700900123 free ×1 error=351\n" +
				`c:received received sms +447700900123>+12025550100 ×1 "Hi" at 2026-01-05 10:00:00`},
		{"", `{"results": [{"messageId": "d", "from": "12025550101", "to": "12025550100", "message": [{"url": "https://x.test/1"}, {"value": "Look"}]}]}`,
			`d:received received mms +12025550101>+12025550100 "Look" files=1`},
	},
	"sinch": {
		{"account=acme", `{"type": "recipient_delivery_report_sms", "batch_id": "b", "recipient": "+447700900123", "status": "Dispatched", "code": 401, "number_of_message_parts": 3}`,
			"b:447700900123:Dispatched sent sms >+447700900123 ×3 group=b account=acme"},
		{"", `{"type": "mo_media", "id": "m", "from": "12025550101", "to": "12025550100", "body": {"message": "Look", "media": [{"url": "https://x.test/1"}]}}`,
			`m:received received mms +12025550101>+12025550100 "Look" files=1`},
		{"", `{"type": "delivery_report_sms", "batch_id": "b", "statuses": [{"status": "Delivered", "count": 3}]}`, "dropped: The event fits none of the mapping's shapes."},
	},
	"bandwidth": {
		{"", `[{"type": "message-failed", "to": "+12025550101", "errorCode": 4720, "message": {"id": "g", "from": "+12025550100", "to": ["+12025550101", "+12025550102"]}},
			{"type": "message-failed", "to": "+12025550102", "errorCode": 4303, "message": {"id": "g", "from": "+12025550100", "to": ["+12025550101", "+12025550102"]}},
			{"type": "message-delivered", "to": "+12025550101", "message": {"id": "s", "from": "+12025550100", "to": ["+12025550101"], "segmentCount": 2, "media": [], "tag": "ours"}},
			{"type": "message-received", "to": "+12025550100", "message": {"id": "i", "from": "+12025550101", "owner": "+12025550100", "media": ["https://x.test/1"]}}]`,
			"g:+12025550101:message-failed undelivered mms +12025550100>+12025550101 group=g error=4720\n" +
				"g:+12025550102:message-failed failed mms +12025550100>+12025550102 free group=g error=4303\n" +
				"s:+12025550101:message-delivered delivered sms +12025550100>+12025550101 ×2 group=s\n" +
				"i:message-received received mms +12025550101>+12025550100 files=1"},
	},
	"vonage-sms": {
		{"messageId=a&msisdn=447700900123&to=Bakery&status=delivered&price=0.03330000&err-code=0&message-timestamp=2026-01-05+10%3A00%3A00", "",
			"a:delivered delivered sms Bakery>+447700900123 ×1 cost=0.0333 EUR at 2026-01-05 10:00:00"},
		{"", "messageId=b&msisdn=447700900123&to=12025550100&type=unicode&text=%D7%A9;&concat=true", `b:received received sms +447700900123>+12025550100 ×1 "ש;"`},
	},
	"jasmin": {
		{"reservation=" + reserved, "id=a&level=1&message_status=ESME_ROK", "a:ESME_ROK sent sms > reserved"},
		{"", "id=a&level=1&message_status=ESME_RINVDSTADR", "a:failed failed sms > free error=ESME_RINVDSTADR"},
		{"", "id=a&level=1&message_status=ESME_RTHROTTLED", "a:ESME_RTHROTTLED queued sms > free"},
		{"from=Bakery&to=447700900123", "id=a&level=2&message_status=UNDELIV&err=001&text=First+twenty", "a:UNDELIV undelivered sms Bakery>+447700900123 error=001"},
		{"id=b&from=447700900123&to=1234&coding=%08&content=%05%E9%00%20%D8%3D%DC%4D", "", `b:received received sms +447700900123>1234 "ש 👍"`},
		{"id=b&from=447700900123&to=1234&coding=3&content=Caf%E9", "", `b:received received sms +447700900123>1234 "Café"`},
		{"id=b&from=447700900123&to=1234&coding=%00&content=a%00b+f~r+5%1Be", "", `b:received received sms +447700900123>1234 "a@b für 5€"`},
		{"id=b&from=447700900123&to=1234&coding=0&content=Caf%C3%A9", "", `b:received received sms +447700900123>1234 "Café"`},
	},
	"kannel": {
		{"status=34&id=a&from=Bakery&to=%2B447700900123&time=1767607200&segments=2", "", "a:34 undelivered sms Bakery>+447700900123 ×2 at 2026-01-05 10:00:00"},
		{"status=%d&id=a&from=%P&to=%p", "", `refused: URL: has parameters that cannot be read: invalid URL escape "%d"`},
		{"id=a&from=Bakery&to=447700900123", "", "refused: status: is required"},
	},
}

func TestPresetsReadTheirProviders(t *testing.T) {
	t.Parallel()
	for _, preset := range custom.Presets {
		require.NotEmpty(t, presetCases[preset])
		check(t, preset.Provider(), presetCases[preset])
	}
}

func mustRead(t testing.TB, mapping custom.Document) *custom.Provider {
	t.Helper()
	p, err := custom.Read(mapping)
	require.NoError(t, err)
	return p
}

func TestAnEventThatDoesNotFitNamesItsFieldAndLeavesTheOthers(t *testing.T) {
	t.Parallel()
	p := mustRead(t, document(token, `"events": "data.list"`, `"statuses": {"OK": "sent", "IN": "received"}`,
		`"fields": {"message_id": "{job}/{n}", "event_id": "e", "status": "s", "from": "a\\.b", "to": ["to", "?to"], "time": "t", "segments": "\\#"}`))
	list := func(events ...string) string { return `{"data": {"list": [` + strings.Join(events, ",") + `]}}` }
	const good = `{"job": 12345678901234567890, "n": 0, "s": "ok"}`
	check(t, p, []readCase{
		{"", list(`{"job": "j", "s": "OK"}`, good, `7`),
			"refused: data.list[0].n (message_id): is required\n12345678901234567890/0:ok sent sms >\nrefused: data.list[2].job (message_id): is required"},
		{"", list(`{"job": "j", "n": 1, "s": "IN", "a.b": "x"}`), "refused: data.list[0].to: is required"},
		{"", list(`{"job": "j", "n": 1, "s": "OK", "e": "j/1"}`), "j/1:OK sent sms >"},
		{"to=y", list(`{"job": "j", "n": 1, "s": "IN", "a.b": "x", "e": 9, "t": 1767607200123}`), "9 received sms x>y at 2026-01-05 10:00:00"},
		{"", list(`{"job": "j", "n": 1, "s": "OK", "to": ["x"], "#": 2}`), "j/1:OK sent sms >x ×2"},
		{"", list(`{"job": "j", "n": 1, "s": "OK", "to": ["x", "y"]}`), "refused: data.list[0].to: must be one string or number, not a list or an object"},
		{"", list(`{"job": "j", "n": 1, "s": "sent"}`), `dropped: The status "sent" is not among the mapping's statuses.`},
		{"", `{"data": {"list": ` + good + `}}`, "12345678901234567890/0:ok sent sms >"},
		{"", list(), "dropped: The request's list of events is empty."},
		{"", `{"data": {}}`, "refused: data.list: is required, as it holds the events"},
		{"", `{"data"`, "refused: body: is not valid JSON"},
		{"", list(slices.Repeat([]string{good}, custom.MaxEvents+1)...), "refused: data.list: holds more than the limit of 5000 events"},
	})
	assert.Len(t, p.Parse(readCase{body: list(slices.Repeat([]string{good}, custom.MaxEvents)...)}.request(), provider.Settings{}), custom.MaxEvents)
}

func TestAPathIsNeverAQuery(t *testing.T) {
	t.Parallel()
	for _, written := range []string{"list.#(a==1).a", "li*", "list|0|a", "@this", "list.@reverse.0.a", "!1", "[list]"} {
		p := mustRead(t, fields(fmt.Sprintf(`"message_id": %q`, written)))
		check(t, p, []readCase{{"", `{"s": "sent", "list": [{"a": 1}]}`, "refused: " + written + " (message_id): is required"}})
	}
}

func TestUnsignedParametersAreNotAFormsFields(t *testing.T) {
	t.Parallel()
	for signed, want := range map[string]string{"{body}": "a:sent sent sms >", "{url}{body}": "a:sent sent sms > account=other"} {
		p := mustRead(t, document(`"auth": {"kind": "hmac", "header": "S", "signed": "`+signed+`"}`, `"format": "form"`,
			`"fields": {"message_id": "id", "status": "s", "account": "account"}`))
		check(t, p, []readCase{{"account=other&id=b", "id=a&s=sent", want}})
	}
}

func TestAConstantCodingIsTheDefaultAlphabet(t *testing.T) {
	t.Parallel()
	p := mustRead(t, document(token, `"format": "form"`, `"fields": {"message_id": "id", "text": "t", "coding": "c"}`, `"constants": {"status": "sent", "coding": "ISO-8859-1"}`))
	check(t, p, []readCase{{"id=a&c=%00&t=a@b", "", `a:sent sent sms > "a@b"`}, {"id=a&c=8&t=%00a", "", `a:sent sent sms > "a"`}})
}
