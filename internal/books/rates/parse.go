package rates

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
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
	channels  = []event.Channel{event.SMS, event.MMS, event.RCS, event.WhatsApp}
	wordShape = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)
)

func parseDirection(text string) (event.Direction, error) {
	direction, known := directionWords[strings.ToLower(strings.TrimSpace(text))]
	if !known {
		return "", fault.Invalid("direction", "%.40q is not one of inbound, outbound", text)
	}
	return direction, nil
}

// ParseChannel reads a channel as rates spell it.
func ParseChannel(text string) (event.Channel, error) {
	if channel := event.Channel(fold(text)); slices.Contains(channels, channel) {
		return channel, nil
	}
	channel := strings.ToLower(strings.TrimSpace(text))
	if !wordShape.MatchString(channel) {
		return "", fault.Invalid("channel", "%.40q is not one word such as sms, mms or whatsapp", text)
	}
	return event.Channel(channel), nil
}

// ParseCategory reads a category as rates spell it. It may be empty.
func ParseCategory(text string) (string, error) {
	words := strings.Fields(strings.ToLower(text))
	category := strings.ReplaceAll(strings.ReplaceAll(strings.Join(words, "_"), "_-", "-"), "-_", "-")
	if category == "" || category == wildcard {
		return "", nil
	}
	if !wordShape.MatchString(category) || (len(words) > 1 && (slices.Contains(words, "or") || slices.Contains(words, "and"))) {
		return "", fault.Invalid("category", "%.40q is not one category as the provider names it, such as marketing; leave it empty for every category", text)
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

// accountCurrency is empty if there is no such account. It takes no lock, as an account's currency never changes.
func accountCurrency(ctx context.Context, q postgres.Querier, id ident.Account) (money.Currency, error) {
	return postgres.Get[money.Currency](ctx, q, `SELECT coalesce((SELECT currency FROM accounts WHERE id = $1), '')`, string(id))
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

// ParseID reads a rate's ID from a path.
func ParseID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fault.NotFound("there is no rate %.40q", text)
	}
	return id, nil
}

func optional[T any](r *query.Reader, name string, parse func(string) (T, error)) (value T) {
	if text := r.Text(name); text != "" {
		var err error
		value, err = parse(text)
		r.Fail(err)
	}
	return value
}

func parseAnyCurrency(text string) (money.Currency, error) {
	return money.ParseAnyCurrency("currency", text)
}
