// Package review asks finance to look at an account whose debits in a month near a
// threshold. A review is soft: traffic never waits for it.
package review

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// ID names a review.
type ID = ident.ID[idKind]

type idKind struct{}

func (idKind) Prefix() string { return "rev_" }

// State is open or approved.
type State string

// The states.
const (
	Open     State = "open"
	Approved State = "approved"
)

// States lists every state.
var States = []State{Open, Approved}

// Review is one account's, for one UTC month.
type Review struct {
	ID      ID            `db:"id"`
	State   State         `db:"state"`
	Account ident.Account `db:"account"`
	// Month is its first instant.
	Month    time.Time      `db:"month"`
	Currency money.Currency `db:"currency"`
	// Threshold and Percent are as they were set when it opened.
	Threshold money.Amount `db:"threshold"`
	Percent   int          `db:"percent"`
	// Debited is the month's debits so far, as a positive amount. Refunds do not lower it.
	Debited    money.Amount `db:"debited"`
	OpenedAt   time.Time    `db:"opened_at"`
	ApprovedAt *time.Time   `db:"approved_at"`
	ApprovedBy audit.Actor  `db:"approved_by"`
	Reason     string       `db:"reason"`
}

// MonthName is such as "January 2026".
func (r Review) MonthName() string { return r.Month.UTC().Format("January 2006") }

const selectReviews = `
	SELECT id, account, month, currency, threshold, percent, opened_at, approved_at, approved_by, reason,
		CASE WHEN approved_at IS NULL THEN 'open' ELSE 'approved' END AS state,
		(SELECT coalesce(sum(debited), 0) FROM monthly_usage WHERE account = r.account AND month = r.month) AS debited
	FROM reviews r`

// Get returns one review.
func Get(ctx context.Context, q postgres.Querier, id ID) (Review, error) {
	return postgres.Find[Review](ctx, q, "review", selectReviews+` WHERE id = $1`, id)
}

// Filter narrows a list of reviews.
type Filter struct {
	State   State
	Account ident.Account
}

// ParseFilter reads "state" and "account".
func ParseFilter(r *query.Reader) Filter {
	return Filter{State: query.OneOf(r, "state", States), Account: ident.Account(r.Text("account"))}
}

// List returns reviews, newest first. It catches up first, so it shows every review that is due.
func List(ctx context.Context, db *sqlx.DB, filter Filter, page query.Page) (query.List[Review], error) {
	if err := CatchUp(ctx, db); err != nil {
		return query.List[Review]{}, err
	}
	var where postgres.Where
	where.AndIf(filter.State != "", "(approved_at IS NULL) = ?", filter.State == Open)
	where.AndIf(filter.Account != "", "account = ?", filter.Account)
	return query.Newest(ctx, db, selectReviews, &where, "id", page, func(row Review) ID { return row.ID })
}
