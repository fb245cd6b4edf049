// Package twilio reads Programmable Messaging's status callbacks and incoming messages.
package twilio

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Name is this provider's name in the API.
const Name provider.Name = "twilio"

// Twilio signs parameters with nothing between them, so only a fixed shape
// stops a captured request from being cut up into one with a new ID.
var messageSid = regexp.MustCompile(`^(SM|MM)[0-9a-fA-F]{32}$`)

// "receiving" is left out: the message is not whole yet, and "received" follows.
var statuses = map[string]event.Status{
	"accepted":            event.Queued,
	"scheduled":           event.Queued,
	"queued":              event.Queued,
	"sending":             event.Queued,
	"sent":                event.Sent,
	"partially_delivered": event.Sent,
	"failed":              event.Failed,
	"canceled":            event.Failed,
	"undelivered":         event.Undelivered,
	"delivered":           event.Delivered,
	"read":                event.Read,
	"received":            event.Received,
}

var messaging = provider.Messaging{Statuses: statuses, Channel: channelOfSid, KnownLog: true}

func channelOfSid(sid string) event.Channel {
	if strings.HasPrefix(sid, "MM") {
		return event.MMS
	}
	return event.SMS
}

// Provider is Twilio's format.
type Provider struct{ provider.TextSecret }

// Traits describes the format.
func (Provider) Traits() provider.Traits {
	return provider.Traits{
		Name:           Name,
		Title:          "Twilio",
		GlobalIDs:      true,
		Pricing:        event.PricingRates,
		OwnSecret:      true,
		Messages:       true,
		Messaging:      messaging,
		DerivedEventID: true,
		Headers:        []string{signatureHeader, settingsHeader},
		// Without this Twilio retries no 5xx and no read time-out.
		URLSuffix:  "#rc=5&rp=all",
		SecretHelp: "Paste the account's primary auth token from the Twilio Console, or the secret of the shared key that signs these webhooks.",
		URLHelp:    "Use this URL, with POST, as each message's StatusCallback and as the number's or Messaging Service's incoming message webhook.",
		Contract: provider.Contract{
			Types: []string{
				"accepted", "scheduled", "queued", "sending", "sent", "partially_delivered",
				"failed", "canceled", "undelivered", "delivered", "read", "received",
			},
			EventKey: "MessageSid and status",
			MoneyKey: "MessageSid",
		},
	}
}

// Status is 204 for success, because Twilio would read a body as TwiML.
func (Provider) Status(outcome event.Outcome, _ event.Reason) int {
	if outcome.Refused() {
		return provider.UsualStatus(outcome)
	}
	return http.StatusNoContent
}

// Parse reads the request's one event.
func (Provider) Parse(request provider.Request, _ provider.Settings) []event.Item {
	return []event.Item{read(request)}
}

func read(request provider.Request) event.Item {
	if bytes.HasPrefix(bytes.TrimSpace(request.Body), []byte("{")) {
		return event.Item{Dropped: "The body is JSON, and Twilio's messaging webhooks are forms."}
	}
	values, err := url.ParseQuery(string(request.Body))
	form := payload.Form(values)
	if err != nil {
		form.Refuse("body", "is not a URL-encoded form")
	}
	if !form.Has("MessageSid") && form.Has("CallSid") {
		return form.Drop(form.ID("CallSid"), "This is a voice callback, and this source takes messages.")
	}

	sid := form.ID("MessageSid")
	word := cmp.Or(form.Label("MessageStatus"), form.Label("SmsStatus"))
	if word == "" && (values.Has("Body") || values.Has("NumMedia")) {
		word = "received"
	}
	if !messageSid.MatchString(sid) {
		form.Refuse("MessageSid", "must be SM or MM followed by 32 hexadecimal digits")
	}
	if word == "" {
		form.Require("MessageStatus")
	}
	id := form.Key("MessageSid", sid, word)
	status, known := statuses[word]
	if !known {
		return form.Drop(id, "The status %q is not one that this source takes.", word)
	}

	// A status callback states no account or length, but the sender can put them in its URL, which is signed.
	query := payload.Form(splitURL(request.URL).values())
	facts := &event.Facts{ProviderType: word, Account: query.Account("account"), Message: readMessage(form, sid, status)}
	facts.Message.Segments = cmp.Or(facts.Message.Segments, query.Segments("segments"))
	form.Fail(query.Err())
	return form.Item(id, facts)
}

func readMessage(form payload.Fields, sid string, status event.Status) *event.Message {
	if status == event.Received {
		form.Require("From")
	}
	channel := messaging.ChannelOf(sid, form.Label("To"), form.Label("From"))
	message := &event.Message{
		ID:      sid,
		Status:  status,
		Channel: channel,
		// A Messaging Service reports a message before it has picked a sender.
		From:      form.OptionalAddress("From"),
		To:        form.Address("To"),
		Text:      form.Text("Body"),
		Segments:  form.Segments("NumSegments"),
		ErrorCode: form.Code("ErrorCode"),
		Charge:    messaging.ChargeOf(channel, status),
	}
	for index := 0; index < payload.MaxAttachments && form.Has("MediaUrl"+strconv.Itoa(index)); index++ {
		suffix := strconv.Itoa(index)
		payload.Attach(message, event.Attachment{URL: form.URL("MediaUrl" + suffix), ContentType: form.Label("MediaContentType" + suffix)})
	}
	return message
}
