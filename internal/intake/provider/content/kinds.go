package content

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
)

// FormReply labels the answers to a form.
const FormReply = "Form reply"

// Meta's error code for content that it withholds for now.
const unavailable = "131060"

func readMedia(message *event.Message, media payload.Fields, kind Kind) {
	attachment := event.Attachment{URL: cmp.Or(media.URL("url"), media.URL("link"), media.URL("file_uri")), MediaID: media.OptionalID("id")}
	if attachment != (event.Attachment{}) {
		attachment.ContentType = cmp.Or(media.Label("mime_type"), string(kind))
		payload.Attach(message, attachment)
	}
	if message.Text == "" {
		message.Text = media.Text("caption")
	}
	if message.Text == "" {
		describe(message, cmp.Or(media.Text("filename"), media.Text("file_name"), media.Text("name")))
	}
}

// readChoice reads a tapped button or list row. Vonage passes a form's answers as a button's payload.
func readChoice(message *event.Message, choice payload.Fields) {
	title := cmp.Or(choice.Text("title"), choice.Text("text"))
	if choice.Nests("payload") && (title == "" || choice.Word("subtype") == "flow" || choice.IsObject("payload")) {
		Trace(message, FormReply, choice.Leaves("payload"))
	}
	if message.Text == "" {
		describe(message, title)
	}
}

func readInteractive(message *event.Message, reply payload.Fields) {
	switch {
	case reply.Has("button_reply"):
		readChoice(message, reply.Object("button_reply"))
	case reply.Has("list_reply"):
		readChoice(message, reply.Object("list_reply"))
	case reply.Has("nfm_reply"):
		Trace(message, FormReply, reply.Object("nfm_reply").Leaves("response_json"))
	case reply.Has("call_permission_reply"):
		message.Text = reply.Object("call_permission_reply").Text("response")
		Finish(message, "call_permission_reply")
	}
}

func readReaction(message *event.Message, reaction payload.Fields) {
	if emoji := reaction.Text("emoji"); emoji != "" && reaction.Word("action") != "unreact" {
		describe(message, emoji)
		return
	}
	describe(message, labelled("Reaction removed", ""))
	Free(message)
}

// Place describes a shared location.
func Place(message *event.Message, name, street, latitude, longitude string) {
	describe(message, join(", ", name, street, latitude, longitude))
}

func readContacts(message *event.Message, holder payload.Fields) {
	shown := []string{"formatted_name", "name", "company", "phone", "email"}
	var details list
	for name, value := range holder.LeavesExcept(func(name string) bool { return name != "contacts" && name != "contact" }) {
		if slices.Contains(shown, name) && !details.add(value) {
			break
		}
	}
	details.describe(message, "Contact")
}

func readOrder(message *event.Message, order payload.Fields) {
	var lines list
	lines.add(order.Text("text"))
	for item := range order.Objects("product_items") {
		product := join(" × ", item.Code("quantity"), item.Code("product_retailer_id"))
		if !lines.add(join(" at ", product, join(" ", item.Code("item_price"), item.Label("currency")))) {
			break
		}
	}
	lines.describe(message, "Order")
}

// readUnsupported makes a stand-in, as the content may follow.
func readUnsupported(message *event.Message, holder payload.Fields) {
	code, original := holder.First("errors").Code("code"), Kind(holder.Object("unsupported").Word("type"))
	switch _, notice := notices[original]; {
	case notice:
		Finish(message, original)
	case code == unavailable:
		message.StandIn = true
		describe(message, labelled("Message unavailable", ""))
	default:
		message.StandIn = true
		describe(message, labelled(Kind("unsupported").Label(), spaced(string(original))))
	}
}
