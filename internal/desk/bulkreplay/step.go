package bulkreplay

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Step makes the step of Replays.
func Step(in *intake.Intake) bulk.Step[ID, Data, ident.Delivery] {
	return func(ctx context.Context, tx *postgres.Tx, a *action, items []*bulk.Item[ident.Delivery]) (int, error) {
		ids := make([]ident.Delivery, len(items))
		for i, item := range items {
			ids[i] = item.Subject.V
		}
		if a.Confirmed() {
			replays, err := in.ReplayMany(ctx, tx, a.Actor, ids, a.Reason)
			a.Data.V.Report.add(replays)
			for _, item := range items {
				item.Result = bulk.Dropped
			}
			return len(replays), err
		}
		replays, err := in.PreviewReplay(ctx, ids)
		if err == nil {
			err = discountRepeats(ctx, tx, a.ID, replays)
		}
		a.Data.V.Preview.add(replays)
		return len(replays), err
	}
}

// afterStage forgets a preview's keys, or puts a replay's report in the audit log.
func afterStage(ctx context.Context, tx *postgres.Tx, a action) error {
	if a.Confirmed() {
		return audit.Record(ctx, tx, audit.System, "replay.end", a.ID.String(), Replay{a}.Summary())
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM bulk_replay_keys WHERE replay = $1`, a.ID)
	return err
}

// discountRepeats corrects a step for those before it. A preview writes nothing,
// so each step sees as new an event, message or payment that an earlier one would have applied.
func discountRepeats(ctx context.Context, tx *postgres.Tx, id ID, replays []intake.Replayed) error {
	keys := map[string]bool{}
	eachResult(replays, func(result *rules.Result) {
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
		`INSERT INTO bulk_replay_keys (replay, key) SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING RETURNING key`,
		id, postgres.Array(slices.Collect(maps.Keys(keys))))
	repeated := keys
	for _, key := range fresh {
		delete(repeated, key)
	}
	eachResult(replays, func(result *rules.Result) {
		if result.Outcome == event.Accepted && repeated[eventKey(result)] {
			result.Outcome, result.Posted = event.Duplicate, nil
		} else if result.Posted != nil && repeated[moneyKey(result)] {
			result.Posted = nil
		}
	})
	return err
}

// eachResult lets visit change the results.
func eachResult(replays []intake.Replayed, visit func(*rules.Result)) {
	for _, replayed := range replays {
		for i := range replayed.Results {
			visit(&replayed.Results[i])
		}
	}
}

// No ID contains a control character, so a line break keeps the parts of a key apart.
func eventKey(result *rules.Result) string {
	return fmt.Sprintf("event\n%s\n%s", result.Source, result.ProviderEventID)
}

func moneyKey(result *rules.Result) string {
	return fmt.Sprintf("%d\n%s\n%s", result.Posted.Amount.Sign(), result.Posted.Account, result.SubjectID)
}
