package catalog_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
)

const sms, mms = "SM00000000000000000000000000000001", "MM00000000000000000000000000000001"

func twilioStatus(query, word, fields, key, want string) payloadCase {
	return payloadCase{"twilio", query, "MessageSid=" + sms + "&MessageStatus=" + word + "&" + fields, sms + ":" + key + " message." + want}
}

// twilioContent is an incoming WhatsApp message.
func twilioContent(fields, want string) payloadCase {
	return payloadCase{"twilio", "", "MessageSid=" + sms + "&AccountSid=AC1&SmsStatus=received&From=whatsapp:A&To=whatsapp:B&ProfileName=Ann&" + fields,
		sms + ":received message.received " + sms + " whatsapp A>B " + want}
}

var twilioCases = []payloadCase{
	{"twilio", "?account=a&segments=3", "MessageSid=" + mms + "&MessageStatus=accepted&To=B", mms + ":accepted message.queued " + mms + " account=a mms >B segments=3"},
	{"twilio", "?segments=x", "MessageSid=" + mms + "&MessageStatus=sent&To=B", mms + ":sent malformed segments"},
	{"twilio", "", "MessageSid=" + mms + "&MessageStatus=receiving", mms + ":receiving dropped"},
	{"twilio", "", "MessageSid=" + mms + "M&MessageStatus=sent&To=B", mms + "M:sent malformed MessageSid"},
	{"twilio", "", "MessageSid=" + mms + "&To=B", "malformed MessageStatus"},
	{"twilio", "", "MessageSid=" + mms + "&Body=&To=B", mms + ":received malformed From"},
	{"twilio", "", "CallSid=CA1", "CA1 dropped"},
	{"twilio", "", "MessageSid=" + mms + "&Body=%00&From=whatsapp:%2B5215512345678&To=B&MediaUrl0=u&MediaContentType0=image/png",
		mms + ":received message.received " + mms + " whatsapp +525512345678>B text=\ufffd media=[{u image/png }] charge=due"},

	twilioStatus("", "scheduled", "From=A&To=B", "scheduled", "queued "+sms+" sms A>B"),
	twilioStatus("", "queued", "From=A&To=B", "queued", "queued "+sms+" sms A>B"),
	twilioStatus("", "sending", "From=A&To=B", "sending", "queued "+sms+" sms A>B"),
	twilioStatus("", "canceled", "To=B", "canceled", "failed "+sms+" sms >B"),
	twilioStatus("", "failed", "From=A&To=B", "failed", "failed "+sms+" sms A>B"),
	twilioStatus("", "partially_delivered", "From=A&To=B", "partially_delivered", "sent "+sms+" sms A>B charge=due"),
	twilioStatus("", "undelivered", "From=A&To=B", "undelivered", "undelivered "+sms+" sms A>B charge=due"),
	twilioStatus("", "delivered", "", "delivered", "delivered "+sms+" sms > charge=due"),
	twilioStatus("", "sent", "From=whatsapp:A&To=whatsapp:B", "sent", "sent "+sms+" whatsapp A>B"),
	twilioStatus("", "sent", "ChannelPrefix=whatsapp", "sent", "sent "+sms+" whatsapp >"),
	twilioStatus("", "undelivered", "To=whatsapp:B", "undelivered", "undelivered "+sms+" whatsapp >B"),
	twilioStatus("?category=Marketing", "read", "To=whatsapp:GB.1349&ExternalUserId=whatsapp:GB.1349", "read",
		"read "+sms+" whatsapp >GB.1349 charge=due terms={false marketing}"),
	twilioStatus("", "delivered", "To=whatsapp:%2B447700900123&ExternalUserId=whatsapp:GB.1349", "delivered",
		"delivered "+sms+" whatsapp >+447700900123 user=GB.1349 charge=due"),
	twilioStatus("?segments=3", "sent", "From=rcs:shop&To=%2B12025550101", "sent:rcs", "sent "+sms+" rcs shop>+12025550101 charge=due"),
	twilioStatus("?segments=3", "sent", "From=A&To=%2B12025550101", "sent", "sent "+sms+" sms A>+12025550101 segments=3 charge=due"),
	twilioStatus("", "read", "From=rcs:shop&To=rcs:%2B12025550101&NumSegments=2", "read:rcs", "read "+sms+" rcs shop>+12025550101 segments=2 charge=due"),
	twilioStatus("", "read", "From=rcs:shop&To=rcs:%2B447700900123&NumSegments=2", "read:rcs", "read "+sms+" rcs shop>+447700900123 charge=due"),
	twilioStatus("", "received", "From=rcs:%2B12025550101&To=rcs:shop&NumSegments=2&MediaUrl0=u", "received",
		"received "+sms+" rcs +12025550101>shop media=[{u  }] charge=due"),
	twilioStatus("", "received", "From=A&To=B&Body=", "received", "received "+sms+" sms A>B charge=due"),
	{"twilio", "", "MessageSid=" + sms + "&Body=Hi&From=A", sms + ":received malformed To"},

	twilioContent("MessageType=text&Body=Hi", "text=Hi charge=due"),
	twilioContent("MessageType=button&Body=Yes&ButtonText=Yes&ButtonPayload=y", "text=Yes charge=due"),
	twilioContent("MessageType=button&ButtonText=Yes", "text~Yes charge=due"),
	twilioContent("MessageType=interactive&ListTitle=Large", "text~Large charge=due"),
	twilioContent("MessageType=location&Latitude=1.5&Longitude=-2&Label=Pier", "text~Pier, 1.5, -2 charge=due"),
	twilioContent("MessageType=interactive&InteractiveData="+url.QueryEscape(`{"flowResponse":{"flow_token":"t","size":"L"}}`), "text~[Form reply] size: L charge=due"),
	twilioContent("Body=Sent&FlowData="+url.QueryEscape(`{"size":"L"}`), "text~Sent\n[Form reply] size: L charge=due"),
	twilioContent("MessageType=poll&Question=Tea%3F", "text~[Poll] Question: Tea? charge=due"),
	twilioContent("MessageType=order", "text~[Order] charge=due"),
	{"twilio", "", "MessageSid=" + sms + "&SmsStatus=received&From=whatsapp:A&To=whatsapp:B&MessageType=unsupported",
		sms + ":received:unavailable message.received " + sms + " whatsapp A>B text~[Unsupported message] stand-in charge=due"},
	twilioContent("MessageType=edit&Body=Hi", "text~[Edited] Hi charge=due terms={true }"),
	twilioContent("MessageType=revoke", "text~[Message deleted] charge=due terms={true }"),
}

