package bulk

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Selection is a query for an action's items: their position from 1, subject, account and currency.
// It may stop at one more than the kind's MaxItems.
type Selection struct {
	SQL  string
	Args []any
}

// Begin fixes the selection, so that what comes to match later is left alone, and starts the preview.
// It returns how many items there are.
func (k Kind[ID, Data, Subject]) Begin(ctx context.Context, tx *postgres.Tx, id ID, actor audit.Actor, data Data, items Selection) (int, error) {
	parameters := postgres.Where{Args: items.Args}
	action := parameters.Arg(string(id)) + `::text`
	statement := `
		WITH chosen (position, subject, account, currency) AS MATERIALIZED (` + items.SQL + `), listed AS (
			INSERT INTO bulk_items (action, position, subject, account, currency)
			SELECT ` + action + `, position, subject, account, currency FROM chosen
			WHERE (SELECT count(*) FROM chosen) <= ` + parameters.Arg(k.MaxItems) + `
		)
		INSERT INTO bulk_actions (id, kind, state, data, actor, selected, items, previewed_at)
		SELECT ` + action + `, ` + parameters.Arg(k.Name) + `, CASE count(*) WHEN 0 THEN 'ready' ELSE 'previewing' END,
			` + parameters.Arg(postgres.JSON[Data]{V: data}) + `, ` + parameters.Arg(actor) + `, count(*), count(*), CASE count(*) WHEN 0 THEN now() END
		FROM chosen RETURNING selected`
	selected, err := postgres.Get[int](ctx, tx, statement, parameters.Args...)
	switch {
	case err != nil || selected == 0:
		return 0, err
	case selected > k.MaxItems:
		return 0, k.TooMany
	}
	return selected, enqueue(ctx, tx, k.Name, string(id))
}

// Obstacle returns the fault that confirming would meet, if there is one.
func (k Kind[ID, Data, Subject]) Obstacle(a Action[ID, Data]) error {
	switch {
	case a.Confirmed():
		return k.Again
	case a.State == Previewing:
		return fault.Conflict("the preview is not finished yet")
	case a.State == Cancelled:
		return fault.Conflict("this %s was cancelled", k.Name)
	case a.Items == 0:
		return k.Empty
	case a.State == Expired || a.Now.Sub(*a.PreviewedAt).Abs() >= k.Lifetime:
		return k.Stale
	}
	return nil
}

// PreviewAgain works a finished preview out anew. It gains no lifetime by that.
func (k Kind[ID, Data, Subject]) PreviewAgain(ctx context.Context, db *sqlx.DB, id ID) error {
	return k.change(ctx, db, "previewing", id, func(tx *postgres.Tx, a *Action[ID, Data]) error {
		if a.State.Working() || a.Complete() {
			return nil
		}
		if err := k.Obstacle(*a); err != nil {
			return err
		}
		return k.start(ctx, tx, a, Previewing)
	})
}

// Confirm starts the run. Only the first call does, and describe gives the text of its audit row.
// A later call only retries a failed step sooner.
func (k Kind[ID, Data, Subject]) Confirm(
	ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID, reason string, describe func(*Action[ID, Data]) (audit.Action, string),
) error {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return err
	}
	return k.change(ctx, db, "confirming", id, func(tx *postgres.Tx, a *Action[ID, Data]) error {
		switch err := k.Obstacle(*a); {
		case err != nil:
			return err
		case a.State == Running && a.Problem != "":
			a.Problem = ""
			return enqueue(ctx, tx, k.Name, string(id))
		case a.Confirmed() || a.Items == 0:
			return nil
		}
		a.Actor, a.Reason, a.StartedAt = actor, reason, &a.Now
		action, detail := describe(a)
		if err := audit.Record(ctx, tx, actor, action, string(id), detail); err != nil {
			return err
		}
		return k.start(ctx, tx, a, Running)
	})
}

func (k Kind[ID, Data, Subject]) start(ctx context.Context, tx *postgres.Tx, a *Action[ID, Data], stage State) error {
	a.State, a.Done, a.Reached = stage, 0, 0
	return enqueue(ctx, tx, k.Name, string(a.ID))
}

