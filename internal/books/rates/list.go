package rates

import (
	"context"
	"strconv"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// CardKind tells the default card from accounts' own.
type CardKind string

// The kinds of card.
const (
	DefaultCard  CardKind = "default"
	AccountCards CardKind = "account"
)

// Filter narrows a list of rates. An empty field matches all.
type Filter struct {
	Card      CardKind
	Account   ident.Account
	Direction event.Direction
	Channel   event.Channel
	// Prefix finds the rates whose prefix starts with it, and those whose prefix
	// it starts with, so a whole number finds the rates that could price it.
	Prefix   string
	Country  address.Country
	Category string
	Currency money.Currency
	// State must be Past to find the rates that were removed.
	State State
	// ForCustomer makes it all that prices Account, and no rate of the past unless State asks.
	ForCustomer bool
}

// States lists every state.
var States = []State{Present, Future, Past}

// ParseFilter reads card, account, direction, channel, prefix, country, category, currency and state.
func ParseFilter(r *query.Reader) Filter {
	return Filter{
		Card:      query.OneOf(r, "card", []CardKind{DefaultCard, AccountCards}),
		Account:   ident.Account(r.Text("account")),
		Direction: query.OneOf(r, "direction", directions),
		Channel:   optional(r, "channel", ParseChannel),
		Prefix:    optional(r, "prefix", parseSoughtPrefix),
		Country:   optional(r, "country", parseCountry),
		Category:  optional(r, "category", ParseCategory),
		Currency:  optional(r, "currency", parseAnyCurrency),
		State:     query.OneOf(r, "state", States),
	}
}

// parseSoughtPrefix also takes a whole number, whose groups could pass for a range.
func parseSoughtPrefix(text string) (string, error) {
	if digits, err := parsePrefix(prefixMarks.Replace(text)); err == nil {
		return digits, nil
	}
	return parsePrefix(text)
}

func (f Filter) where(ctx context.Context, q postgres.Querier, now time.Time) (*postgres.Where, error) {
	var where postgres.Where
	where.And(account.OutsideSandboxes("account"))
	where.AndIf(f.Card == DefaultCard, "account = ''")
	where.AndIf(f.Card == AccountCards, "account <> ''")
	where.AndIf(f.Account != "" && !f.ForCustomer, "account = ?", f.Account)
	where.AndIf(f.Direction != "", "direction = ?", f.Direction)
	where.AndIf(f.Channel != "", folded("channel")+" = ?", fold(f.Channel))
	where.AndIf(f.Prefix != "", "starts_with(prefix, ?) OR (starts_with(?, prefix) AND country IN ('', ?))", f.Prefix, f.Prefix, countryOfPrefix(f.Prefix))
	where.AndIf(f.Country != "", "country = ?", f.Country)
	where.AndIf(f.Category != "", folded("category")+" = ?", fold(f.Category))
	where.AndIf(f.Currency != "", "currency = ?", f.Currency)
	where.AndIf(f.State != Past, "removed IS NULL")
	where.AndIf(f.State == Past, "ends <= ?", now)
	where.AndIf(f.State == Present, "coalesce(starts <= ?, true) AND coalesce(ends > ?, true)", now, now)
	where.AndIf(f.State == Future, "starts > ?", now)
	if f.ForCustomer {
		return &where, f.narrowToCustomer(ctx, q, &where, now)
	}
	return &where, nil
}

// Listed is a rate with the end of its time.
type Listed struct {
	Rate
	// Ends is when the corridor's next rate starts, or this one was removed. It is nil where neither is so.
	Ends *time.Time `db:"ends"`
}

// State returns the rate's state at a time.
func (l Listed) State(now time.Time) State {
	switch {
	case l.start().After(now):
		return Future
	case l.Ends != nil && !l.Ends.After(now):
		return Past
	default:
		return Present
	}
}

var selectListed = postgres.SelectFrom[Listed](`(
	SELECT ` + rateColumns + `, least(removed, (
		SELECT min(starts) FROM rates
		WHERE (` + corridorColumns + `) = (r.account, r.prefix, r.country, r.direction, r.channel, r.category, r.currency)
			AND starts > coalesce(r.starts, '-infinity'))) AS ends
	FROM rates r) rates`)

// Get returns one rate.
func Get(ctx context.Context, q postgres.Querier, id int64) (Listed, error) {
	return postgres.Find[Listed](ctx, q, "rate", selectListed+`WHERE id = $1`, strconv.FormatInt(id, 10))
}

// List returns a page of rates, newest first.
func List(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Listed], error) {
	where, err := filter.where(ctx, q, time.Now())
	if err != nil {
		return query.List[Listed]{}, err
	}
	return query.Newest(ctx, q, selectListed, where, "id", page, func(r Listed) int64 { return r.ID })
}
