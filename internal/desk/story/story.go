// Package story tells what became of an event, a message or a delivery: how often
// it arrived, and what it left in the ledger and the inbox. Each story is read
// from one snapshot, and its counts come from the tables themselves.
package story

import (
	"context"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Books is what a message or payment has in the inbox and the ledger.
type Books struct {
	// Message or Payment is set, unless nothing was applied.
	Message *inbox.Message
	Payment *payment.Payment
	// Entry is the message's debit or the payment's entry, if it has one.
	Entry *ledger.Row
	// Corrections refund, reverse or adjust that entry, oldest first.
	Corrections []ledger.Entry
	Refunded    bool
	// Incident is an open one about that entry: the customer may have paid twice after all.
	Incident incident.ID
	// Entries and InboxRows are counted, so a second one would show.
	Entries, InboxRows int
}

var selectEntries = postgres.SelectFrom[ledger.Entry]("entries")

func booksOf(ctx context.Context, q postgres.Querier, message ident.Message, paid ident.Payment) (books Books, err error) {
	var entries []ledger.Entry
	switch {
	case message != "":
		var rows []inbox.Message
		rows, err = postgres.Select[inbox.Message](ctx, q, `
			SELECT `+inbox.ShownColumns("same")+`
			FROM messages JOIN messages same ON same.message_id = messages.message_id
				AND (same.namespace = messages.namespace OR (same.thread, same.direction) = (messages.thread, messages.direction))
			WHERE messages.id = $1 ORDER BY same.id <> $1`, message)
		if err != nil || len(rows) == 0 {
			return Books{}, err
		}
		ids := make([]ident.Message, len(rows))
		for i, row := range rows {
			ids[i] = row.ID
		}
		books.Message, books.InboxRows = &rows[0], len(rows)
		entries, err = postgres.Select[ledger.Entry](ctx, q,
			selectEntries+`WHERE message = ANY ($1) AND kind = 'debit' ORDER BY posted_at`, postgres.Array(ids))
	case paid != "":
		var found payment.Payment
		if found, err = payment.Get(ctx, q, paid); err != nil {
			return Books{}, err
		}
		books.Payment = &found
		entries, err = postgres.Select[ledger.Entry](ctx, q, selectEntries+`WHERE payment = $1 ORDER BY posted_at`, paid)
	}
	if err != nil || len(entries) == 0 {
		return books, err
	}
	row, err := ledger.Get(ctx, q, entries[0].ID)
	if err != nil {
		return Books{}, err
	}
	books.Entry, books.Entries, books.Refunded = &row, len(entries), row.RefundedBy != ""
	books.Incident, err = postgres.Get[incident.ID](ctx, q,
		`SELECT min(id) FROM incident_states WHERE $1 IN (extra_entry, first_entry) AND state = 'open'`, books.Entry.ID)
	if err != nil {
		return Books{}, err
	}
	books.Corrections, err = postgres.Select[ledger.Entry](ctx, q, selectEntries+`WHERE linked = $1 ORDER BY posted_at`, books.Entry.ID)
	return books, err
}

// Arrivals counts deliveries by what caused them.
type Arrivals struct {
	// Sent came from the provider, or from a smoke run that plays one.
	Sent int `db:"sent"`
	// Duplicates are those of Sent that changed nothing.
	Duplicates int `db:"duplicates"`
	Replays    int `db:"replays"`
	Reconciled int `db:"reconciled"`
	// Conflicts stated other facts, and are in none of the counts above.
	Conflicts int `db:"conflicts"`
}

// Trail is the deliveries of some events.
type Trail struct {
	Arrivals Arrivals
	// Deliveries is one page of them, newest first.
	Deliveries query.List[journal.Delivery]
	// Replays holds the record of each forced replay on that page.
	Replays map[ident.Delivery]journal.Replay
}

func trailOf(ctx context.Context, q postgres.Querier, events []ident.Event, page query.Page) (trail Trail, err error) {
	var where postgres.Where
	deliveries := journal.DeliveriesAmong(`event = ANY (` + where.Arg(postgres.Array(events)) + `)`)
	trail.Deliveries, err = query.Newest(ctx, q, deliveries, &where, "id", page, func(row journal.Delivery) ident.Delivery { return row.ID })
	if err != nil {
		return Trail{}, err
	}
	trail.Arrivals, err = postgres.Get[Arrivals](ctx, q, `
		SELECT count(*) FILTER (WHERE cause = 'provider') AS sent,
			count(*) FILTER (WHERE cause = 'provider' AND outcome = 'duplicate') AS duplicates,
			count(*) FILTER (WHERE cause = 'replay') AS replays,
			count(*) FILTER (WHERE cause = 'reconciliation') AS reconciled,
			count(*) FILTER (WHERE cause = 'conflict') AS conflicts
		FROM (
			SELECT outcome, CASE
				WHEN outcome = 'conflict' THEN 'conflict'
				WHEN origin <> 'smoke' THEN origin
				WHEN request IS NULL THEN 'worker'
				WHEN EXISTS (SELECT FROM replays WHERE delivery = deliveries.id) THEN 'replay'
				ELSE 'provider' END AS cause
			FROM deliveries WHERE event = ANY ($1)
		) caused`, postgres.Array(events))
	if err != nil {
		return Trail{}, err
	}
	trail.Replays, err = replaysOf(ctx, q, trail.Deliveries.Rows)
	return trail, err
}

// LastReplay is the newest forced replay on the page, or nil.
func (t Trail) LastReplay() *journal.Replay {
	for _, delivery := range t.Deliveries.Rows {
		if replay, ok := t.Replays[delivery.ID]; ok {
			return &replay
		}
	}
	return nil
}

func replaysOf(ctx context.Context, q postgres.Querier, deliveries []journal.Delivery) (map[ident.Delivery]journal.Replay, error) {
	var ids []ident.Delivery
	for _, delivery := range deliveries {
		if delivery.Origin != event.OriginProvider {
			ids = append(ids, delivery.ID)
		}
	}
	return postgres.SelectBy(ctx, q, func(r journal.Replay) ident.Delivery { return r.Delivery },
		postgres.SelectFrom[journal.Replay]("replays")+`WHERE delivery = ANY ($1)`, postgres.Array(ids))
}

// first returns a query's first row, or nil.
func first[Row any](ctx context.Context, q postgres.Querier, statement string, args ...any) (*Row, error) {
	rows, err := postgres.Select[Row](ctx, q, statement+` LIMIT 1`, args...)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return &rows[0], nil
}
