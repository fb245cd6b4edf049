// Package twilio reads Programmable Messaging's status callbacks and incoming messages, as forms or from Event Streams.
package twilio

import (
	"bytes"
	"net/http"
	"regexp"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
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

var failures = map[event.Failure][]string{
	event.InvalidNumber: {"21211", "21614", "30005", "30006", "63003"}, event.Unreachable: {"30003"},
	event.OptedOut: {"21610"}, event.Blocked: {"30004", "30007"}, event.WindowClosed: {"63016"},
}

var messaging = provider.Messaging{
	Statuses: statuses, Failures: failures, Channel: channelOfSid, Charge: provider.NetworkCharge, Log: billRow, ReportsSending: true, KnownLog: true, IDs: messageSid,
}

func billRow(row *event.Message, cost *money.Amount) {
	// Twilio has a fee of its own, so a category alone makes nothing free.
	if cost != nil {
		provider.NetworkLog(row, cost)
	}
	provider.LimitRCSCount(row, !hasMedia(row.ID))
}

func hasMedia(sid string) bool { return strings.HasPrefix(sid, "MM") }

func channelOfSid(sid string) event.Channel {
	if hasMedia(sid) {
		return event.MMS
	}
	return event.SMS
}

// Provider is Twilio's format.
type Provider struct{ provider.TextSecret }

// Traits describes the format.
func (Provider) Traits() provider.Traits {
	return provider.Traits{
		Name:      Name,
		Title:     "Twilio",
		GlobalIDs: true,
		Pricing:   event.PricingRates,
		OwnSecret: true,
		Messages:  true,
		Messaging: messaging,
		Headers:   []string{signatureHeader, settingsHeader},
		Carrier:   provider.Carrier{Field: "StatusCallback", IsURL: true},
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

// Parse reads a form's one event, or each event of a stream's batch.
func (Provider) Parse(request provider.Request, _ provider.Settings) []event.Item {
	called := splitURL(request.URL)
	if body := bytes.TrimSpace(request.Body); bytes.HasPrefix(body, []byte("[")) || bytes.HasPrefix(body, []byte("{")) {
		return readStream(body, called)
	}
	return []event.Item{readForm(request.Body, called)}
}
