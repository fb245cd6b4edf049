package bulkreplay

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
)

// fixSelection stores the IDs, so that the replay takes exactly what was previewed and never its own deliveries.
func (w *worker) fixSelection(ctx context.Context, replay Replay) error {
	filter := replay.Filter()
	if filter.Window.End().After(replay.CreatedAt) {
		filter.Window.To = replay.CreatedAt
	}
	var where postgres.Where
	statement := `
		WITH numbered AS (
			SELECT id, row_number() OVER (ORDER BY id) - 1 AS place FROM (` + filter.NewestIDs(&where, MaxSelected+1) + `) matched
		), steps AS (
			INSERT INTO bulk_replay_steps
			SELECT ` + where.Arg(replay.ID) + `, min(place), array_agg(id::text ORDER BY id) FROM numbered GROUP BY place / ` + where.Arg(stepSize) + `
		)
		SELECT count(*) FROM numbered`
	return w.advance(ctx, replay, func(tx *postgres.Tx, _ Replay) error {
		selected, err := postgres.Get[int](ctx, tx, statement, where.Args...)
		if err != nil {
			return err
		}
		if selected > MaxSelected {
			return end(ctx, tx, replay.ID, Cancelled, "The filter matches more than the limit of 1,000,000 deliveries. Narrow it by source, outcome or time.")
		}
		_, err = tx.ExecContext(ctx, `UPDATE bulk_replays SET selected = $2, problem = '' WHERE id = $1`, replay.ID, selected)
		return err
	})
}

func (w *worker) previewStep(ctx context.Context, replay Replay) error {
	ids, err := w.nextDeliveries(ctx, replay)
	if err != nil {
		return err
	}
	replays, err := w.intake.PreviewReplay(ctx, ids)
	if err != nil {
		return err
	}
	return w.advance(ctx, replay, func(tx *postgres.Tx, current Replay) error {
		if err := discountRepeats(ctx, tx, replay.ID, replays); err != nil {
			return err
		}
		current.Preview.V.add(replays)
		current.Done += len(ids)
		_, err := tx.ExecContext(ctx, `UPDATE bulk_replays SET done = $2, preview = $3, problem = '' WHERE id = $1`, replay.ID, current.Done, current.Preview)
		if err != nil || current.Done < current.Total() {
			return err
		}
		_, err = tx.ExecContext(ctx, `
			WITH keys AS (DELETE FROM bulk_replay_keys WHERE replay = $1)
			UPDATE bulk_replays SET state = 'ready', previewed_at = now() WHERE id = $1`, replay.ID)
		return err
	})
}

// discountRepeats corrects a step for those before it. A preview writes nothing,
// so each step sees as new an event, message or payment that an earlier one would have applied.
func discountRepeats(ctx context.Context, tx *postgres.Tx, id ID, replays []intake.Replayed) error {
	keys := map[string]bool{}
	eachResult(replays, func(result *intake.Result) {
		if result.Outcome == event.Accepted {
			keys[eventKey(result)] = true
		}
		if result.Posted != nil {
			keys[moneyKey(result)] = true
		}
	})
	if len(keys) == 0 {
		return nil
	}
	fresh, err := postgres.Select[string](ctx, tx,
		`INSERT INTO bulk_replay_keys SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING RETURNING key`,
		id, postgres.Array(slices.Collect(maps.Keys(keys))))
	repeated := keys
	for _, key := range fresh {
		delete(repeated, key)
	}
	eachResult(replays, func(result *intake.Result) {
		if result.Outcome == event.Accepted && repeated[eventKey(result)] {
			result.Outcome, result.Posted = event.Duplicate, nil
		} else if result.Posted != nil && repeated[moneyKey(result)] {
			result.Posted = nil
		}
	})
	return err
}

// No ID holds a control character, so a line break keeps the parts of a key apart.
func eventKey(result *intake.Result) string {
	return fmt.Sprintf("event\n%s\n%s", result.Source, result.ProviderEventID)
}

func moneyKey(result *intake.Result) string {
	return fmt.Sprintf("%d\n%s\n%s", result.Posted.Amount.Sign(), result.Posted.Account, result.SubjectID)
}
