// Package content describes media, locations and the like as text, so that no inbox row is blank.
// Meta, Telnyx and Vonage all keep such content in a field named after its type, in much the same shapes.
//
// Customers read this text, so it names no provider. Content of an odd shape never refuses its message.
package content

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Kind is a provider's word for a type of content, such as "image".
type Kind string

// notices are the kinds that are no message, and so are free.
var notices = map[Kind]string{
	"edit":                  "Edited",
	"revoke":                "Message deleted",
	"system":                "Notice",
	"request_welcome":       "Chat opened",
	"ephemeral":             "Disappearing messages changed",
	"pin":                   "Message pinned",
	"keep_in_chat":          "Message kept",
	"call_permission_reply": "Call permission",
}

// envelope lists the fields that are about a message, and are not its content.
var envelope = []string{
	"id", "foreign_id", "message_uuid", "type", "message_type", "channel", "timestamp", "group_id", "from", "to",
	"from_user_id", "from_parent_user_id", "to_user_id", "to_parent_user_id", "context", "context_status", "profile",
	"identity", "errors", "error", "provider_message", "usage", "origin", "client_ref", "_self", "sms", "rcs", "whatsapp",
}

// Read gives the message the text and attachments of the content in holder. Text that it has already stays, as the caption.
func Read(message *event.Message, holder payload.Fields, kind Kind) {
	holder = holder.Apart()
	if kind == "edit" {
		edited := holder.Object("edit").Object("message")
		if inner := Kind(edited.Word("type")); inner != "" {
			readKind(message, edited, inner)
		}
	} else {
		readKind(message, holder, kind)
	}
	Finish(message, kind)
}

// Finish frees and labels a notice, and names the kind of a message that would else be blank.
func Finish(message *event.Message, kind Kind) {
	label, notice := notices[kind]
	if notice {
		Free(message)
	}
	switch blank := Blank(message); {
	// A system notice is a sentence that explains itself.
	case notice && (kind != "system" || blank):
		message.Text, message.Described = labelled(label, message.Text), true
	case blank && kind != "text":
		describe(message, labelled(kind.Label(), ""))
	// An SMS can really be empty.
	case blank && message.Channel != event.SMS:
		describe(message, labelled("Empty message", ""))
	}
}

// Free files the message at no charge, whatever the rate card says.
func Free(message *event.Message) {
	message.Charge, message.Terms = event.ChargeDue, &event.Terms{Free: true}
}

// Blank reports whether the message has nothing to show yet.
func Blank(message *event.Message) bool { return message.Text == "" && len(message.Attachments) == 0 }

// Label is the kind as a reader sees it.
func (k Kind) Label() string {
	switch k {
	case "", "text":
		return "Message"
	case "unsupported", "unknown", "errors":
		return "Unsupported message"
	}
	words := []rune(spaced(string(k)))
	return strings.ToUpper(string(words[0])) + string(words[1:])
}

func readKind(message *event.Message, holder payload.Fields, kind Kind) {
	name := string(kind)
	switch kind {
	case "text", "system":
		message.Text = cmp.Or(message.Text, holder.Text(name), holder.Object(name).Text("body"))
	case "image", "audio", "voice", "video", "document", "file", "vcard", "sticker":
		readMedia(message, holder.Object(name), kind)
	case "content":
		for media := range holder.Objects(name) {
			readMedia(message, media, Kind(media.Word("type")))
		}
		// Which file's caption stands for the message is our choice.
		message.Described = message.Text != holder.Text("text")
	case "user_file":
		readMedia(message, holder.Object(name).Object("payload"), "file")
	case "button", "reply", "suggestion_response":
		readChoice(message, holder.Object(name))
	case "interactive":
		readInteractive(message, holder.Object(name))
	case "reaction":
		readReaction(message, holder.Object(name))
	case "location":
		place := holder.Object(name)
		Place(message, place.Text("name"), place.Text("address"),
			cmp.Or(place.Code("latitude"), place.Code("lat")), cmp.Or(place.Code("longitude"), place.Code("long")))
	case "contacts", "contact":
		readContacts(message, holder)
	case "order":
		readOrder(message, holder.Object(name))
	case "unsupported", "unknown", "errors":
		readUnsupported(message, holder)
	default:
		if _, notice := notices[kind]; notice {
			return
		}
		if holder.Has(name) {
			Trace(message, kind.Label(), holder.Leaves(name))
		}
	}
	if Blank(message) {
		Trace(message, kind.Label(), holder.LeavesExcept(func(name string) bool { return slices.Contains(envelope, name) }))
	}
}

// describe adds our own wording, on a line of its own below any text.
func describe(message *event.Message, wording string) {
	if wording != "" && wording != message.Text {
		message.Text, message.Described = join("\n", message.Text, wording), true
	}
}

func labelled(label, detail string) string { return join(" ", "["+label+"]", detail) }

func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func spaced(name string) string { return strings.ReplaceAll(name, "_", " ") }
