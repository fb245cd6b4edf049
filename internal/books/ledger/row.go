package ledger

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Row is an entry with what staff read beside it.
type Row struct {
	Entry
	// These three IDs are the provider's.
	ProviderEventID string `db:"provider_event_id" json:"provider_event_id"`
	MessageID       string `db:"message_id" json:"message_id"`
	PaymentID       string `db:"payment_id" json:"payment_id"`
	// Status is the message's current one.
	Status    event.Status    `db:"status" json:"status"`
	Direction event.Direction `db:"direction" json:"direction"`
	Channel   event.Channel   `db:"channel" json:"channel"`
	Own       address.Address `db:"own_address" json:"own_address"`
	Outside   address.Address `db:"outside_address" json:"outside_address"`
	// OtherAmount is an amount that a later event stated, and that moved nothing.
	OtherAmount *money.Amount `db:"other_amount" json:"other_amount,omitempty"`
	// Cost is what its message cost us, where that is known in the entry's currency.
	Cost *money.Amount `db:"cost" json:"cost,omitempty"`
	// RefundedBy is a debit's refund, if it has one.
	RefundedBy ident.Entry `db:"refunded_by" json:"refunded_by,omitempty"`
	// Corrected sums a debit's corrections, and NetSegments is its count after them.
	Corrected   money.Amount `db:"corrected" json:"corrected,omitzero"`
	NetSegments int          `db:"net_segments" json:"net_segments"`
	// LinkedElsewhere is set where Linked is another account's, as after a payment has moved.
	LinkedElsewhere bool `db:"linked_elsewhere" json:"linked_elsewhere,omitempty"`
	// StillAssumed is set while nothing has confirmed a debit's segment count.
	StillAssumed bool `db:"still_assumed" json:"still_assumed"`
}

// Net is a debit's amount after its corrections, and any other entry's own amount.
func (r Row) Net() money.Amount { return r.Amount.Add(r.Corrected) }

const (
	newestFirst = ` ORDER BY e.posted_at DESC, e.id DESC `
	oldestFirst = ` ORDER BY e.posted_at, e.id `
)

// link has the IDs that an entry's Row is read by.
type link struct {
	ID       ident.Entry   `db:"id"`
	PostedAt time.Time     `db:"posted_at"`
	Event    ident.Event   `db:"event"`
	Message  ident.Message `db:"message"`
}

var linkColumns = postgres.ColumnsOf[link]("e")

var selectRows = `
	WITH v AS MATERIALIZED (SELECT id, provider_event_id, type, subject_id FROM events WHERE id = ANY ($2)),
	m AS MATERIALIZED (
		SELECT id, message_id, namespace, direction, channel, own_address, outside_address, status, other_amount, cost, cost_currency, ` + uncounted + ` AS uncounted
		FROM messages m WHERE id = ANY ($3))
	SELECT ` + postgres.ColumnsOf[Entry]("e") + `, coalesce(v.provider_event_id, '') AS provider_event_id,
		coalesce(m.message_id, '') AS message_id, coalesce(p.payment_id, CASE WHEN starts_with(v.type, 'payment.') THEN v.subject_id END, '') AS payment_id,
		coalesce(m.direction, '') AS direction, coalesce(m.channel, '') AS channel,
		coalesce(m.own_address, '') AS own_address, coalesce(m.outside_address, '') AS outside_address,
		coalesce(m.status, '') AS status, m.other_amount, ` + CostSQL + ` AS cost, s.refunded_by,
		coalesce(CASE e.kind WHEN 'debit' THEN s.corrected END, 0) AS corrected,
		e.segments_assumed AND e.kind = 'debit' AND m.uncounted IS TRUE AND ` + unconfirmed + ` AS still_assumed,
		e.linked IS NOT NULL AND EXISTS (SELECT FROM entries WHERE id = e.linked AND account <> e.account) AS linked_elsewhere,
		coalesce((SELECT segments FROM entries WHERE id = s.repriced_by), e.segments) AS net_segments
	FROM entries e LEFT JOIN LATERAL ` + StandingSQL("e.id") + ` s ON true
	LEFT JOIN v ON v.id = e.event
	LEFT JOIN m ON m.id = e.message
	LEFT JOIN payments p ON p.id = e.payment
	WHERE e.id = ANY ($1)`

// rowsOf names the events and messages itself, so that the planner knows how many it joins.
func rowsOf(ctx context.Context, q postgres.Querier, links []link, order string) ([]Row, error) {
	if len(links) == 0 {
		return nil, nil
	}
	entries, events, messages := make([]ident.Entry, len(links)), []ident.Event{}, []ident.Message{}
	for i, each := range links {
		entries[i] = each.ID
		if each.Event != "" {
			events = append(events, each.Event)
		}
		if each.Message != "" {
			messages = append(messages, each.Message)
		}
	}
	return postgres.Select[Row](ctx, q, selectRows+order, postgres.Array(entries), postgres.Array(events), postgres.Array(messages))
}

// oldest reads the Rows of a few entries e, oldest first. rest follows FROM.
func oldest(ctx context.Context, q postgres.Querier, rest string, args ...any) ([]Row, error) {
	links, err := postgres.Select[link](ctx, q, `SELECT `+linkColumns+` FROM entries e `+rest, args...)
	if err != nil {
		return nil, err
	}
	return rowsOf(ctx, q, links, oldestFirst)
}

// Get returns one entry, a sandbox's too.
func Get(ctx context.Context, q postgres.Querier, id ident.Entry) (Row, error) {
	found, err := postgres.Find[link](ctx, q, "entry", `SELECT `+linkColumns+` FROM entries e WHERE e.id = $1`, id)
	if err != nil {
		return Row{}, err
	}
	rows, err := rowsOf(ctx, q, []link{found}, oldestFirst)
	if err != nil {
		return Row{}, err
	}
	return rows[0], nil
}

// Load returns those of the entries that exist, oldest first.
func Load(ctx context.Context, q postgres.Querier, ids []ident.Entry) ([]Row, error) {
	return oldest(ctx, q, `WHERE e.id = ANY ($1)`, postgres.Array(ids))
}

// Recipient is the address that the entry's message went to.
func (r Row) Recipient() string {
	if r.Direction == event.Inbound {
		return string(r.Own)
	}
	return string(r.Outside)
}

// Sender is the address that it came from.
func (r Row) Sender() string {
	if r.Direction == event.Inbound {
		return string(r.Outside)
	}
	return string(r.Own)
}
