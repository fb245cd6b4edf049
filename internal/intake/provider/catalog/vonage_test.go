package catalog_test

func vonageEvent(fields, want string) payloadCase {
	return payloadCase{"vonage", "", `{"message_uuid":"m",` + fields + `}`, want}
}

func vonageContent(kind, fields, want string) payloadCase {
	return vonageCase(`"channel":"whatsapp","message_type":"`+kind+`",`+fields, "m:received message.received m whatsapp +4520123456>B "+want)
}

func vonageTerms(whatsapp, want string) payloadCase {
	return vonageCase(`"channel":"whatsapp","status":"delivered","whatsapp":`+whatsapp, "m:delivered message.delivered m whatsapp +4520123456>B charge=due terms="+want)
}

var vonageCases = []payloadCase{
	vonageCase(`"channel":"whatsapp","status":"submitted"`, "m:submitted message.sent m whatsapp +4520123456>B"),
	vonageCase(`"channel":"rcs","status":"undeliverable"`, "m:undeliverable:rcs message.undelivered m rcs +4520123456>B"),
	vonageCase(`"channel":"messenger","status":"read"`, "m:read message.read m messenger 4520123456>B charge=due"),
	vonageCase(`"channel":"mms","message_type":"image","image":{"url":"u","caption":"c"}`, "m:received message.received m mms +4520123456>B text=c media=[{u image }] charge=due"),
	vonageCase(`"channel":"sms"`, "malformed status"),
	vonageCase(`"channel":"sms","status":"submitted"`, "m:submitted message.sent m sms +4520123456>B charge=due"),
	vonageCase(`"channel":"sms","status":"undeliverable"`, "m:undeliverable message.undelivered m sms +4520123456>B"),
	vonageCase(`"channel":"mms","status":"undeliverable"`, "m:undeliverable message.undelivered m mms +4520123456>B"),
	vonageCase(`"channel":"sms","status":"rejected"`, "m:rejected message.failed m sms +4520123456>B"),
	vonageCase(`"channel":"viber_service","status":"delivered"`, "m:delivered message.delivered m viber_service +4520123456>B charge=due"),
	vonageCase(`"channel":"rcs","status":"delivered","sms":{"count_total":3}`, "m:delivered:rcs message.delivered m rcs +4520123456>B charge=due"),
	vonageCase(`"channel":"sms","status":"buffered"`, "m:buffered dropped"),
	vonageCase(`"channel":"sms","text":"Hi","sms":{"total_count":"2"}`, "m:received message.received m sms +4520123456>B text=Hi segments=2 charge=due"),

	vonageEvent(`"status":"delivered"`, "m:delivered message.delivered m sms > charge=due"),
	vonageEvent(`"status":"delivered","from":"Acme","to":"4412345678901234"`, "m:delivered message.delivered m sms Acme>4412345678901234 charge=due"),
	vonageEvent(`"status":"delivered","from":"88555","to":"44770090012345"`, "m:delivered message.delivered m sms 88555>+44770090012345 charge=due"),
	vonageEvent(`"status":"delivered","from":"50012345","to":"6834002"`, "m:delivered message.delivered m sms 50012345>+6834002 charge=due"),
	vonageEvent(`"text":"Hi","from":"50051234","to":"50012345"`, "m:received message.received m sms +50051234>50012345 text=Hi charge=due"),
	vonageEvent(`"text":"Hi","from":"1234567","to":"376312345"`, "m:received message.received m sms 1234567>+376312345 text=Hi charge=due"),
	vonageEvent(`"text":"Hi","to":"B"`, "m:received malformed from"),
	vonageEvent(`"channel":"whatsapp","text":"Hi","to":"B","whatsapp":{"sender":{"user_id":"GB.1349"}}`, "m:received message.received m whatsapp GB.1349>B text=Hi charge=due"),
	vonageEvent(`"channel":"whatsapp","status":"read","whatsapp":{"recipient":{"user_id":"GB.1349"}}`, "m:read message.read m whatsapp >GB.1349 charge=due"),
	vonageContent("text", `"text":"Hi","whatsapp":{"sender":{"user_id":"DK.7"}}`, "user=DK.7 text=Hi charge=due"),

	vonageTerms(`{"pricing":{"type":"regular","category":"marketing"}}`, "{false marketing}"),
	vonageTerms(`{"pricing":{"type":"free_entry_point","category":"marketing"}}`, "{true marketing}"),
	vonageTerms(`{"pricing":{"type":"free_customer_service","category":"utility"}}`, "{true utility}"),
	vonageTerms(`{"conversation":{"origin":{"type":"authentication"}}}`, "{false authentication}"),
	vonageTerms(`{"conversation":{"origin":{"type":"referral_conversion"}}}`, "{true referral_conversion}"),

	vonageContent("audio", `"audio":{"url":"u"}`, "media=[{u audio }] charge=due"),
	vonageContent("video", `"video":{"url":"u"}`, "media=[{u video }] charge=due"),
	vonageContent("sticker", `"sticker":{"url":"u"}`, "media=[{u sticker }] charge=due"),
	vonageContent("vcard", `"vcard":{"url":"u"}`, "media=[{u vcard }] charge=due"),
	vonageContent("file", `"file":{"url":"u","name":"a.pdf"}`, "text~a.pdf media=[{u file }] charge=due"),
	vonageContent("content", `"content":[{"type":"image","url":"u","caption":"c"},{"type":"audio","url":"v"}]`, "text~c media=[{u image } {v audio }] charge=due"),
	vonageContent("location", `"location":{"lat":1.5,"long":-2}`, "text~1.5, -2 charge=due"),
	vonageContent("location", `"location":{"latitude":1.5,"longitude":-2}`, "text~1.5, -2 charge=due"),
	vonageContent("reply", `"reply":{"id":"y","title":"Yes"}`, "text~Yes charge=due"),
	vonageContent("button", `"button":{"text":"Yes","payload":"{\"step\":1}"}`, "text~Yes charge=due"),
	vonageContent("button", `"button":{"text":"Sent","subtype":"flow","payload":{"size":"L"}}`, "text~[Form reply] size: L charge=due"),
	vonageContent("reaction", `"reaction":{"action":"react","emoji":"👍"}`, "text~👍 charge=due"),
	vonageContent("reaction", `"reaction":{"action":"unreact"}`, "text~[Reaction removed] charge=due terms={true }"),
	vonageContent("order", `"order":{"product_items":[{"product_retailer_id":"tea","quantity":"2","item_price":"3.5","currency":"EUR"}]}`, "text~[Order] 2 × tea at 3.5 EUR charge=due"),
	vonageContent("contact", `"contacts":[{"name":{"formatted_name":"Ann"}}]`, "text~[Contact] Ann charge=due"),
	vonageContent("custom", `"custom":{"story":{"url":"https://media.example.com/1","note":"Look"}}`, "text~[Custom] note: Look media=[{https://media.example.com/1  }] charge=due"),
	vonageCase(`"channel":"messenger","message_type":"unsupported"`,
		"m:received:unavailable message.received m messenger 4520123456>B text~[Unsupported message] stand-in charge=due"),
}
