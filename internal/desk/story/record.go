// Package story explains to support staff what happened to an event, message, payment, delivery or reservation,
// as in "Arrived 3 times. Debited once. Filed once."
//
// OfEvent, OfMessage and the like load a Record: everything stored about one message or payment. Every headline,
// ticket, badge and API answer is made from that Record, so they cannot disagree. findings.go has most of the sentences.
package story

import (
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Record is all that we hold about one message or payment.
type Record struct {
	// Message or Payment is set, unless nothing was applied.
	Message *inbox.Message
	Payment *payment.Payment
	// Whole is Payment, or the payment that it is a refund or dispute of.
	Whole *payment.Payment
	// Entries are its debits or its payment's entries, oldest first. They and InboxRows are counted, so a second one would show.
	Entries   []ledger.Entry
	InboxRows int
	// Later refund, reverse or correct those, oldest first.
	Later     []ledger.Entry
	Incidents []incident.Incident
	// Unapplied is its held and dismissed events, oldest first.
	Unapplied []Unapplied
	// Rejections are its conflicts, and the refused and dropped deliveries that state its IDs.
	Rejections []Rejection
}

// Unapplied is an event that is held or dismissed.
type Unapplied struct {
	ID        ident.Event  `db:"id"`
	Type      event.Type   `db:"type"`
	State     event.State  `db:"state"`
	Dismissal string       `db:"dismissal"`
	Reason    event.Reason `db:"reason"`
	Detail    string       `db:"detail"`
}

// subject has every ID under which a message or payment can be found.
type subject struct {
	Place     int             `json:"place"`
	Namespace event.Namespace `json:"-"`
	// IDs are the provider's. A message to a group has two, and a payment has those of its refunds and disputes.
	IDs     []string      `json:"-"`
	Kind    event.Type    `json:"-"`
	Message ident.Message `json:"message,omitempty"`
	Payment ident.Payment `json:"payment,omitempty"`

	filed       *inbox.Message
	paid, whole *payment.Payment
}

func messageSubject(filed *inbox.Message) subject {
	return subject{Namespace: filed.Namespace, IDs: []string{filed.MessageID}, Kind: event.MessageTypes, Message: filed.ID, filed: filed}
}

func providerIDs(of []subject) (ids []string) {
	for _, one := range of {
		ids = append(ids, one.IDs...)
	}
	return ids
}

// recordsOf takes the same few queries, however many the subjects. Their offsets keep PostgreSQL from joining whole tables.
func recordsOf(ctx context.Context, q postgres.Querier, of ...subject) ([]Record, error) {
	if len(of) == 0 {
		return nil, nil
	}
	records := make([]Record, len(of))
	for i := range of {
		of[i].Place, records[i].Message, records[i].Payment, records[i].Whole = i, of[i].filed, of[i].paid, of[i].whole
	}
	if err := loadBooks(ctx, q, of, records); err != nil {
		return nil, err
	}
	events, err := eventsOf(ctx, q, of)
	if err != nil {
		return nil, err
	}
	for _, own := range events {
		if own.State != event.StateApplied {
			records[own.Place].Unapplied = append(records[own.Place].Unapplied, own.Unapplied)
		}
	}
	if err := loadRejections(ctx, q, of, events, records); err != nil {
		return nil, err
	}
	return records, nil
}

// twin is an inbox row that stands for a message: its own, or a second.
type twin struct {
	Message ident.Message `db:"message" json:"message"`
	Twin    ident.Message `db:"twin" json:"twin"`
}

// loadBooks also finds the same message filed under a second namespace, and whatever an incident sets beside its entry.
func loadBooks(ctx context.Context, q postgres.Querier, of []subject, records []Record) error {
	twins, err := postgres.Select[twin](ctx, q, `
		SELECT m.id AS message, same.id AS twin FROM messages m JOIN messages same ON same.message_id = m.message_id
			AND (same.namespace = m.namespace OR (same.thread, same.direction) = (m.thread, m.direction))
		WHERE m.message_id = ANY ($1)`, postgres.Array(providerIDs(of)))
	if err != nil {
		return err
	}
	found, err := postgres.Select[struct {
		Place   int
		Filed   int
		Entries postgres.JSON[[]ident.Entry]
	}](ctx, q, `
		WITH pairs AS MATERIALIZED (SELECT message, twin FROM json_to_recordset($2) given (message uuid, twin uuid))
		SELECT place, cardinality(twins) AS filed, to_json(own || ARRAY(
			SELECT unnest(ARRAY[first_entry, extra_entry]) FROM incidents WHERE first_entry = ANY (own) OR extra_entry = ANY (own))) AS entries
		FROM json_to_recordset($1) s (place integer, message uuid, payment id), LATERAL (
			SELECT ARRAY(SELECT twin FROM pairs WHERE message = s.message) AS twins OFFSET 0) filed, LATERAL (
			SELECT ARRAY(
				SELECT id FROM entries WHERE message = ANY (twins) AND kind = 'debit'
				UNION ALL SELECT id FROM entries WHERE payment = s.payment) AS own OFFSET 0) posted`, postgres.Rows(of), postgres.Rows(twins))
	if err != nil {
		return err
	}
	var ids []ident.Entry
	for _, row := range found {
		ids = append(ids, row.Entries.V...)
	}
	entries, err := postgres.Select[ledger.Entry](ctx, q,
		postgres.SelectFrom[ledger.Entry]("entries")+`WHERE id = ANY ($1) OR linked = ANY ($1) ORDER BY posted_at`, postgres.Array(ids))
	if err != nil {
		return err
	}
	incidents, err := postgres.Select[incident.Incident](ctx, q,
		postgres.SelectFrom[incident.Incident]("incident_states")+`WHERE extra_entry = ANY ($1) ORDER BY id`, postgres.Array(ids))
	for _, row := range found {
		record, own := &records[row.Place], row.Entries.V
		record.InboxRows = row.Filed
		record.Entries = matching(entries, func(entry ledger.Entry) bool { return slices.Contains(own, entry.ID) })
		record.Later = matching(entries, func(entry ledger.Entry) bool { return entry.Linked != "" && slices.Contains(own, entry.Linked) })
		record.Incidents = matching(incidents, func(opened incident.Incident) bool { return slices.Contains(own, opened.ExtraEntry) })
	}
	return err
}
