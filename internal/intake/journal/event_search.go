package journal

import (
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Parties is an event's two addresses in SQL, spelled as the index of unapplied events has them.
const Parties = `ARRAY[facts -> 'message' ->> 'from', facts -> 'message' ->> 'to']`

// TopUp begins the SQL condition that an event is a refund or dispute of some payment.
const TopUp = `type LIKE 'payment.%' AND facts -> 'payment' ->> 'topup'`

const (
	// A number with fewer messages than this has the events of them all gathered.
	maxGathered = 500
	// A walk of this many events fills a page for a number that has a twentieth of the traffic.
	walkStep = 1000
)

// eventSearch finds the newest events that pass a filter and are known by its text.
type eventSearch struct {
	EventFilter
	q    postgres.Querier
	most int
}

type messageKey struct {
	ID        ident.Message `db:"id"`
	MessageID string        `db:"message_id"`
}

type appliedEvent struct {
	ID      ident.Event   `db:"id"`
	Message ident.Message `db:"message"`
}

// find returns IDs among which are the newest.
func (s eventSearch) find(ctx context.Context, before ident.Event) ([]ident.Event, error) {
	named, err := s.named(ctx, before)
	if err != nil || s.unapplied() {
		return named, err
	}
	// The orders hold the planner to the indexes, however common the number is.
	messages, err := postgres.Select[messageKey](ctx, s.q, `
		SELECT id, message_id FROM messages WHERE id = $4
		UNION ALL (SELECT id, message_id FROM messages WHERE thread = ANY (ARRAY(
			(SELECT id FROM threads WHERE own_address = ANY ($1) ORDER BY own_address LIMIT $3)
			UNION ALL (SELECT id FROM threads WHERE outside_address = ANY ($1) ORDER BY outside_address LIMIT $3)
			UNION ALL SELECT $2::uuid)) ORDER BY thread LIMIT $3)`,
		postgres.Array(address.Candidates(s.Search)), ident.Thread(s.Search), maxGathered, ident.Message(s.Search))
	if err != nil {
		return nil, err
	}
	var filed []ident.Event
	if len(messages) < maxGathered {
		filed, err = s.ofMessages(ctx, messages, before)
	} else {
		filed, err = s.ofBusyNumber(ctx, before)
	}
	return append(named, filed...), err
}

// named finds the events that have the text as an ID, and the unapplied ones that state it as a number.
func (s eventSearch) named(ctx context.Context, before ident.Event) ([]ident.Event, error) {
	where := s.where(before)
	typed := where.Arg(s.Search) + `::text`
	// A provider's message to a group is keyed by its ID, a colon and the recipient.
	return s.newestOf(ctx, where, `
		SELECT id FROM events WHERE id = `+where.Arg(ident.Event(s.Search))+` OR provider_event_id = `+typed+` OR subject_id = `+typed+`
			OR (subject_id > `+typed+` || ':+' AND subject_id < `+typed+` || ':,')
		UNION ALL SELECT id FROM (SELECT id, state FROM events WHERE `+TopUp+` = `+typed+` OFFSET 0) parts WHERE state <> 'applied'
		UNION ALL SELECT event FROM deliveries WHERE id = `+where.Arg(ident.Delivery(s.Search))+`
		UNION ALL SELECT event FROM entries WHERE id = `+where.Arg(ident.Entry(s.Search))+`
		UNION ALL SELECT id FROM events WHERE subject_id = (SELECT payment_id FROM payments WHERE id = `+typed+`) AND payment = `+typed+`
		UNION ALL SELECT id FROM events WHERE state <> 'applied' AND `+Parties+` && `+where.Arg(postgres.Array(address.Candidates(s.Search)))+`::text[]`)
}

func (s eventSearch) ofMessages(ctx context.Context, messages []messageKey, before ident.Event) ([]ident.Event, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	where := s.where(before)
	return s.newestOf(ctx, where, `SELECT id FROM events
		WHERE subject_id = ANY (`+where.Arg(postgres.Array(column(messages, func(m messageKey) string { return m.MessageID })))+`)
			AND message = ANY (`+where.Arg(postgres.Array(column(messages, func(m messageKey) ident.Message { return m.ID })))+`)`)
}

func (s eventSearch) newestOf(ctx context.Context, where *postgres.Where, ids string) ([]ident.Event, error) {
	statement := `SELECT id FROM events` + where.SQL() + `AND id = ANY (ARRAY(` + ids + `)) ORDER BY id DESC LIMIT ` + where.Arg(s.most)
	return postgres.Select[ident.Event](ctx, s.q, statement, where.Args...)
}

// ofBusyNumber goes back in time by two means in turn, as no index leads from a number to its events.
// A walk is quick where most events that pass the filter are the number's, and a leap where few are.
func (s eventSearch) ofBusyNumber(ctx context.Context, before ident.Event) ([]ident.Event, error) {
	var found []ident.Event
	for turn := 0; ; turn++ {
		var passed []ident.Event
		var err error
		if turn%2 == 0 {
			passed, before, err = s.walk(ctx, before)
		} else {
			passed, before, err = s.leap(ctx, before, min(turn*s.most, walkStep))
		}
		if found = append(found, passed...); err != nil || before == "" || len(found) >= s.most {
			return found, err
		}
	}
}

// walk looks at each of the next events. It returns the number's, and how far it came, which is empty at the end.
func (s eventSearch) walk(ctx context.Context, before ident.Event) (found []ident.Event, reached ident.Event, err error) {
	where := s.where(before)
	statement := s.newest(`SELECT id, message FROM events`, where, walkStep)
	walked, err := postgres.Select[appliedEvent](ctx, s.q, statement, where.Args...)
	if err != nil {
		return nil, "", err
	}
	if len(walked) == walkStep {
		reached = walked[walkStep-1].ID
	}
	found, err = s.own(ctx, walked)
	return found, reached, err
}

// leap is like walk, but goes back over the number's next messages. An event in that time is either one of theirs,
// or is of a message that was filed outside it, as a late status is.
func (s eventSearch) leap(ctx context.Context, before ident.Event, messages int) (found []ident.Event, reached ident.Event, err error) {
	filter := inbox.Filter{Number: s.Search}
	if thread := ident.Thread(s.Search); thread.Valid() {
		filter = inbox.Filter{Thread: thread}
	}
	cursor, err := query.CursorAt(ident.Twin[ident.Message](before))
	if err != nil {
		return nil, "", err
	}
	list, err := inbox.List(ctx, s.q, filter, query.Page{Limit: messages, Cursor: cursor})
	if err != nil {
		return nil, "", err
	}
	if list.Next != "" {
		reached = ident.Twin[ident.Event](list.Rows[len(list.Rows)-1].ID)
	}
	where := s.where(before)
	where.AndIf(reached != "", "id >= ?", reached)
	where.And("message >= ? OR message < ?", before, reached)
	outside, err := postgres.Select[appliedEvent](ctx, s.q, `SELECT id, message FROM events`+where.SQL(), where.Args...)
	if err != nil {
		return nil, "", err
	}
	if found, err = s.own(ctx, outside); err != nil {
		return nil, "", err
	}
	theirs, err := s.ofMessages(ctx, column(list.Rows, func(m inbox.Message) messageKey { return messageKey{m.ID, m.MessageID} }), before)
	return append(found, slices.DeleteFunc(theirs, func(id ident.Event) bool { return id < reached })...), reached, err
}

// own keeps the events of the number's or the thread's messages.
func (s eventSearch) own(ctx context.Context, events []appliedEvent) (ids []ident.Event, err error) {
	own, err := postgres.SelectBy(ctx, s.q, func(id ident.Message) ident.Message { return id }, `
		SELECT id FROM messages WHERE id = ANY ($1) AND (own_address = ANY ($2) OR outside_address = ANY ($2) OR thread = $3)`,
		postgres.Array(column(events, func(e appliedEvent) ident.Message { return e.Message })),
		postgres.Array(address.Candidates(s.Search)), ident.Thread(s.Search))
	for _, applied := range events {
		if own[applied.Message] != "" {
			ids = append(ids, applied.ID)
		}
	}
	return ids, err
}

func (f EventFilter) unapplied() bool { return f.State != "" && f.State != event.StateApplied }
