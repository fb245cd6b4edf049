package journal

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Replay is the record of one forced replay.
type Replay struct {
	// Delivery is the one that the replay made.
	Delivery        ident.Delivery `db:"delivery" json:"delivery"`
	Source          ident.Source   `db:"source" json:"source"`
	Event           ident.Event    `db:"event" json:"event"`
	Outcome         event.Outcome  `db:"outcome" json:"outcome"`
	Actor           audit.Actor    `db:"actor" json:"actor"`
	Reason          string         `db:"reason" json:"reason"`
	DebitsBefore    int            `db:"debits_before" json:"debits_before"`
	InboxRowsBefore int            `db:"inbox_rows_before" json:"inbox_rows_before"`
	DebitsAfter     int            `db:"debits_after" json:"debits_after"`
	InboxRowsAfter  int            `db:"inbox_rows_after" json:"inbox_rows_after"`
	Sandbox         bool           `db:"sandbox" json:"sandbox"`
	ReplayedAt      time.Time      `db:"replayed_at" json:"replayed_at"`
}

// SaveReplays records replays.
func SaveReplays(ctx context.Context, q postgres.Querier, replays []Replay) error {
	_, err := q.ExecContext(ctx, postgres.InsertRows[Replay]("replays", "$1"), postgres.Rows(replays))
	return err
}

// ReplayableDelivery returns the delivery whose request a replay of the event uses: the first still stored.
func ReplayableDelivery(ctx context.Context, q postgres.Querier, id ident.Event) (Delivery, error) {
	if _, err := GetEvent(ctx, q, id); err != nil {
		return Delivery{}, err
	}
	stored, err := postgres.Select[Delivery](ctx, q, DeliveriesAmong(`event = $1 AND outcome <> 'conflict'`)+`
		WHERE request = ANY (ARRAY(SELECT id FROM requests WHERE id = ANY (ARRAY(SELECT request FROM found))))
		ORDER BY id LIMIT 1`, id)
	if err != nil {
		return Delivery{}, err
	}
	if len(stored) == 0 {
		return Delivery{}, fault.Gone("event %s has no stored request: it has expired, or the event came from a reconciliation", id)
	}
	return stored[0], nil
}

// LoadDeliveries returns those of the deliveries that exist.
func LoadDeliveries(ctx context.Context, q postgres.Querier, ids []ident.Delivery) (map[ident.Delivery]Delivery, error) {
	return postgres.SelectBy(ctx, q, func(d Delivery) ident.Delivery { return d.ID }, selectDeliveries+`WHERE id = ANY ($1)`, postgres.Array(ids))
}

// MarkRecovered keeps refused requests for the longer time, now that they have passed the gate.
func MarkRecovered(ctx context.Context, q postgres.Querier, ids []ident.Request) error {
	_, err := q.ExecContext(ctx, `UPDATE requests SET refused = false WHERE id = ANY ($1) AND refused`, postgres.Array(ids))
	return err
}

// CloseRecovered marks deliveries as reviewed, now that a replay has recovered them.
func CloseRecovered(ctx context.Context, q postgres.Querier, actor audit.Actor, ids []ident.Delivery) error {
	_, err := q.ExecContext(ctx, `
		UPDATE delivery_rows SET reviewed_by = $2, reviewed_at = now(), review_note = 'A replay recovered it.' WHERE id = ANY ($1) AND reviewed_at IS NULL`,
		postgres.Array(ids), actor)
	return err
}

// CountOpen counts the filter's newest deliveries whose requests are stored, and that are not recovered yet.
func CountOpen(ctx context.Context, q postgres.Querier, filter DeliveryFilter) (int, error) {
	var where postgres.Where
	newest, err := filter.NewestIDs(ctx, q, &where, MaxRecoverableCounted)
	if err != nil {
		return 0, err
	}
	return postgres.Get[int](ctx, q, `
		WITH d AS MATERIALIZED (SELECT request, item FROM deliveries WHERE id = ANY (ARRAY(`+newest+`)) AND reviewed_at IS NULL),
			r AS MATERIALIZED (SELECT id, refused FROM requests WHERE id = ANY (ARRAY(SELECT request FROM d)))
		SELECT count(*) FROM d JOIN r ON r.id = d.request WHERE d.item IS NOT NULL OR r.refused`, where.Args...)
}
