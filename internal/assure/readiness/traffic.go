package readiness

import (
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Evidence is looked for among this many of the newest deliveries of each sort, which keeps that quick.
const mostRecent = 200

// traffic is the newest real delivery of each sort.
type traffic struct {
	Accepted, SameEvent, SameSubject, BadSignature, OutOfWindow ident.Delivery
	Replayable                                                  ident.Event
}

func trafficOf(ctx context.Context, q postgres.Querier, name ident.Source) (seen traffic, err error) {
	others, err := journal.Runs{
		Sources: []ident.Source{name}, Origins: []event.Origin{event.OriginProvider}, Each: mostRecent,
		Outcomes: []event.Outcome{event.Duplicate, event.RejectedSignature, event.RejectedWindow},
	}.Load(ctx, q)
	if err != nil {
		return seen, err
	}
	for _, delivery := range slices.Backward(others) {
		switch {
		case delivery.Outcome == event.RejectedSignature:
			seen.BadSignature = delivery.ID
		case delivery.Outcome == event.RejectedWindow:
			seen.OutOfWindow = delivery.ID
		case delivery.Signal == event.SignalEventID:
			seen.SameEvent = delivery.ID
		case delivery.Signal == event.SignalMessageID:
			seen.SameSubject = delivery.ID
		}
	}
	accepted, events, err := recentlyAccepted(ctx, q, name, "")
	if err != nil || accepted == "" {
		return seen, err
	}
	seen.Accepted = accepted
	seen.Replayable, err = postgres.Get[ident.Event](ctx, q, `
		WITH ev AS MATERIALIZED (SELECT id, message, payment FROM events WHERE id = ANY ($1)),
			debited AS MATERIALIZED (SELECT id FROM messages WHERE id = ANY (ARRAY(SELECT message FROM ev)) AND entry IS NOT NULL)
		SELECT (SELECT id FROM ev WHERE message IN (TABLE debited) OR (SELECT entry FROM payments WHERE id = ev.payment) IS NOT NULL
			ORDER BY message IS NULL, id DESC LIMIT 1)`, postgres.Array(events))
	return seen, err
}

// recentlyAccepted returns the newest delivery that applied a real event, and the events of it and those before it.
func recentlyAccepted(ctx context.Context, q postgres.Querier, name ident.Source, before ident.Delivery) (newest ident.Delivery, events []ident.Event, err error) {
	accepted, err := journal.Runs{
		Sources: []ident.Source{name}, Outcomes: []event.Outcome{event.Accepted}, Origins: journal.Real, Each: mostRecent, Before: before,
	}.Load(ctx, q)
	for _, delivery := range accepted {
		newest, events = max(newest, delivery.ID), append(events, delivery.Event)
	}
	return newest, events, err
}

// A later event or a read-back has this long to state a count. No later event of a provider that needs reading back ever does.
const countPatience = 15 * time.Minute

func countsAssumed(ctx context.Context, q postgres.Querier, from source.Source, readingBack bool) (bool, error) {
	var before ident.Delivery
	if _, needed := from.Format().(provider.ReadBacker); !needed || readingBack {
		before = ident.Floor[ident.Delivery](time.Now().Add(-countPatience))
	}
	_, events, err := recentlyAccepted(ctx, q, from.Name, before)
	if err != nil || len(events) == 0 {
		return false, err
	}
	return postgres.Get[bool](ctx, q, `
		WITH messages AS MATERIALIZED (
			SELECT id, namespace, message_id, channel, segments, text, entry FROM messages
			WHERE id = ANY (ARRAY(SELECT message FROM events WHERE id = ANY ($1))))
		SELECT EXISTS (SELECT FROM entries e WHERE id = ANY (ARRAY(SELECT entry FROM messages)) AND `+ledger.StillAssumed+`
			AND NOT EXISTS (SELECT FROM entries WHERE linked = e.id AND kind = 'refund'))`, postgres.Array(events))
}

// replayedPayment returns the delivery of the newest replay of a payment that was credited already.
// It counts in place of a debit only where the source's recent traffic has no messages.
func replayedPayment(ctx context.Context, q postgres.Querier, name ident.Source) (ident.Delivery, error) {
	const replayed = `source = $1 AND NOT sandbox AND outcome = 'duplicate' AND inbox_rows_after = 0`
	if some, err := postgres.Get[bool](ctx, q, `SELECT EXISTS (SELECT FROM replays WHERE `+replayed+`)`, name); err != nil || !some {
		return "", err
	}
	_, events, err := recentlyAccepted(ctx, q, name, "")
	if err != nil {
		return "", err
	}
	if messages, err := postgres.Get[int](ctx, q, `SELECT count(message) FROM events WHERE id = ANY ($1)`, postgres.Array(events)); err != nil || messages > 0 {
		return "", err
	}
	for before := ident.Delivery(""); ; {
		step, err := postgres.Get[struct{ Found, Reached ident.Delivery }](ctx, q, `
			WITH r AS MATERIALIZED (
				SELECT delivery, event FROM replays WHERE `+replayed+` AND ($2::uuid IS NULL OR delivery < $2) ORDER BY delivery DESC LIMIT $3
			), ev AS MATERIALIZED (SELECT id, payment FROM events WHERE id = ANY (ARRAY(SELECT event FROM r)))
			SELECT max(delivery) FILTER (WHERE entry IS NOT NULL) AS found, min(delivery) AS reached
			FROM r LEFT JOIN ev ON ev.id = r.event LEFT JOIN payments ON payments.id = ev.payment`, name, before, mostRecent)
		if before = step.Reached; err != nil || step.Found != "" || before == "" {
			return step.Found, err
		}
	}
}