// Cancel drops a preview, or stops a run after the step under way and audits that. Nothing is undone.
func (k Kind[ID, Data, Subject]) Cancel(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID, action audit.Action) error {
	return k.change(ctx, db, "cancelling", id, func(tx *postgres.Tx, a *Action[ID, Data]) error {
		switch a.State {
		case Previewing, Ready:
			a.Reached = 0
		case Running:
			if err := audit.Record(ctx, tx, actor, action, string(id), ""); err != nil {
				return err
			}
		default:
			return fault.Conflict("this %s is %s already", k.Name, a.State)
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM bulk_items WHERE action = $1 AND position > $2`, string(id), a.Reached); err != nil {
			return err
		}
		if a.Confirmed() && a.Done == a.Items {
			return k.end(ctx, tx, a, Finished)
		}
		return k.end(ctx, tx, a, Cancelled)
	})
}

// Discard removes a preview, unless someone has confirmed it, and reports whether it did.
func (k Kind[ID, Data, Subject]) Discard(ctx context.Context, tx *postgres.Tx, id ID) (bool, error) {
	removed, err := postgres.Affected(ctx, tx, `DELETE FROM bulk_actions WHERE id = $1 AND kind = $2 AND started_at IS NULL`, string(id), k.Name)
	if removed > 0 {
		_, err = tx.ExecContext(ctx, `DELETE FROM bulk_items WHERE action = $1`, string(id))
	}
	return removed > 0, err
}

// end sums the stage up.
func (k Kind[ID, Data, Subject]) end(ctx context.Context, tx *postgres.Tx, a *Action[ID, Data], next State) error {
	totals, err := Sum(ctx, tx, a.ID)
	if a.State, a.Problem = next, ""; next == Ready {
		a.Preview.V, a.PreviewedAt = totals, cmp.Or(a.PreviewedAt, &a.Now)
	} else {
		a.Report.V, a.EndedAt = totals, &a.Now
	}
	if err != nil || k.AfterStage == nil {
		return err
	}
	return k.AfterStage(ctx, tx, *a)
}

// change runs work with the action locked, and saves it as work leaves it.
func (k Kind[ID, Data, Subject]) change(ctx context.Context, db *sqlx.DB, doing string, id ID, work func(*postgres.Tx, *Action[ID, Data]) error) error {
	return postgres.InTx(ctx, db, fmt.Sprint(doing, " ", k.Name, " ", id), func(tx *postgres.Tx) error {
		// Unlike a row's lock, this is granted in order, so a person waits for one step and no more.
		if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, text.Text(string(id))); err != nil {
			return err
		}
		a, err := k.find(ctx, tx, id, ` FOR NO KEY UPDATE`)
		if err != nil {
			return err
		}
		if err := work(tx, &a); err != nil {
			return err
		}
		_, err = tx.NamedExecContext(ctx, `
			UPDATE bulk_actions SET state = :state, data = :data, items = :items, done = :done, reached = :reached,
				preview = :preview, report = :report, problem = :problem, actor = :actor, reason = :reason,
				previewed_at = :previewed_at, started_at = :started_at, ended_at = :ended_at, touched_at = :now
			WHERE id = :id`, a)
		return err
	})
}

// Expire removes the previews that nobody confirmed, and the finished actions that are not kept.
// A preview stays for a day even where its lifetime is shorter, so that its page can say that it is stale.
func (k Kind[ID, Data, Subject]) Expire(ctx context.Context, q postgres.Querier) error {
	const stale = `started_at IS NULL AND coalesce(previewed_at, created_at) < now() - greatest(make_interval(secs => $2), '1 day')`
	statement := `
		WITH expired AS (DELETE FROM bulk_actions WHERE kind = $1 AND (` + stale + ` OR ended_at < now() - make_interval(secs => nullif($3, 0))) RETURNING id)
		DELETE FROM bulk_items WHERE action IN (SELECT id FROM expired)`
	args := []any{k.Name, k.Lifetime.Seconds(), int(k.Kept.Seconds())}
	if k.Lasting {
		statement, args = `
			WITH expired AS (UPDATE bulk_actions SET state = 'expired' WHERE kind = $1 AND state <> 'expired' AND items > 0 AND `+stale+` RETURNING id)
			UPDATE bulk_items SET subject = NULL WHERE action IN (SELECT id FROM expired)`, args[:2]
	}
	_, err := q.ExecContext(ctx, statement, args...)
	return err
}
