package bulkreplay

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func (w *worker) replayStep(ctx context.Context, replay Replay) error {
	interrupted := replay.StepBegunAt != nil
	if replay.State == Cancelling && !interrupted {
		return w.advance(ctx, replay, func(tx *postgres.Tx, current Replay) error { return conclude(ctx, tx, current, "") })
	}
	ids, err := w.nextDeliveries(ctx, replay)
	if err != nil {
		return err
	}
	_, err = w.db.ExecContext(ctx, `UPDATE bulk_replays SET step_begun_at = $3 WHERE id = $1 AND done = $2 AND step_begun_at IS NULL`,
		replay.ID, replay.Done, time.Now())
	if err != nil {
		return err
	}
	replays, err := w.intake.ReplayMany(ctx, replay.Actor, ids, replay.Reason)
	if err == nil && interrupted {
		err = creditEarlierTry(ctx, w.db, replays, *replay.StepBegunAt)
	}
	if err != nil {
		return err
	}
	return w.advance(ctx, replay, func(tx *postgres.Tx, current Replay) error {
		current.Report.V.add(replays)
		current.Done += len(ids)
		_, err := tx.ExecContext(ctx, `UPDATE bulk_replays SET done = $2, report = $3, step_begun_at = NULL, problem = '' WHERE id = $1`,
			replay.ID, current.Done, current.Report)
		if err != nil || current.Done < current.Total() {
			return err
		}
		return conclude(ctx, tx, current, "")
	})
}

// conclude ends a replay that was started, and puts its report in the audit log.
func conclude(ctx context.Context, tx *postgres.Tx, replay Replay, problem string) error {
	state := Finished
	if replay.Done < replay.Total() {
		state = Cancelled
	}
	if err := end(ctx, tx, replay.ID, state, problem); err != nil {
		return err
	}
	return audit.Record(ctx, tx, audit.System, "replay.end", replay.ID.String(), replay.Summary())
}

// creditEarlierTry keeps the report true after a crash between a step's commit and its record.
// Done again, the step finds duplicates; those that a replay applied since the step first began were its own work.
func creditEarlierTry(ctx context.Context, q postgres.Querier, replays []intake.Replayed, begunAt time.Time) error {
	var duplicates []ident.Event
	eachResult(replays, func(result *intake.Result) {
		if result.Signal == event.SignalEventID {
			duplicates = append(duplicates, result.Event)
		}
	})
	type application struct {
		Event    ident.Event    `db:"event"`
		Amount   *money.Amount  `db:"amount"`
		Currency money.Currency `db:"currency"`
	}
	found, err := postgres.Select[application](ctx, q, `
		SELECT events.id AS event, entries.amount, coalesce(entries.currency, '') AS currency
		FROM events
		LEFT JOIN messages ON messages.id = events.message
		LEFT JOIN payments ON payments.id = events.payment
		LEFT JOIN entries ON entries.id = coalesce(messages.entry, payments.entry) AND entries.event = events.id
		WHERE events.id = ANY ($1) AND EXISTS (
			SELECT FROM deliveries WHERE event = events.id AND origin = 'replay' AND outcome = 'accepted' AND received_at >= $2)`,
		postgres.Array(duplicates), begunAt)
	applied := map[ident.Event]application{}
	for _, one := range found {
		applied[one.Event] = one
	}
	eachResult(replays, func(result *intake.Result) {
		if one, ok := applied[result.Event]; ok && result.Signal == event.SignalEventID {
			delete(applied, result.Event)
			if result.Outcome = event.Accepted; one.Amount != nil {
				result.Posted = &intake.Posted{Amount: *one.Amount, Currency: one.Currency}
			}
		}
	})
	return err
}
