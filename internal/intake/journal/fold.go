package journal

import (
	"context"
	"reflect"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Most events come once and are accepted, and that delivery adds nothing to the event. To save space it has no row in
// delivery_rows: the view deliveries derives it from the event's row. A query for refusals, conflicts or
// any origin but the provider can read delivery_rows alone, and a write must.

// EventOf is the ID for an event that the delivery is the first to state.
func EventOf(first ident.Delivery) ident.Event { return ident.Twin[ident.Event](first) }

// eventRow has Request and Item where its first delivery has no row of its own.
type eventRow struct {
	Event
	Request ident.Request `db:"request"`
	Item    *int          `db:"item"`
}

// implies reports whether the view would derive exactly this delivery from the event.
func (e *Event) implies(d *Delivery) bool {
	return d.Request != "" && EventOf(d.ID) == e.ID && reflect.DeepEqual(d, &Delivery{
		ID: d.ID, Source: e.Source, Origin: event.OriginProvider, Outcome: event.Accepted, Event: e.ID,
		ProviderEventID: e.ProviderEventID, SubjectID: e.SubjectID, Request: d.Request, Item: d.Item, ReceivedAt: e.ReceivedAt,
	})
}

// fold returns the events' rows, and the deliveries that need their own.
func fold(events []*Event, deliveries []*Delivery) (rows []*eventRow, apart []*Delivery) {
	byID := make(map[ident.Event]*eventRow, len(events))
	for _, keyed := range events {
		byID[keyed.ID] = &eventRow{Event: *keyed}
		rows = append(rows, byID[keyed.ID])
	}
	for _, delivery := range deliveries {
		if row := byID[delivery.Event]; row != nil && row.implies(delivery) {
			row.Request, row.Item = delivery.Request, delivery.Item
		} else {
			apart = append(apart, delivery)
		}
	}
	return rows, apart
}

// unfold gives the events' first deliveries rows of their own, which can then differ from them.
func unfold(ctx context.Context, tx *postgres.Tx, ids []ident.Event) error {
	for _, step := range []string{
		`WITH folded AS MATERIALIZED (SELECT id FROM events WHERE id = ANY ($1) AND request IS NOT NULL),
		first AS MATERIALIZED (` + selectDeliveries + `WHERE id = ANY (ARRAY(SELECT id FROM folded)))
		INSERT INTO delivery_rows (` + postgres.Columns[Delivery]() + `) ` + postgres.SelectFrom[Delivery]("first"),
		`UPDATE events SET request = NULL, item = NULL WHERE id = ANY ($1) AND request IS NOT NULL`,
	} {
		if _, err := tx.ExecContext(ctx, step, postgres.Array(ids)); err != nil {
			return err
		}
	}
	return nil
}
