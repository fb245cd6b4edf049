package account

import (
	"context"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// OutsideSandboxes is the SQL condition that a column names no smoke run's account.
func OutsideSandboxes(column string) string {
	return column + ` NOT IN (SELECT id FROM accounts WHERE sandbox)`
}

// View is a predefined filter.
type View string

// The views.
const (
	ViewOverdrawn View = "overdrawn"
	// ViewLow is the accounts under their low-balance threshold.
	ViewLow       View = "low"
	ViewSuspended View = "suspended"
)

// Filter narrows the list of accounts. An empty field matches all.
type Filter struct {
	// Search is part of an ID or name, in any letter case.
	Search string
	View   View
}

// ParseFilter reads q and view.
func ParseFilter(r *query.Reader) Filter {
	return Filter{Search: r.Text("q"), View: query.OneOf(r, "view", []View{ViewOverdrawn, ViewLow, ViewSuspended})}
}

// List returns a page of customers' accounts, newest first.
func List(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Account], error) {
	var where postgres.Where
	where.And("NOT sandbox")
	pattern := postgres.Containing(filter.Search)
	// IDs are compared as bytes, and only a locale knows the capitals of other alphabets.
	where.AndIf(filter.Search != "", `id COLLATE "default" ILIKE ? OR name ILIKE ?`, pattern, pattern)
	where.AndIf(filter.View == ViewOverdrawn, "balance < 0")
	where.AndIf(filter.View == ViewLow, "balance < low_balance")
	where.AndIf(filter.View == ViewSuspended, "suspended")
	return listNewest(ctx, q, Select, "id", &where, page, func(a Account) place { return place{a.CreatedAt, a.ID.String()} })
}

// OwnedFilter narrows a list of numbers or payers. An empty field matches all.
type OwnedFilter struct {
	Account ident.Account
	// Search is part of a number or payer, or a whole number however it is typed.
	Search string
}

// ParseOwnedFilter reads account and q.
func ParseOwnedFilter(r *query.Reader) OwnedFilter {
	return OwnedFilter{Account: ident.Account(r.Text("account")), Search: r.Text("q")}
}

// ListNumbers returns a page of numbers, newest first.
func ListNumbers(ctx context.Context, q postgres.Querier, filter OwnedFilter, page query.Page) (query.List[Number], error) {
	var where postgres.Where
	where.AndIf(filter.Account != "", "account = ?", filter.Account)
	where.AndIf(filter.Search != "", "address ILIKE ? OR address = ANY (?)",
		postgres.Containing(filter.Search), postgres.Array(address.Candidates(filter.Search)))
	return listNewest(ctx, q, postgres.SelectFrom[Number]("numbers"), "address", &where, page, func(n Number) place { return place{n.CreatedAt, string(n.Address)} })
}

// ListPayers returns a page of payers, newest first.
func ListPayers(ctx context.Context, q postgres.Querier, filter OwnedFilter, page query.Page) (query.List[Payer], error) {
	var where postgres.Where
	where.AndIf(filter.Account != "", "account = ?", filter.Account)
	where.AndIf(filter.Search != "", "payer ILIKE ?", postgres.Containing(filter.Search))
	return listNewest(ctx, q, postgres.SelectFrom[Payer]("payers"), "payer", &where, page, func(p Payer) place { return place{p.CreatedAt, p.Payer} })
}

// place is a row's sort key.
type place struct {
	CreatedAt time.Time `json:"created"`
	Key       string    `json:"key"`
}

func (p place) Valid() bool { return p.CreatedAt.Year() > 1 && strings.TrimSpace(p.Key) != "" }

func listNewest[Row any](
	ctx context.Context, q postgres.Querier, selectFrom, key string, where *postgres.Where, page query.Page, placeOf func(Row) place,
) (query.List[Row], error) {
	after, err := query.After[place](page)
	if err != nil {
		return query.List[Row]{}, err
	}
	where.AndIf(page.Cursor != "", "(created_at, "+key+") < (?, ?)", after.CreatedAt, after.Key)
	statement := selectFrom + where.SQL() + `ORDER BY created_at DESC, ` + key + ` DESC LIMIT ` + where.Arg(page.Fetch())
	return query.Read(ctx, q, page, placeOf, statement, where.Args...)
}
