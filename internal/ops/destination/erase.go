package destination

import (
	"context"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// A receiver's reply may quote what it was sent.
const (
	withoutText    = `(data::jsonb || '{"text": "", "text_erased": true, "attachments": []}')`
	withoutReplies = `(SELECT coalesce(jsonb_agg(attempt - 'reply'), '[]') FROM jsonb_array_elements(attempts) attempt)`
)

// Erased is an event whose outside person has been erased.
type Erased struct {
	Event   ident.Event
	StandIn address.Address
}

// erasure is what one notification of a message is to say instead.
type erasure struct {
	ID      outbox.NotificationID `db:"id" json:"id"`
	Event   ident.Event           `db:"event" json:"-"`
	Message ident.Message         `db:"message" json:"-"`
	StandIn address.Address       `db:"-" json:"stand_in"`
	// Thread is spelled as it is shown, which is not how it is stored.
	Thread string `db:"-" json:"thread,omitempty"`
}

// Erase takes the person and the text out of the events' notifications. Call it once their messages are in their new threads.
func Erase(ctx context.Context, q postgres.Querier, erased []Erased) error {
	events, standIns := make([]ident.Event, len(erased)), map[ident.Event]address.Address{}
	for i, each := range erased {
		events[i], standIns[each.Event] = each.Event, each.StandIn
	}
	changes, err := postgres.Select[erasure](ctx, q, `
		SELECT id, event, data ->> 'id' AS message FROM notifications WHERE event = ANY ($1) AND starts_with(type, 'message.')`, postgres.Array(events))
	if err != nil || len(changes) == 0 {
		return err
	}
	messages := make([]ident.Message, len(changes))
	for i, change := range changes {
		messages[i] = change.Message
	}
	type place struct {
		Message ident.Message `db:"id"`
		Thread  ident.Thread  `db:"thread"`
	}
	places, err := postgres.SelectBy(ctx, q, func(row place) ident.Message { return row.Message },
		`SELECT id, thread FROM messages WHERE id = ANY ($1)`, postgres.Array(messages))
	if err != nil {
		return err
	}
	for i, change := range changes {
		changes[i].StandIn, changes[i].Thread = standIns[change.Event], places[change.Message].Thread.String()
	}
	_, err = q.ExecContext(ctx, `
		UPDATE notifications SET has_text = false, attempts = `+withoutReplies+`, data = (`+withoutText+` || jsonb_build_object(
			CASE data ->> 'direction' WHEN 'inbound' THEN 'from' ELSE 'to' END, stand_in, 'thread', thread,
			'reference', (SELECT reference FROM reservations WHERE id = data ->> 'reservation' COLLATE "C")))::json
		FROM json_to_recordset($1) erased (id uuid, stand_in text, thread text) WHERE notifications.id = erased.id`, postgres.Rows(changes))
	return err
}
