package twilio

import (
	"cmp"
	"net/url"
	"regexp"
	"strconv"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/content"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Unconfirmed: that every incoming message has NumSegments. Without it, the text is counted.
var formNames = spelling{
	sid: "MessageSid", from: "From", to: "To", body: "Body", segments: "NumSegments", errorCode: "ErrorCode",
	userID: "ExternalUserId", channel: "ChannelPrefix",
}

// envelope matches the parameters that are about a message, and not in it.
var envelope = regexp.MustCompile(`Sid$|^(From|To)([A-Z]|$)|^(Sms|Num|Message|Channel|External|Original|Referral|Error)|` +
	`Forwarded$|^(ApiVersion|AddOns|Attempt|WaId|ProfileName|Username|ParentExternalUserId)$`)

func readForm(body []byte, called signedURL) event.Item {
	values, err := url.ParseQuery(string(body))
	form := payload.Form(values)
	if err != nil {
		form.Refuse("body", "is not a URL-encoded form")
	}
	if !form.Has("MessageSid") && form.Has("CallSid") {
		return form.Drop(form.ID("CallSid"), "This is a voice callback, and this source takes messages.")
	}

	sid := formNames.readSid(form)
	word := cmp.Or(form.Label("MessageStatus"), form.Label("SmsStatus"))
	if word == "" && (values.Has("Body") || values.Has("NumMedia")) {
		word = "received"
	}
	if word == "" {
		form.Require("MessageStatus")
	}
	status, known := statuses[word]
	if !known {
		return form.Drop(form.Key("MessageSid", sid, word), "The status %q is not one that this source takes.", word)
	}

	message := formNames.readMessage(form, sid, status)
	for index := 0; index < payload.MaxAttachments && form.Has("MediaUrl"+strconv.Itoa(index)); index++ {
		suffix := strconv.Itoa(index)
		payload.Attach(message, event.Attachment{URL: form.URL("MediaUrl" + suffix), ContentType: form.Label("MediaContentType" + suffix)})
	}
	provider.LimitRCSCount(message, len(message.Attachments) == 0)
	if status == event.Received {
		readContent(form.Apart(), message)
	}
	return form.Item(provider.EventKey(form, "MessageSid", message, word), withQuery(form, word, message, called))
}

// readContent adds what an incoming message holds beside its Body and media.
// The parameters of a WhatsApp form reply, edit or deletion are unconfirmed.
func readContent(form payload.Fields, message *event.Message) {
	kind := cmp.Or(content.Kind(form.Word("MessageType")), "text")
	if form.Has("Latitude") {
		content.Place(message, form.Text("Label"), form.Text("Address"), form.Code("Latitude"), form.Code("Longitude"))
	}
	// The two repeat the same answers.
	if form.Has("InteractiveData") {
		content.Trace(message, content.FormReply, form.Leaves("InteractiveData"))
	} else {
		content.Trace(message, content.FormReply, form.Leaves("FlowData"))
	}
	if choice := cmp.Or(form.Text("ButtonText"), form.Text("ListTitle")); choice != "" && message.Text == "" {
		message.Text, message.Described = choice, true
	}
	if content.Blank(message) && message.Channel != event.SMS {
		message.StandIn = kind == "unsupported"
		content.Trace(message, kind.Label(), form.LeavesExcept(envelope.MatchString))
	}
	content.Finish(message, kind)
}
