package payment

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Review is the state of a payment that was credited under the first release's rules.
type Review string

// The reviews. Most payments have none.
const (
	// Unread has not been checked against the current rules yet.
	Unread Review = "unread"
	// Differs waits for finance, who may have adjusted it by hand.
	Differs Review = "differs"
	// Left keeps its difference, as finance chose.
	Left Review = "left"
)

// CountDiffering is how many payments of the first release wait for finance.
func CountDiffering(ctx context.Context, q postgres.Querier) (int, error) {
	return postgres.Get[int](ctx, q, `SELECT count(*) FROM payments`+Filter{View: WorthDiffers}.where().SQL())
}

// NextUnread returns payments of the first release that the current rules have not checked yet.
func NextUnread(ctx context.Context, q postgres.Querier, limit int) ([]Payment, error) {
	return postgres.Select[Payment](ctx, q, selectPayments+`WHERE review = 'unread' ORDER BY id LIMIT $1`, limit)
}
