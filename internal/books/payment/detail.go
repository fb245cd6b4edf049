package payment

import (
	"context"
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Detail is a payment with its entries, oldest first, and the keys of its refunds and disputes.
type Detail struct {
	Payment
	Entries []ledger.Row
	Parts   []Payment
}

// Describe takes our ID or the provider's, of a payment or of any part of it.
func Describe(ctx context.Context, q postgres.Querier, id string) (detail Detail, err error) {
	detail.Payment, err = postgres.Find[Payment](ctx, q, "payment", selectPayments+`
		WHERE id = (SELECT max(part_of) FROM payments WHERE id = $1 OR (payment_id = $1 AND `+event.OutsideSandboxes+`))`, id)
	if err != nil {
		return Detail{}, err
	}
	if detail.Parts, err = postgres.Select[Payment](ctx, q, selectPayments+`WHERE part_of = $1 AND id <> $1 ORDER BY occurred_at, id`, detail.ID); err != nil {
		return Detail{}, err
	}
	details := []Detail{detail}
	err = addEntries(ctx, q, details)
	return details[0], err
}

// ListWithEntries is List, with each payment's entries.
func ListWithEntries(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Detail], error) {
	list, err := query.Newest(ctx, q, selectPayments, filter.where(), "id", page, func(p Detail) ident.Payment { return p.ID })
	if err != nil {
		return list, err
	}
	return list, addEntries(ctx, q, list.Rows)
}

func addEntries(ctx context.Context, q postgres.Querier, details []Detail) error {
	byID := make(map[ident.Payment]*Detail, len(details))
	for i := range details {
		byID[details[i].ID] = &details[i]
	}
	postings, err := postgres.SelectBy(ctx, q, func(p postingRow) ident.Entry { return p.Entry },
		postgres.SelectFrom[postingRow]("payment_entries")+`WHERE payment = ANY ($1)`, postgres.Array(slices.Collect(maps.Keys(byID))))
	if err != nil {
		return err
	}
	entries, err := ledger.Load(ctx, q, slices.Collect(maps.Keys(postings)))
	for _, entry := range entries {
		of := byID[postings[entry.ID].Payment]
		of.Entries = append(of.Entries, entry)
	}
	return err
}
