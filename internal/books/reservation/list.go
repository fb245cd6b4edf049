package reservation

import (
	"context"
	"strings"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	stillOpen = `state = 'open' AND expires_at > statement_timestamp()`
	lapsed    = `state = 'open' AND expires_at <= statement_timestamp()`
)

var (
	selectReservations = postgres.SelectFrom[Reservation]("reservations")
	// selectShown reads each with the state that it has now.
	selectShown = strings.Replace(selectReservations, " state,", ` CASE WHEN `+lapsed+` THEN 'expired' ELSE state END AS state,`, 1)
)

// Filter narrows the reservations. An empty field matches all. A sandbox's match only where Account names it.
type Filter struct {
	Account   ident.Account
	Reference string
	State     State
}

// ParseFilter reads account, reference and state.
func ParseFilter(r *query.Reader) Filter {
	return Filter{Account: ident.Account(r.Text("account")), Reference: r.Text("reference"), State: query.OneOf(r, "state", States)}
}

// List returns a page of reservations, newest first.
func List(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Reservation], error) {
	var where postgres.Where
	where.AndIf(filter.Account == "", account.OutsideSandboxes("account"))
	where.AndIf(filter.Account != "", "account = ?", filter.Account)
	where.AndIf(filter.Reference != "", "reference = ?", filter.Reference)
	where.AndIf(filter.State == Open, stillOpen)
	where.AndIf(filter.State == Expired, lapsed)
	where.AndIf(filter.State == Settled || filter.State == Released, "state = ?", filter.State)
	if filter.State == Open {
		// A few open ones are found by their expiry, or the page would pass all that have expired. Many fill it from the newest.
		const few = 500
		open, err := postgres.Select[ident.Reservation](ctx, q, `
			SELECT id FROM reserved_totals t, LATERAL (SELECT id FROM reservations WHERE account = t.account AND `+stillOpen+` ORDER BY expires_at OFFSET 0) open
			WHERE t.account = coalesce($1, t.account) LIMIT $2`, filter.Account, few)
		if err != nil {
			return query.List[Reservation]{}, err
		}
		where.AndIf(len(open) < few, "id = ANY (?)", postgres.Array(open))
	}
	return query.Newest(ctx, q, selectShown, &where, "id", page, func(row Reservation) ident.Reservation { return row.ID })
}

// Get returns one reservation.
func Get(ctx context.Context, q postgres.Querier, id ident.Reservation) (Reservation, error) {
	return postgres.Find[Reservation](ctx, q, "reservation", selectShown+`WHERE id = $1`, id)
}

// Links returns a reservation's first links, oldest first.
func Links(ctx context.Context, q postgres.Querier, id ident.Reservation) ([]Link, error) {
	return postgres.Select[Link](ctx, q, postgres.SelectFrom[Link]("reservation_links")+`WHERE reservation = $1 ORDER BY linked_at LIMIT $2`, id, query.DefaultLimit)
}
