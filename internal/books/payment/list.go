package payment

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// View is a kind of payment that finance looks for.
type View string

// The views.
const (
	WorthDiffers View = "worth_differs"
	Refunded     View = "refunded"
	Disputed     View = "disputed"
)

// Views lists every view.
var Views = []View{WorthDiffers, Refunded, Disputed}

// Filter picks payments. A smoke run's are never among them.
type Filter struct {
	Account ident.Account
	Source  ident.Source
	// PaymentID is the provider's, of the payment or of one of its refunds or disputes.
	PaymentID string
	View      View
	Window    query.Window
}

// ParseFilter reads "account", "source", "payment_id", "view", "from" and "to".
func ParseFilter(r *query.Reader) Filter {
	return Filter{ident.Account(r.Text("account")), ident.Source(r.Text("source")), r.Text("payment_id"), query.OneOf(r, "view", Views), r.Window()}
}

func (f Filter) where() *postgres.Where {
	where := &postgres.Where{}
	where.And(`kind = 'succeeded' AND ` + event.OutsideSandboxes)
	where.AndIf(f.Account != "", "account = ?", f.Account)
	where.AndIf(f.Source != "", "source = ?", f.Source)
	where.AndIf(f.PaymentID != "", "id IN (SELECT part_of FROM payments WHERE payment_id = ?)", f.PaymentID)
	where.AndIf(f.View == WorthDiffers, "review = 'differs'")
	where.AndIf(f.View == Refunded || f.View == Disputed, "(figures ->> ?)::numeric > 0", f.View)
	f.Window.Narrow(where, "occurred_at")
	return where
}

// List returns a page of payments, newest first.
func List(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Payment], error) {
	return query.Newest(ctx, q, selectPayments, filter.where(), "id", page, func(p Payment) ident.Payment { return p.ID })
}
