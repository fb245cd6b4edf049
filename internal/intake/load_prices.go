package intake

import (
	"context"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// loadPrices reads just the rates that could price the arrivals, and the debits that they could correct.
func (k known) loadPrices(ctx context.Context, q postgres.Querier, arrivals []*arrival) (err error) {
	var outside []address.Address
	var corrected []ident.Message
	for _, a := range arrivals {
		debits := k.books.NeedDebits(&a.Arrival)
		outside, corrected = append(outside, k.books.NeedRates(&a.Arrival, len(debits) > 0)...), append(corrected, debits...)
	}
	if len(outside) > 0 {
		k.books.Card, err = rates.LoadCard(ctx, q, k.accountIDs, outside)
	}
	if len(corrected) > 0 && err == nil {
		k.books.Debits, err = loadDebits(ctx, q, corrected)
	}
	return err
}

// LoadPricing reads all that the rules need to price messages again.
func LoadPricing(ctx context.Context, q postgres.Querier, messages []inbox.Message) (map[ident.Message]rules.Debit, rates.Card, error) {
	var ids []ident.Message
	var accounts []ident.Account
	var outside []address.Address
	for _, message := range messages {
		ids, accounts, outside = append(ids, message.ID), append(accounts, message.Account), append(outside, message.Outside)
	}
	debits, err := loadDebits(ctx, q, ids)
	if err != nil {
		return nil, nil, err
	}
	card, err := rates.LoadCard(ctx, q, distinct(accounts), outside)
	return debits, card, err
}

// loadDebits reads what the prices of priced messages depend on.
func loadDebits(ctx context.Context, q postgres.Querier, messages []ident.Message) (map[ident.Message]rules.Debit, error) {
	rows, err := postgres.Select[struct {
		Message  ident.Message
		Entry    ident.Entry
		Billed   postgres.JSON[event.Facts]
		Source   postgres.JSON[rules.Source]
		Segments int
		Repriced postgres.JSON[*ledger.Pricing]
		Reserved postgres.JSON[*reservation.Reservation]
	}](ctx, q, `
		WITH m AS MATERIALIZED (SELECT id, message_id, namespace, event, entry, reservation, repriced, occurred_at FROM messages WHERE id = ANY ($1)),
		billed AS MATERIALIZED (SELECT id, source, facts::jsonb #- '{message,text}' AS facts FROM events WHERE id = ANY (ARRAY(SELECT event FROM m)))
		SELECT m.id AS message, m.entry, m.repriced, coalesce(billed.facts, jsonb_build_object('occurred_at', m.occurred_at)) AS billed,
			(SELECT `+sourceAsJSON+` FROM sources WHERE name = billed.source) AS source,
			(SELECT to_jsonb(r) - 'text' FROM reservations r WHERE id = m.reservation) AS reserved,
			coalesce((SELECT segments FROM logged_messages WHERE message_id = m.message_id AND namespace = m.namespace), 0) AS segments
		FROM m LEFT JOIN billed ON billed.id = m.event`, postgres.Array(messages))
	if err != nil {
		return nil, err
	}
	entries := make([]ident.Entry, len(rows))
	for i, row := range rows {
		entries[i] = row.Entry
	}
	standings, err := ledger.Standings(ctx, q, entries)
	debits := make(map[ident.Message]rules.Debit, len(rows))
	for _, row := range rows {
		debit := rules.Debit{Standing: standings[row.Entry], Billed: row.Billed.V, Source: withMessaging(row.Source.V), LoggedSegments: row.Segments, Reservation: row.Reserved.V}
		debits[row.Message] = debit.Repriced(row.Repriced.V)
	}
	return debits, err
}
