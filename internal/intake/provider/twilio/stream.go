package twilio

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/content"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

const (
	// An outbound event's type ends with its status.
	outboundTypes = "com.twilio.messaging.message."
	inboundType   = "com.twilio.messaging.inbound-message.received"
	// Several times what fits in one of Twilio's batches.
	maxStreamEvents = 5000
)

var streamNames = spelling{
	sid: "messageSid", from: "from", to: "to", body: "body", segments: "numberOfSegments", errorCode: "errorCode",
	userID: "externalUserId", channel: "channelPrefix",
}

// readStream reads Event Streams' list of CloudEvents, or a single one.
func readStream(body []byte, called signedURL) (items []event.Item) {
	events := payload.List(body)
	if body[0] == '{' {
		events = slices.Values([]payload.Fields{payload.JSON(body)})
	}
	for cloudEvent := range events {
		if len(items) == maxStreamEvents {
			return []event.Item{{Malformed: fault.Invalid("body", "holds more than %d events", maxStreamEvents)}}
		}
		items = append(items, readStreamEvent(cloudEvent, called))
	}
	if len(items) == 0 {
		return []event.Item{{Dropped: "The request holds no event."}}
	}
	return items
}

// readStreamEvent keeps an event's key apart from its form callback's, as each states what the other lacks.
func readStreamEvent(cloudEvent payload.Fields, called signedURL) event.Item {
	kind, names := cloudEvent.Label("type"), streamNames
	word, aboutMessage := strings.CutPrefix(kind, outboundTypes)
	if kind == inboundType {
		word, aboutMessage, names.segments = "received", true, "numSegments"
	}
	status, known := statuses[word]
	if !aboutMessage || !known {
		return cloudEvent.Drop(cloudEvent.Apart().OptionalID("id"), "The type %q is not one that this source takes.", kind)
	}

	cloudEvent.Require("data")
	data := cloudEvent.Object("data")
	message := names.readMessage(data, names.readSid(data), status)
	moreThanText := hasMedia(message.ID) || data.Apart().Segments("numMedia") > 0 || (message.Text == "" && message.Channel != event.SMS)
	if status == event.Received && moreThanText {
		// A stream carries only text. The incoming message webhook has the rest.
		message.StandIn = true
		content.Finish(message, "attachment")
	}
	if callback := splitURL(data.Text("statusCallBackUrl")); sameHost(callback, called) {
		called = callback
	}
	facts := withQuery(data, word, message, called)
	facts.OccurredAt = cmp.Or(data.Time("timestamp"), cloudEvent.Apart().Time("time"))
	return data.Item(provider.EventKey(data, names.sid, message, word+":stream"), facts)
}

// sameHost distinguishes our own callback URL from another system's, whose parameters mean other things.
func sameHost(a, b signedURL) bool {
	first, firstErr := url.Parse(a.base)
	second, secondErr := url.Parse(b.base)
	return firstErr == nil && secondErr == nil && first.Host != "" && strings.EqualFold(first.Hostname(), second.Hostname())
}
