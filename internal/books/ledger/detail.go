package ledger

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Detail is an entry and what has become of it.
type Detail struct {
	Row
	// Later is the entries that refund, reverse or correct it, oldest first.
	Later []Row
	// Refundable is what a refund would return now. Where that is nothing, NoRefund says why.
	Refundable money.Amount
	NoRefund   string
}

// Describe returns an entry's Detail.
func Describe(ctx context.Context, q postgres.Querier, id ident.Entry) (Detail, error) {
	row, err := Get(ctx, q, id)
	if err != nil {
		return Detail{}, err
	}
	detail := Detail{Row: row}
	if detail.Later, err = oldest(ctx, q, `WHERE e.linked = $1`, id); err != nil {
		return Detail{}, err
	}
	standings, err := Standings(ctx, q, []ident.Entry{id})
	if err != nil {
		return Detail{}, err
	}
	if refusal := fault.As(standings[id].checkRefund()); refusal != nil {
		detail.NoRefund = refusal.Message
	} else {
		detail.Refundable = standings[id].Paid()
	}
	return detail, nil
}
