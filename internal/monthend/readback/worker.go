package readback

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

type jobArgs struct {
	Source ident.Source `db:"source" json:"source"`
	// KeySavedAt keeps a failure from being blamed on a newer key.
	KeySavedAt time.Time `db:"key_saved_at" json:"key_saved_at"`
}

func (jobArgs) Kind() string { return "readback" }

type worker struct {
	river.WorkerDefaults[jobArgs]
	db  *sqlx.DB
	box *secret.Box
	in  *intake.Intake
}

// Work reads pages for a turn.
func (w *worker) Work(ctx context.Context, job *river.Job[jobArgs]) error {
	name, keySavedAt := job.Args.Source, job.Args.KeySavedAt
	for started := time.Now(); time.Since(started) < turn; {
		switch more, err := w.step(ctx, name); {
		case fault.Is(err, fault.KindNotFound):
			// Its key has been removed.
			return nil
		case err != nil:
			return w.fail(ctx, name, keySavedAt, err)
		case !more:
			return nil
		}
	}
	_, err := w.db.ExecContext(ctx, `UPDATE readbacks SET next_at = now() WHERE source = $1`, name)
	return err
}

// fail shows the cause on the source, and sets when to try again. Only our own trouble is an error of the job.
func (w *worker) fail(ctx context.Context, name ident.Source, keySavedAt time.Time, cause error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return cause
	}
	failure, byProvider := errors.AsType[*provider.APIError](cause)
	if byProvider {
		cause = nil
	} else {
		failure = &provider.APIError{Problem: "Reading failed on our side, and will be tried again. The server's log has the cause."}
	}
	failuresBeforeAlarm := 2
	if failure.Throttled {
		failuresBeforeAlarm = throttlesBeforeAlarm
	} else if failure.Refused {
		failuresBeforeAlarm = 1
	}
	_, err := w.db.ExecContext(context.WithoutCancel(ctx), `
		UPDATE readbacks SET failures = failures + 1, problem = $2, alarming = failures + 1 >= $3, not_before = now() + make_interval(secs => $4),
			next_at = now() + make_interval(secs => greatest($4, least($5, CASE WHEN $6 THEN $5 ELSE 2 ^ least(failures, 20) END)))
		WHERE source = $1 AND key_saved_at = $7`,
		name, text.Clip(text.Text(failure.Problem), text.MaxNoteBytes), failuresBeforeAlarm, min(max(failure.Wait, 0), longestWait).Seconds(), interval.Seconds(), failure.Refused, keySavedAt)
	return errors.Join(cause, err)
}

// step reads one page, or ends the pass. A page that is read twice, as after a crash, changes nothing the second time.
func (w *worker) step(ctx context.Context, name ident.Source) (more bool, err error) {
	from, err := source.Get(ctx, w.db, name)
	if err != nil {
		return false, err
	}
	due, err := postgres.Select[window](ctx, w.db, postgres.SelectFrom[window]("readback_windows")+
		`WHERE source = $1 AND due_at <= now() ORDER BY asked DESC, due_at, id LIMIT 1`, name)
	if err != nil {
		return false, err
	}
	// A paused source would hold everything that is read.
	if from.Paused {
		return w.endPass(ctx, from)
	}
	if len(due) == 0 {
		if more, err := w.applyArrived(ctx, from); more || err != nil {
			return more, err
		}
		return w.endPass(ctx, from)
	}
	key, err := source.APIKey(ctx, w.db, w.box, name)
	if err != nil {
		return false, err
	}
	span := due[0]
	// Both of the provider's bounds may be exclusive.
	page, err := from.Format().(provider.ReadBacker).ListMessages(ctx, key,
		provider.PageRequest{From: span.Starts.Add(-time.Second), To: span.Ends.Add(time.Second), Cursor: span.NextPage})
	if failure, ok := errors.AsType[*provider.APIError](err); ok && failure.BadCursor {
		_, restartErr := w.db.ExecContext(ctx, `UPDATE readback_windows SET next_page = '' WHERE id = $1`, span.ID)
		return false, errors.Join(err, restartErr)
	}
	if err != nil {
		return false, err
	}
	rows, odd := readable(page.Items)
	if err := w.applyAll(ctx, from, rows); err != nil {
		return false, err
	}
	return w.advancePage(ctx, name, span, page.Next, rows, odd)
}

type pass struct {
	Asked    bool         `db:"asked"`
	ListedIn reconcile.ID `db:"listed_in"`
	Earliest *time.Time   `db:"earliest"`
	// ReadAt is when the pass before ended.
	ReadAt *time.Time `db:"read_at"`
}

// endPass lists the findings and sets the time of the next pass. It reports more where a person has asked for one meanwhile.
func (w *worker) endPass(ctx context.Context, from source.Source) (more bool, err error) {
	err = postgres.InTx(ctx, w.db, "ending a read-back of source "+from.Name.String(), func(tx *postgres.Tx) error {
		ended, err := postgres.Find[pass](ctx, tx, "read-back", postgres.SelectFrom[pass]("readbacks")+`WHERE source = $1 FOR NO KEY UPDATE`, from.Name)
		if err != nil {
			return err
		}
		more, err = postgres.Get[bool](ctx, tx, `SELECT NOT $2 AND EXISTS (SELECT FROM readback_windows WHERE source = $1 AND due_at <= now())`, from.Name, from.Paused)
		if err != nil || more {
			return err
		}
		if ended.ListedIn, err = ended.list(ctx, tx, from); err != nil {
			return err
		}
		// A pass that ends behind its time, as after a failure, is followed at once.
		_, err = tx.ExecContext(ctx, `
			UPDATE readbacks SET reading = false, asked = false, listed_in = $2, read_at = CASE WHEN $5 THEN read_at ELSE now() END,
				next_at = CASE WHEN $5 THEN now() ELSE through + make_interval(secs => $3) END + make_interval(secs => $4)
			WHERE source = $1`, from.Name, ended.ListedIn, grace.Seconds(), interval.Seconds(), from.Paused)
		return err
	})
	return more, err
}
