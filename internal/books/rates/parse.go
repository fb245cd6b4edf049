package rates

import (
	"regexp"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// The rules for a rate's fields, which a file, a form and a filter share.

// wildcard may stand for an empty prefix, account or category.
const wildcard = "*"

var (
	directions = []event.Direction{event.Inbound, event.Outbound}
	// Messaging's own words for the directions, beside ours.
	directionWords = map[string]event.Direction{
		"inbound": event.Inbound, "in": event.Inbound, "incoming": event.Inbound, "mo": event.Inbound,
		"outbound": event.Outbound, "out": event.Outbound, "outgoing": event.Outbound, "mt": event.Outbound,
	}
	prefixMarks = strings.NewReplacer(" ", "", "\u00a0", "", "-", "", "(", "", ")", "")
	// No country code starts with 0, and no number has more than 15 digits. A data frame saves 44 as 44.0.
	prefixShape = regexp.MustCompile(`^(?:\+|00)?([1-9]\d{0,14})(?:\.0)?$`)
	wordShape   = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)
)

func parseDirection(text string) (event.Direction, error) {
	direction, known := directionWords[strings.ToLower(strings.TrimSpace(text))]
	if !known {
		return "", fault.Invalid("direction", "%.40q is not one of inbound, outbound", text)
	}
	return direction, nil
}

func parsePrefix(text string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" || text == wildcard {
		return "", nil
	}
	match := prefixShape.FindStringSubmatch(prefixMarks.Replace(strings.TrimSuffix(text, wildcard)))
	if match == nil || text[0] == '-' || strings.Contains(text, "(0)") {
		return "", fault.Invalid("prefix", "%.40q is not one prefix that starts with a country code, such as 44 or +1202; leave it empty for every address", text)
	}
	return match[1], nil
}

func parseChannel(text string) (event.Channel, error) {
	channel := strings.ToLower(strings.TrimSpace(text))
	if !wordShape.MatchString(channel) {
		return "", fault.Invalid("channel", "%.40q is not one word such as sms, mms or whatsapp", text)
	}
	return event.Channel(channel), nil
}

func parseCategory(text string) (string, error) {
	category := strings.ToLower(strings.TrimSpace(text))
	if category == "" || category == wildcard {
		return "", nil
	}
	if !wordShape.MatchString(category) {
		return "", fault.Invalid("category", "%.40q is not one word as the provider spells it, such as marketing; leave it empty for every category", text)
	}
	return category, nil
}

func parseAccount(text string) ident.Account {
	if text = strings.TrimSpace(text); text == wildcard {
		return ""
	}
	return ident.Account(text)
}

// startsAt is nil for the zero time, and otherwise as exact as a workbook keeps it, so that an export imports as the same rate.
func startsAt(at time.Time) *time.Time {
	if at.IsZero() {
		return nil
	}
	return new(at.Truncate(time.Millisecond))
}

func checkPrice(price money.Amount) error {
	if price.Sign() < 0 {
		return fault.Invalid("price", "%s is negative; write what the customer pays, or 0 for free", price)
	}
	return nil
}

// checkAccount takes the currency that the rate's account has, which is empty if there is no such account.
func checkAccount(rate Rate, currency money.Currency) error {
	switch {
	case rate.Account == "" || currency == rate.Currency:
		return nil
	case currency == "":
		return fault.Invalid("account", "there is no account %.80q; create it first, or leave this empty for the default card", rate.Account)
	default:
		return fault.Invalid("currency", "the account %q is in %s, so a rate in %s would never apply to it", rate.Account, currency, rate.Currency)
	}
}