func streamEvent(kind, fields string) string {
	return `{"specversion":"1.0","id":"EZ1","type":"com.twilio.messaging.` + kind + `","data":{"messageSid":"` + sms + `","from":"A","to":"B"` + fields + `}}`
}

var streamCases = []payloadCase{
	{"twilio", "", `[]`, "dropped"},
	{"twilio", "", `[{`, "malformed body"},
	{"twilio", "", `{"event_type":"click"}`, "dropped"},
	{"twilio", "?account=a", "[" + streamEvent("message.sent", `,"numberOfSegments":3,"body":"Hi"`) + `,7,` + streamEvent("compliance.brand-registered", "") + "]",
		sms + ":sent:stream message.sent " + sms + " account=a sms A>B text=Hi segments=3 charge=due | malformed body[1] | EZ1 dropped"},
	{"twilio", "", streamEvent("message.failed", `,"errorCode":30008`), sms + ":failed:stream message.failed " + sms + " sms A>B error=30008"},
	{"twilio", "", streamEvent("message.queued", `,"statusCallBackUrl":"https://other.example.com/?account=x"`), sms + ":queued:stream message.queued " + sms + " sms A>B"},
	{"twilio", "", streamEvent("inbound-message.received", `,"numMedia":1`),
		sms + ":received:stream:unavailable message.received " + sms + " sms A>B text~[Attachment] stand-in charge=due"},
	{"twilio", "", `[{"type":"com.twilio.messaging.message.sent","data":{"messageSid":"x"}}]`, "x:sent:stream malformed body[0].data.messageSid"},
}

func TestAStreamTellsOfTheSameMessageUnderItsOwnKey(t *testing.T) {
	t.Parallel()
	const query = "?account=a&segments=2&category=utility"
	for _, test := range []struct{ query, form, stream string }{
		{query, "MessageStatus=delivered", streamEvent("message.delivered", `,"body":"Hi","numberOfSegments":3,"statusCallBackUrl":"`+endpoint+query+`#rc=5"`)},
		{"", "Body=Hi&NumSegments=1", streamEvent("inbound-message.received", `,"body":"Hi","numSegments":1,"numMedia":0`)},
	} {
		form := only(t, parse(t, "twilio", test.query, "MessageSid="+sms+"&From=A&To=B&"+test.form))
		stream := only(t, parse(t, "twilio", "?bodySHA256=00", "["+test.stream+"]"))
		assert.NotEqual(t, form.ID, stream.ID)
		assert.Equal(t, form.Facts.Account, stream.Facts.Account)
		assert.Equal(t, form.Facts.Message.Terms, stream.Facts.Message.Terms)
		assert.Equal(t, form.Facts.Message.ID, stream.Facts.Message.ID)
	}
}
