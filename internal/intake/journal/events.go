package journal

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// EventStates lists where an event can stand.
var EventStates = []event.State{event.StateApplied, event.StateHeld, event.StateDismissed}

// EventFilter narrows the events. Empty fields match everything.
type EventFilter struct {
	// Search is one of our IDs, a provider's event, message or payment ID, or a phone number however it is typed.
	Search string
	Source ident.Source
	State  event.State
	Window query.Window
}

// ParseEventFilter reads "q", "source", "state", "from" and "to".
func ParseEventFilter(r *query.Reader) EventFilter {
	return EventFilter{
		Search: r.Text("q"),
		Source: ident.Source(r.Text("source")),
		State:  query.OneOf(r, "state", EventStates),
		Window: r.Window(),
	}
}

// EventRow is an event with where it led.
type EventRow struct {
	Event
	// Account is that of its message or payment. It is empty until the event is applied.
	Account ident.Account `db:"account"`
	// Entry is the one entry of its message or payment, whichever event posted it.
	Entry      ident.Entry  `db:"entry"`
	HoldReason event.Reason `db:"hold_reason"`
}

// ListEvents returns a page of events, newest first. Those of smoke runs are left out.
func ListEvents(ctx context.Context, q postgres.Querier, filter EventFilter, page query.Page) (query.List[EventRow], error) {
	after, err := query.After[ident.Event](page)
	if err == nil {
		err = requireSource(ctx, q, filter.Source)
	}
	if err != nil {
		return query.List[EventRow]{}, err
	}
	var where postgres.Where
	where.And(event.OutsideSandboxes)
	where.AndIf(after != "", "id < ?", after)
	where.AndIf(filter.Source != "", "source = ?", filter.Source)
	where.AndIf(filter.State != "", "state = ?", filter.State)
	if filter.Window != (query.Window{}) {
		where.And(query.Minted[ident.Event](&where, filter.Window, "id", "received_at"))
	}
	if filter.Search != "" {
		if err := matchEvents(ctx, q, &where, filter.Search); err != nil {
			return query.List[EventRow]{}, err
		}
	}
	statement := `
		SELECT ` + postgres.ColumnsOf[Event]("events") + `, coalesce(messages.account, payments.account) AS account,
			coalesce(messages.entry, payments.entry) AS entry, coalesce(holds.reason, '') AS hold_reason
		FROM (` + selectEvents + where.SQL() + `ORDER BY id DESC LIMIT ` + where.Arg(page.Fetch()) + `) events
		LEFT JOIN messages ON messages.id = events.message
		LEFT JOIN payments ON payments.id = events.payment
		LEFT JOIN holds ON holds.event = events.id
		ORDER BY events.id DESC`
	return query.Within(ctx, query.Patience, "narrow the filter to a shorter period", func(ctx context.Context) (query.List[EventRow], error) {
		return query.Read(ctx, q, page, func(row EventRow) ident.Event { return row.ID }, statement, where.Args...)
	})
}

// Parties is an event's two addresses in SQL, spelled as the index of unapplied events has them.
const Parties = `ARRAY[facts -> 'message' ->> 'from', facts -> 'message' ->> 'to']`

// TopUp begins the SQL condition that an event is a refund or dispute of some payment.
const TopUp = `type LIKE 'payment.%' AND facts -> 'payment' ->> 'topup'`

// Up to this many of a number's messages are gathered through their threads. A
// busier number's events are met sooner by walking back from the newest.
const mostGathered = 2000

// matchEvents adds the condition that an event is known by the text.
func matchEvents(ctx context.Context, q postgres.Querier, where *postgres.Where, text string) error {
	addresses := postgres.Array(address.Candidates(text))
	thread := ident.Thread(text)
	messages, err := postgres.Select[ident.Message](ctx, q, `
		SELECT found.id FROM threads, LATERAL (SELECT id FROM messages WHERE thread = threads.id LIMIT $3) found
		WHERE own_address = ANY ($1) OR outside_address = ANY ($1) OR threads.id = $2 LIMIT $3`, addresses, thread, mostGathered)
	if err != nil {
		return err
	}
	typed, numbers := where.Arg(text), where.Arg(addresses)
	// A provider's message to a group is keyed by its ID, a colon and the recipient.
	known := `
		SELECT id FROM events WHERE id = ` + where.Arg(ident.Event(text)) + ` OR provider_event_id = ` + typed + ` OR subject_id = ` + typed + `
			OR (subject_id > ` + typed + ` || ':+' AND subject_id < ` + typed + ` || ':,')
		UNION ALL SELECT id FROM (SELECT id, state FROM events WHERE ` + TopUp + ` = ` + typed + ` OFFSET 0) parts WHERE state <> 'applied'
		UNION ALL SELECT event FROM deliveries WHERE id = ` + where.Arg(ident.Delivery(text)) + `
		UNION ALL SELECT event FROM entries WHERE id = ` + where.Arg(ident.Entry(text)) + `
		UNION ALL SELECT events.id FROM payments JOIN events ON subject_id = payment_id AND payment = payments.id WHERE payments.id = ` + typed
	unapplied := `state <> 'applied' AND ` + Parties + ` && ` + numbers + `::text[]`
	if len(messages) == mostGathered {
		where.And(`id IN (` + known + `) OR (` + unapplied + `) OR (
			SELECT own_address = ANY (` + numbers + `) OR outside_address = ANY (` + numbers + `) OR thread = ` + where.Arg(thread) + `
			FROM messages WHERE id = events.message)`)
		return nil
	}
	where.And(`id = ANY (ARRAY(` + known + `
		UNION ALL SELECT id FROM events WHERE ` + unapplied + `
		UNION ALL SELECT events.id FROM messages JOIN events ON subject_id = message_id AND message = messages.id
		WHERE messages.id = ` + where.Arg(ident.Message(text)) + ` OR messages.id = ANY (` + where.Arg(postgres.Array(messages)) + `)))`)
	return nil
}
