package catalog_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func telnyxEvent(kind, fields, want string) payloadCase {
	return payloadCase{"telnyx", "", `{"data":{"id":"e","event_type":"` + kind + `","payload":{"id":"m",` + fields + `}}}`, want}
}

func telnyxStatus(word, want string) payloadCase {
	return telnyxCase(`"type":"SMS","to":[{"phone_number":"B","status":"`+word+`"}]`, "e message."+want)
}

func telnyxRCS(body, want string) payloadCase {
	return telnyxEvent("message.received", `"type":"RCS","from":{"phone_number":"+12025550101"},"to":[{"agent_id":"shop"}],"parts":2,"body":`+body,
		"e message.received m rcs +12025550101>shop "+want+" charge=due")
}

func telnyxWhatsApp(kind, fields, want string) payloadCase {
	return telnyxEvent("message."+kind, `"type":"WHATSAPP","from":{"phone_number":"A"},"to":"B",`+fields, "e message."+want)
}

var telnyxCases = []payloadCase{
	telnyxCase(`"cost":null,"cc":5,"errors":[{"code":"40008"}],"to":[{"phone_number":"B","status":"delivery_failed"}]`, "e message.undelivered m sms >B error=40008 charge=due"),
	telnyxCase(`"media":[{"url":"u","content_type":null}],"to":[{"phone_number":"B","status":"expired"}]`, "e message.failed m sms >B media=[{u  }]"),
	telnyxCase(`"to":[{"phone_number":"B","status":"novel"}]`, "e dropped"),
	telnyxCase(`"to":[]`, "e malformed data.payload.to"),
	telnyxCase(`"cost":{"amount":"1"},"to":[{"phone_number":"B","status":"sent"},7,{"phone_number":"C","status":"sent"}]`,
		"e:B message.sent m:B sms >B charge=due | malformed data.payload.to[1] | e:C message.sent m:C sms >C charge=due"),

	telnyxStatus("queued", "queued m sms >B"),
	telnyxStatus("sending", "queued m sms >B"),
	telnyxStatus("sending_failed", "failed m sms >B"),
	telnyxStatus("failed", "failed m sms >B"),
	telnyxStatus("gw_reject", "failed m sms >B"),
	telnyxStatus("gw_timeout", "failed m sms >B"),
	telnyxStatus("delivery_unconfirmed", "sent m sms >B charge=due"),
	telnyxStatus("dlr_unconfirmed", "sent m sms >B charge=due"),
	telnyxStatus("dlr_timeout", "sent m sms >B charge=due"),
	telnyxStatus("delivered", "delivered m sms >B charge=due"),
	telnyxCase(`"type":"MMS","group_message_id":"g","to":[{"phone_number":"B","status":"unknown"}]`, "e message.sent m:B mms >B charge=due"),
	telnyxCase(`"to":[{"phone_number":"B"}]`, "e malformed data.payload.to[0].status"),
	telnyxCase(`"to":[{"status":"delivered"}]`, "e message.delivered m sms > charge=due"),
	telnyxCase(`"group_message_id":"g","to":[{"status":"delivered"}]`, "e malformed data.payload.to[0].phone_number"),
	telnyxEvent("message.link_click", `"to":"B"`, "e dropped"),
	telnyxEvent("whatsapp.account.update", `"event":"PARTNER_REMOVED"`, "e dropped"),
	telnyxEvent("message.received", `"to":[{"phone_number":"B"}]`, "e malformed data.payload.from.phone_number"),
	telnyxEvent("message.received", `"from":{"phone_number":"A"}`, "e malformed data.payload.to[0].phone_number"),
	telnyxEvent("message.received", `"type":"MMS","from":{"phone_number":"A"},"to":[{"phone_number":"B"}],"subject":"Menu"`,
		"e message.received m mms A>B text~Menu charge=due"),

	telnyxEvent("message.read", `"type":"RCS","from":{"agent_id":"shop"},"to":[{"phone_number":"B","status":"delivered"}],"body":{"text":"Hi"}`,
		"e message.read m rcs shop>B text~Hi charge=due"),
	telnyxEvent("message.sent", `"type":"RCS","to":[{"phone_number":"+12025550101"}],"parts":2,"body":{"content_message":{"rich_card":{"title":"Sale"}}}`,
		"e message.sent m rcs >+12025550101 text~[Rich card] title: Sale charge=due"),
	telnyxRCS(`{"text":"Hi"}`, "text~Hi segments=2"),
	telnyxRCS(`{"suggestion_response":{"text":"Yes","postback_data":"y"}}`, "text~Yes segments=2"),
	telnyxRCS(`{"location":{"latitude":1.5,"longitude":-2}}`, "text~1.5, -2"),
	telnyxRCS(`{"user_file":{"payload":{"file_uri":"u","mime_type":"image/png","file_name":"a.png"}}}`, "text~a.png media=[{u image/png }]"),
	telnyxRCS(`{"vote":{"choice":"Tea"}}`, "text~[Message] choice: Tea"),

	telnyxWhatsApp("sent", `"billing_type":"whatsapp_marketing"`, "sent m whatsapp A>B terms={false marketing}"),
	telnyxWhatsApp("delivered", `"billing_type":"whatsapp_service"`, "delivered m whatsapp A>B charge=due terms={assumed service}"),
	telnyxWhatsApp("read", `"body":{"type":"template","template":{"name":"hello"}}`, "read m whatsapp A>B text~[Template] name: hello charge=due"),
	telnyxWhatsApp("failed", `"errors":[{"code":"40008"}]`, "failed m whatsapp A>B error=40008"),
	telnyxWhatsApp("echo", `"body":{"type":"text","text":{"body":"Hi"}},"cost":{"amount":null}`, "sent m whatsapp A>B text~Hi charge=due terms={true }"),
	telnyxWhatsApp("received", `"body":{"type":"text","text":{"body":"Hi"}}`, "received m whatsapp A>B text~Hi charge=due"),
	telnyxWhatsApp("received", `"text":"c","media":[{"url":"u"}],"body":{"type":"image","image":{"id":"9"}}`, "received m whatsapp A>B text=c media=[{u  }] charge=due"),
	telnyxWhatsApp("received", `"body":{"type":"revoke","revoke":{"original_message_id":"o"}}`, "received m whatsapp A>B text~[Message deleted] charge=due terms={true }"),
	telnyxWhatsApp("received", `"body":{"type":"unsupported","errors":[{"code":131060}]}`, "received m whatsapp A>B text~[Message unavailable] stand-in charge=due"),
	telnyxEvent("message.received", `"type":"WHATSAPP","to":"B","text":"Hi","body":{"from_user_id":"GB.1349"}`, "e message.received m whatsapp GB.1349>B text=Hi charge=due"),
	telnyxEvent("message.received", `"type":"WHATSAPP","from":"+447700900123","to":"B","text":"Hi","body":{"from_user_id":"GB.1349"}`,
		"e message.received m whatsapp +447700900123>B user=GB.1349 text=Hi charge=due"),
}

func TestTelnyxTellsWhenAMessageBegan(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string][2]time.Time{
		`"received_at":"2026-01-05T09:00:00Z","sent_at":"2026-01-05T10:00:00Z"`: {signedAt.Add(-time.Hour), signedAt},
		`"received_at":"2026-01-05T10:00:00Z","sent_at":null`:                   {signedAt},
		`"sent_at":"soon"`: {},
	} {
		message := only(t, parse(t, "telnyx", "", telnyxCase(fields+`,"to":[{"status":"delivered"}]`, "").body)).Facts.Message
		assert.Equal(t, want, [2]time.Time{message.BeganAt, message.SentAt}, fields)
	}
}
