package rates

import (
	"context"
	"io"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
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
	Category string
	Currency money.Currency
}

// ParseFilter reads card, account, direction, channel, prefix, category and currency.
func ParseFilter(r *query.Reader) Filter {
	filter := Filter{
		Card:      query.OneOf(r, "card", []CardKind{DefaultCard, AccountCards}),
		Account:   ident.Account(r.Text("account")),
		Direction: query.OneOf(r, "direction", directions),
	}
	var err error
	if text := r.Text("channel"); text != "" {
		filter.Channel, err = parseChannel(text)
		r.Fail(err)
	}
	filter.Prefix, err = parsePrefix(r.Text("prefix"))
	r.Fail(err)
	filter.Category, err = parseCategory(r.Text("category"))
	r.Fail(err)
	if text := r.Text("currency"); text != "" {
		filter.Currency, err = money.ParseCurrency("currency", text)
		r.Fail(err)
	}
	return filter
}

func (f Filter) where() *postgres.Where {
	var where postgres.Where
	where.And(account.OutsideSandboxes("account"))
	where.AndIf(f.Card == DefaultCard, "account = ''")
	where.AndIf(f.Card == AccountCards, "account <> ''")
	where.AndIf(f.Account != "", "account = ?", f.Account)
	where.AndIf(f.Direction != "", "direction = ?", f.Direction)
	where.AndIf(f.Channel != "", "channel = ?", f.Channel)
	where.AndIf(f.Prefix != "", "starts_with(prefix, ?) OR starts_with(?, prefix)", f.Prefix, f.Prefix)
	where.AndIf(f.Category != "", "category = ?", f.Category)
	where.AndIf(f.Currency != "", "currency = ?", f.Currency)
	return &where
}

// List returns a page of rates, newest first.
func List(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Rate], error) {
	where := filter.where()
	return query.Newest(ctx, q, `SELECT `+rateColumns+` FROM rates`, where, "id", page,
		func(r Rate) int64 { return r.ID })
}

var exported = []sheet.Field[Rate]{
	sheet.TextField("direction", func(r Rate) event.Direction { return r.Direction }),
	sheet.TextField("channel", func(r Rate) event.Channel { return r.Channel }),
	sheet.TextField("prefix", func(r Rate) string { return r.Prefix }),
	sheet.AmountField("price", func(r Rate) money.Amount { return r.Price }),
	sheet.TextField("currency", func(r Rate) money.Currency { return r.Currency }),
	sheet.TextField("account", func(r Rate) ident.Account { return r.Account }),
	sheet.TextField("category", func(r Rate) string { return r.Category }),
	sheet.TimeField("starts", func(r Rate) time.Time { return r.start() }),
}

// Export writes the filter's rates as a file that can be edited and imported again.
func Export(ctx context.Context, q postgres.Querier, out io.Writer, format sheet.Format, filter Filter) error {
	return sheet.Export(out, format, exported, func(add func(Rate) error) error {
		where := filter.where()
		return query.Each(ctx, q, add, `SELECT `+rateColumns+` FROM rates`+where.SQL()+`ORDER BY `+keyColumns, where.Args...)
	})
}
