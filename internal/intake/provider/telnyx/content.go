package telnyx

import (
	"cmp"

	"github.com/hookledger/hookledger/internal/intake/provider/content"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
)

// An RCS body states no type, and has one of these fields.
var rcsKinds = []content.Kind{"user_file", "location", "suggestion_response", "rich_card", "content_info", "text"}

// readContent reads an SMS's text and media, or the body of an RCS or WhatsApp message.
// Unless the event is the whole message, it may have neither.
func readContent(message *event.Message, fields payload.Fields, whole bool) (onlyText bool) {
	plain := fields.Text("text")
	message.Text = plain
	for media := range fields.Objects("media") {
		payload.Attach(message, event.Attachment{URL: media.URL("url"), ContentType: media.Label("content_type")})
	}
	copies := message.Attachments
	body, kind := readBody(fields.Apart())
	if kind != "" || (whole && fields.Has("body")) {
		content.Read(message, body, kind)
	}
	// Where a body's file is listed under media too, that link needs no token.
	if len(copies) > 0 {
		message.Attachments = copies
	}
	message.Text = cmp.Or(message.Text, fields.Apart().Text("subject"))
	if whole && content.Blank(message) {
		content.Finish(message, "text")
	}
	message.Described = message.Text != plain
	return len(message.Attachments) == 0 && (!fields.Has("body") || kind == "text" || kind == "suggestion_response")
}

func readBody(fields payload.Fields) (payload.Fields, content.Kind) {
	body := fields.Object("body")
	if body.Has("content_message") {
		body = body.Object("content_message")
	}
	for _, kind := range rcsKinds {
		if !body.Has("type") && body.Has(string(kind)) {
			return body, kind
		}
	}
	return body, content.Kind(body.Word("type"))
}
