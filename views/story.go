package views

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
)

var signalCauses = map[event.Signal]string{
	event.SignalEventID:   "This event ID had already arrived, with the same data. Nothing changed.",
	event.SignalMessageID: "The event ID is new, but its message or payment is already in the ledger. Nothing changed.",
	event.SignalInboxKey:  "The event ID is new, but its message is already in the inbox. Nothing changed.",
}

// deliveryCause says in a sentence why a delivery had its outcome.
func deliveryCause(d journal.Delivery) string {
	switch {
	case d.Detail != "":
		return Sentence(d.Detail)
	case d.Outcome == event.Duplicate:
		return signalCauses[d.Signal]
	case d.Origin == event.OriginWorker:
		return "The cause of the hold was fixed, and the event was applied."
	default:
		return "It was applied."
	}
}

var originPhrases = map[event.Origin]string{
	event.OriginProvider:       "Sent by the provider",
	event.OriginReplay:         "Forced replay",
	event.OriginWorker:         "Released from hold",
	event.OriginReconciliation: "Added by a reconciliation",
	event.OriginSmoke:          "Smoke test",
}

// deliveryTone is never green, as an accepted delivery's message may still need attention.
func deliveryTone(outcome event.Outcome) Tone {
	if outcome == event.Accepted {
		return Neutral
	}
	return ToneOf(outcome)
}

var deliveryAnswers = map[event.Outcome]string{
	event.Accepted:          "Accepted. The event was new, and was applied.",
	event.Duplicate:         "A duplicate. It moved no money and filed nothing.",
	event.Conflict:          "A conflict. It moved no money and filed nothing.",
	event.Held:              "Held on arrival. It was verified, but could not be applied yet.",
	event.Dropped:           "Dropped. This source does not handle this kind of event.",
	event.RejectedSignature: "Refused: its signature was missing or wrong.",
	event.RejectedWindow:    "Refused: it was signed outside the replay window.",
	event.RejectedMalformed: "Refused: its content could not be read.",
}

const windowAdvice = "The window is checked against the first arrival, so a replay is refused again. Check both clocks, and ask the provider to send it again."

var refusalAdvice = map[event.Reason]string{
	event.Unsigned: "If it came from your provider, turn on signing there, or check that no proxy removes the header. " +
		"Otherwise someone else sent it, and you can ignore it.",
	event.BadHeader: "Check that the sender is the provider that this source was made for, and that no proxy rewrites the header.",
	event.NoSecretMatches: "Compare the source’s secret, and the URL above, with those in the provider’s console. " +
		"Once they are right, a replay recovers the request. A forged one is refused again.",
	event.TooOld:          windowAdvice,
	event.TooNew:          windowAdvice,
	event.InvalidField:    "The sender must correct that field and send it again. It may use the same event ID.",
	event.OutsideContract: "It is not billable. To stop these, turn off this event type at the provider.",
}

var mappingAdvice = map[event.Reason]string{
	event.InvalidField:    "If the provider sends it this way, correct the source’s mapping. A replay then recovers the request.",
	event.OutsideContract: "If it should count, add its status or shape to the source’s mapping. A replay then recovers it.",
}

func adviceFor(details story.Delivery) string {
	if advice := mappingAdvice[details.Delivery.Reason]; advice != "" && details.Mapped {
		return advice
	}
	return refusalAdvice[details.Delivery.Reason]
}

// OutcomeSummary lists the outcomes that occurred: "3 accepted, 2 duplicate".
func OutcomeSummary(counts journal.OutcomeCounts) string {
	var parts []string
	for _, outcome := range event.Outcomes {
		if counts[outcome] > 0 {
			parts = append(parts, Count(counts[outcome])+" "+strings.ToLower(Words(outcome)))
		}
	}
	return strings.Join(parts, ", ")
}

func pricingWords(how ledger.Pricing, assumed bool) string {
	if how.Rate == nil {
		return "The amount that the event stated"
	}
	pricing := Plural(how.Segments, "segment", "segments")
	if assumed {
		pricing += " (assumed)"
	}
	pricing += " × " + how.Rate.String()
	switch {
	case how.RateCountry != "":
		return pricing + ", the rate for " + how.RateCountry.Name()
	case how.RatePrefix == "":
		return pricing + ", the rate for any number"
	}
	return pricing + ", the rate for +" + how.RatePrefix
}

// attachmentURL is empty unless it leads to a web page: the sender chose it.
func attachmentURL(attachment event.Attachment) string {
	parsed, err := url.Parse(attachment.URL)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return ""
	}
	return attachment.URL
}

// requestText spells a request as it was sent, with the headers that were kept.
func requestText(request story.Excerpt) string {
	var text strings.Builder
	// The method is not kept, as nothing depends on it. Only a GET has its fields in the URL alone.
	method := "POST "
	if request.BodyBytes == 0 && strings.Contains(request.Target, "?") {
		method = "GET "
	}
	text.WriteString(method + request.URL() + "\n")
	for _, name := range slices.Sorted(maps.Keys(request.Headers.V)) {
		for _, value := range request.Headers.V[name] {
			text.WriteString(name + ": " + value + "\n")
		}
	}
	return visibleBytes(text.String() + "\n" + string(request.Body))
}

// visibleBytes escapes what a page would drop, or what would reorder the text around it.
func visibleBytes(raw string) string {
	var text strings.Builder
	for len(raw) > 0 {
		r, size := utf8.DecodeRuneInString(raw)
		switch {
		case r == '\n' || r == '\t':
			text.WriteRune(r)
		case size == 1 && (r == utf8.RuneError || unicode.IsControl(r)):
			fmt.Fprintf(&text, `\x%02x`, raw[0])
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			fmt.Fprintf(&text, `\u%04x`, r)
		default:
			text.WriteRune(r)
		}
		raw = raw[size:]
	}
	return text.String()
}

func subjectLabel(facts *event.Facts) string {
	if facts.Payment != nil {
		return "Provider’s payment ID"
	}
	return "Provider’s message ID"
}
