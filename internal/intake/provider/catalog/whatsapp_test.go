package catalog_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const rated, free = " charge=if_rated", " charge=due terms={true }"

func whatsappContent(kind, content, want string) payloadCase {
	return whatsappCase(`"messages":[{"id":"m","from":"A","type":"`+kind+`","`+kind+`":`+content+`}]`, "m:received message.received m whatsapp A>+15550100 "+want)
}

func whatsappTerms(fields, want string) payloadCase {
	return whatsappCase(`"statuses":[{"id":"m","status":"delivered","recipient_id":"B",`+fields+`}]`,
		"m:delivered message.delivered m whatsapp +15550100>B charge=on_terms"+want)
}

func whatsappField(field, lists, want string) payloadCase {
	test := whatsappCase(lists, want)
	test.body = strings.Replace(test.body, `"field":"messages"`, `"field":"`+field+`"`, 1)
	return test
}

var whatsappCases = []payloadCase{
	whatsappCase(`"statuses":[{"id":5},{"id":"m","status":"played","recipient_id":"44770090012"},{"id":"m","status":"warning"}]`,
		"malformed entry[0].changes[0].value.statuses[0].id | m:played message.read m whatsapp +15550100>+44770090012 charge=on_terms | m:warning dropped"),
	whatsappCase(`"statuses":[{"id":"m","status":"sent","recipient_user_id":"US.1","pricing":{"type":"free_customer_service","category":"Service"}}]`,
		"m:sent message.sent m whatsapp +15550100>US.1 terms={true service}"),
	whatsappCase(`"statuses":[{"id":"m","status":"read","recipient_type":"group","recipient_id":"G"},`+
		`{"id":"m","status":"read","recipient_type":"group","recipient_id":"G","recipient_participant_id":"15550101"}]`,
		"m:read message.read m whatsapp +15550100>G | m:+15550101:read message.read m:+15550101 whatsapp +15550100>+15550101 charge=on_terms"),
	whatsappCase(`"statuses":7,"messages":[{"id":"m","from":"A","type":"image","image":{"id":"9","mime_type":"image/png","caption":"c"}}]`,
		"m:received message.received m whatsapp A>+15550100 text=c media=[{ image/png 9}] charge=if_rated | malformed entry[0].changes[0].value.statuses"),
	whatsappCase(`"messages":[{"id":"m","from":"A","type":"location","location":{"latitude":1.5,"longitude":-2,"name":"Pier"}}]`,
		"m:received message.received m whatsapp A>+15550100 text~Pier, 1.5, -2 charge=if_rated"),
	whatsappCase(`"errors":[]`, "dropped"),
	{"whatsapp", "", `{"object":"page"}`, "dropped"},

	whatsappCase(`"statuses":[{"id":"m","status":"failed","errors":[{"code":131026}]},{"id":"m","status":"deleted"}]`,
		"m:failed message.failed m whatsapp +15550100> error=131026 | m:deleted dropped"),
	whatsappCase(`"statuses":[{"id":"m","status":"delivered","recipient_type":"group","recipient_id":"G","participant_recipient_id":"5215512345678"}]`,
		"m:+525512345678:delivered message.delivered m:+525512345678 whatsapp +15550100>+525512345678 charge=on_terms"),
	whatsappCase(`"statuses":[{"id":"m","status":"read","recipient_type":"group","recipient_id":"G","recipient_participant_user_id":"GB.1349"}]`,
		"m:GB.1349:read message.read m:GB.1349 whatsapp +15550100>GB.1349 charge=on_terms"),
	whatsappTerms(`"pricing":{"billable":true,"type":"regular","category":"authentication-international"}`, " terms={false authentication-international}"),
	whatsappTerms(`"pricing":{"billable":false,"category":"utility"}`, " terms={true utility}"),
	whatsappTerms(`"pricing":{"billable":true,"category":"service"}`, " terms={false service}"),
	whatsappTerms(`"pricing":{"pricing_type":"free_entry_point","category":"marketing"}`, " terms={true marketing}"),
	whatsappTerms(`"conversation":{"pricing":{"billable":true,"category":"group_marketing"}}`, " terms={false group_marketing}"),
	whatsappTerms(`"conversation":{"origin":{"type":"utility"}},"pricing":{"billable":true}`, " terms={false utility}"),
	whatsappTerms(`"conversation":{"origin":{"type":"utility"}}`, ""),

	whatsappCase(`"contacts":[{"wa_id":"15550101","user_id":"US.1"},{"wa_id":"15550102","user_id":"US.2"}],`+
		`"statuses":[{"id":"m","status":"sent","recipient_id":"15550102"}],"messages":[{"id":"n","from":"15550101","type":"text","text":{"body":"Hi"}},{"id":"o"}]`,
		"m:sent message.sent m whatsapp +15550100>+15550102 user=US.2 | n:received message.received n whatsapp +15550101>+15550100 user=US.1 text=Hi"+rated+
			" | o:received malformed entry[0].changes[0].value.messages[1].from"),
	whatsappCase(`"messages":[{"id":"m","from":"15550101","from_user_id":"US.1","type":"text","text":{"body":"Hi"}}]`,
		"m:received message.received m whatsapp +15550101>+15550100 user=US.1 text=Hi"+rated),
	whatsappCase(`"contacts":[{"user_id":"US.1"}],"messages":[{"id":"m","type":"text","text":{"body":"Hi"}}]`,
		"m:received message.received m whatsapp US.1>+15550100 text=Hi"+rated),

	whatsappContent("audio", `{"id":"9","mime_type":"audio/ogg","url":"https://media.example.com/9"}`, "media=[{ audio/ogg 9}]"+rated),
	whatsappContent("video", `{"id":"9","caption":"c"}`, "text=c media=[{ video 9}]"+rated),
	whatsappContent("sticker", `{"id":"9"}`, "media=[{ sticker 9}]"+rated),
	whatsappContent("document", `{"id":"9","filename":"a.pdf"}`, "text~a.pdf media=[{ document 9}]"+rated),
	whatsappContent("button", `{"text":"Yes","payload":"y"}`, "text~Yes"+rated),
	whatsappContent("button", `{"payload":"y"}`, "text~[Button] payload: y"+rated),
	whatsappContent("interactive", `{"button_reply":{"title":"Yes"}}`, "text~Yes"+rated),
	whatsappContent("interactive", `{"list_reply":{"title":"Large"}}`, "text~Large"+rated),
	whatsappContent("interactive", `{"nfm_reply":{"body":"Sent","response_json":"{\"flow_token\":\"t\",\"first_name\":\"Zo\\u00eb\",\"days\":[1,2],\"agreed\":true}"}}`,
		"text~[Form reply] first name: Zoë; days: 1; days: 2; agreed: true"+rated),
	whatsappContent("interactive", `{"payment":{"status":"captured"}}`, "text~[Interactive] status: captured"+rated),
	whatsappContent("interactive", `null`, "text~[Interactive]"+rated),
	whatsappContent("reaction", `{"emoji":"👍"}`, "text~👍"+rated),
	whatsappContent("contacts", `[{"name":{"first_name":"Ann","formatted_name":"Ann Lee"},"phones":[{"phone":"+1 555 0101"}],"emails":[{"email":"ann@example.com"}]}]`,
		"text~[Contact] Ann Lee; +1 555 0101; ann@example.com"+rated),
	whatsappContent("order", `{"text":"By noon","product_items":[{"product_retailer_id":"tea","quantity":2,"item_price":3.5,"currency":"EUR"}]}`,
		"text~[Order] By noon; 2 × tea at 3.5 EUR"+rated),
	whatsappContent("poll_creation", `{"question":"Tea?","options":[{"title":"Yes"}]}`, "text~[Poll creation] question: Tea?; title: Yes"+rated),
	whatsappContent("text", `{"body":""}`, "text~[Empty message]"+rated),
	whatsappContent("image", `7`, "text~[Image] image: 7"+rated),
	whatsappCase(`"messages":[{"id":"m","from":"A","type":"unsupported","unsupported":{"type":"poll_creation"},"errors":[{"code":131051}]}]`,
		"m:received:unavailable message.received m whatsapp A>+15550100 text~[Unsupported message] poll creation stand-in"+rated),
	whatsappCase(`"messages":[{"id":"m","from":"A","type":"unsupported","errors":[{"code":131060}]}]`,
		"m:received:unavailable message.received m whatsapp A>+15550100 text~[Message unavailable] stand-in"+rated),

	whatsappContent("edit", `{"message":{"type":"text","text":{"body":"Hi"}}}`, "text~[Edited] Hi"+free),
	whatsappContent("edit", `{"message":{"type":"image","image":{"id":"9","caption":"c"}}}`, "text~[Edited] c media=[{ image 9}]"+free),
	whatsappContent("revoke", `{"original_message_id":"o"}`, "text~[Message deleted]"+free),
	whatsappContent("system", `{"body":"Ann has a new number"}`, "text=Ann has a new number"+free),
	whatsappContent("request_welcome", `null`, "text~[Chat opened]"+free),
	whatsappContent("reaction", `{"message_id":"o"}`, "text~[Reaction removed]"+free),
	whatsappContent("interactive", `{"call_permission_reply":{"response":"accept"}}`, "text~[Call permission] accept"+free),
	whatsappContent("unsupported", `{"type":"edit"},"errors":[{"code":131051}]`, "text~[Edited]"+free),

	whatsappField("smb_message_echoes", `"message_echoes":[{"id":"m","to":"15550101","to_user_id":"US.1","type":"text","text":{"body":"Hi"}}]`,
		"m:echo message.sent m whatsapp +15550100>+15550101 user=US.1 text=Hi"+free),
	whatsappField("smb_message_echoes", `"message_echoes":[{"id":"m","to_user_id":"US.1","type":"revoke"}]`,
		"m:echo message.sent m whatsapp +15550100>US.1 text~[Message deleted]"+free),
	whatsappField("history", `"messages":[{"id":"m","from":"A"}]`, "dropped"),
	whatsappField("calls", `"statuses":[{"id":"m","status":"RINGING"}]`, "dropped"),
}

func TestDescribedContentIsBounded(t *testing.T) {
	t.Parallel()
	for _, test := range []payloadCase{
		whatsappContent("novel", `"`+strings.Repeat("é", 1<<20)+`"`, ""),
		whatsappContent("novel", "["+strings.Repeat("1,", 1<<20)+"1]", ""),
		whatsappContent("novel", strings.Repeat("[", 5000)+"1"+strings.Repeat("]", 5000), ""),
		whatsappContent("order", `{"product_items":[`+strings.Repeat(`{"quantity":1},`, 1<<16)+"{}]}", ""),
		whatsappContent("contacts", "["+strings.Repeat(`{"name":"Ann"},`, 1<<16)+"{}]", ""),
	} {
		described := only(t, parse(t, "whatsapp", "", test.body)).Facts.Message.Text
		assert.NotEmpty(t, described)
		assert.Less(t, len(described), 4200)
	}
}
