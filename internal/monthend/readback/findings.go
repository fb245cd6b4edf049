package readback

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// Finance gets a new list this often at most, so that one does not change while they read it.
	listEvery = time.Hour
	// Traffic from longer before a source's first message than this was an earlier system's.
	lead = time.Hour
	// Long enough for the message's month to have been closed. A lost message stays until it is posted.
	findingsKept = 62 * 24 * time.Hour
)

type finding struct {
	Source     ident.Source                `db:"source" json:"source"`
	MessageID  string                      `db:"message_id" json:"message_id"`
	OccurredAt time.Time                   `db:"occurred_at" json:"occurred_at"`
	Lost       bool                        `db:"lost" json:"lost"`
	Facts      postgres.JSON[*event.Facts] `db:"facts" json:"facts"`
}

// keepFindings stores the findings, and deletes the lost ones among settled.
// A message is listed for finance once, unless it is still lost when its reconciliation is over.
func keepFindings(ctx context.Context, tx *postgres.Tx, name ident.Source, found []finding, settled []string) error {
	if _, err := tx.ExecContext(ctx, `DELETE FROM readback_findings WHERE source = $1 AND message_id = ANY ($2) AND lost`, name, postgres.Array(settled)); err != nil || len(found) == 0 {
		return err
	}
	_, err := tx.ExecContext(ctx, postgres.InsertRows[finding]("readback_findings", "$1")+`ORDER BY message_id
		ON CONFLICT (source, message_id) DO UPDATE SET lost = excluded.lost, facts = excluded.facts,
			listed_in = CASE WHEN readback_findings.facts IS NOT NULL AND readback_findings.lost = excluded.lost THEN readback_findings.listed_in END
		WHERE readback_findings.facts IS NOT NULL OR excluded.lost`, postgres.Rows(found))
	return err
}

// applyArrived applies the stored findings of one batch of lost messages whose callbacks have since arrived.
func (w *worker) applyArrived(ctx context.Context, from source.Source) (more bool, err error) {
	stored, err := postgres.Select[postgres.JSON[*event.Facts]](ctx, w.db, `
		WITH waiting AS MATERIALIZED (SELECT message_id FROM readback_findings f WHERE source = $1 AND facts IS NOT NULL AND `+unposted+`),
		arrived AS MATERIALIZED (
			SELECT message_id FROM messages
			WHERE message_id = ANY (ARRAY(SELECT message_id FROM waiting)) AND namespace = $2 AND billing NOT IN ('unpriced', 'awaiting_terms'))
		SELECT facts FROM readback_findings WHERE source = $1 AND message_id IN (SELECT message_id FROM arrived) AND facts IS NOT NULL
		LIMIT $3`, from.Name, from.Namespace, stepMessages)
	if err != nil {
		return false, err
	}
	rows := make([]*event.Facts, len(stored))
	for i, facts := range stored {
		rows[i] = facts.V
	}
	return len(rows) == stepMessages, w.applyAll(ctx, from, rows)
}

// list makes one reconciliation of the waiting findings, and returns the source's newest. It replaces the last one if that is unconfirmed.
func (p pass) list(ctx context.Context, tx *postgres.Tx, from source.Source) (reconcile.ID, error) {
	began := from.CreatedAt
	if p.Earliest != nil && p.Earliest.Before(began) {
		began = *p.Earliest
	}
	if err := p.pruneFindings(ctx, tx, from.Name, began.Add(-lead)); err != nil {
		return "", err
	}
	unlisted, err := postgres.Get[bool](ctx, tx, `SELECT EXISTS (SELECT FROM readback_findings WHERE source = $1 AND listed_in IS NULL)`, from.Name)
	if err != nil || !unlisted {
		return p.ListedIn, err
	}
	var replaced reconcile.ID
	if p.ListedIn != "" {
		last, err := reconcile.Get(ctx, tx, p.ListedIn)
		if err != nil {
			return "", err
		}
		fresh, err := postgres.Get[bool](ctx, tx, `SELECT $1 BETWEEN now() - make_interval(secs => $2) AND clock_timestamp()`, last.CreatedAt, listEvery.Seconds())
		if err != nil || (!p.Asked && last.State != bulk.Finished && fresh) {
			return p.ListedIn, err
		}
		if last.Lost() > 0 && last.State != bulk.Expired {
			if discarded, err := reconcile.Discard(ctx, tx, last.ID); err != nil {
				return "", err
			} else if discarded {
				replaced = last.ID
			}
		}
	}
	const waiting = ` source = $1 AND facts IS NOT NULL AND (listed_in IS NULL OR listed_in = $2)`
	span, err := postgres.Get[query.Window](ctx, tx,
		`SELECT min(occurred_at) AS "from", max(occurred_at) + interval '1 second' AS "to" FROM readback_findings WHERE`+waiting, from.Name, replaced)
	if err != nil {
		return "", err
	}
	id, err := reconcile.ListFindings(ctx, tx, from, span, bulk.Selection{SQL: `SELECT facts FROM readback_findings WHERE` + waiting, Args: []any{from.Name, replaced}})
	if err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE readback_findings SET listed_in = $3 WHERE`+waiting, from.Name, replaced, id)
	}
	return id, err
}

// pruneFindings deletes the findings that are too old, or from before since. Once a reconciliation is over, its unposted
// findings wait again and the rest lose their facts. Ages are as of the previous pass, so that a clock jump deletes none.
func (p pass) pruneFindings(ctx context.Context, tx *postgres.Tx, name ident.Source, since time.Time) error {
	if _, err := tx.ExecContext(ctx, `
		DELETE FROM readback_findings f WHERE source = $1 AND (occurred_at < $2
			OR occurred_at < least($4, now()) - make_interval(secs => $3) AND NOT (lost AND facts IS NOT NULL))`,
		name, since, findingsKept.Seconds(), p.ReadAt); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `
		UPDATE readback_findings f SET facts = CASE WHEN lost AND unposted THEN facts END, listed_in = CASE WHEN NOT (lost AND unposted) THEN listed_in END
		FROM bulk_actions a, LATERAL (SELECT a.state = 'expired' OR coalesce(a.report::jsonb @> $2, false) AS unposted) passed_over
		WHERE source = $1 AND facts IS NOT NULL AND a.id = listed_in AND (a.state IN ('finished', 'expired') OR a.items = 0)`,
		name, postgres.Rows([]map[string]bulk.Result{{"result": bulk.Changed}}))
	return err
}

// EraseText takes the text off the waiting messages from before a time. Their counts stay.
func EraseText(ctx context.Context, q postgres.Querier, before time.Time) error {
	const step = 250
	for {
		erased, err := postgres.Affected(ctx, q, `
			UPDATE readback_findings SET facts = facts::jsonb #- '{message,text}' WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM readback_findings WHERE occurred_at < $1 AND facts -> 'message' -> 'text' IS NOT NULL LIMIT $2))`, before, step)
		if err != nil || erased < step {
			return err
		}
	}
}
