package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Lifetime is how long a preview can be confirmed, and so how long the texts of unposted messages are kept.
const Lifetime = 7 * 24 * time.Hour

// PreviewLostAgain works the preview out anew, as after a missing rate or number was added.
func PreviewLostAgain(ctx context.Context, db *sqlx.DB, id ID) error {
	return fromPreview(ctx, db, id, Previewing, func(*postgres.Tx, Reconciliation) error { return nil })
}

// PostLost starts posting the lost messages through intake. Asked again, it does nothing.
// With notify, destinations hear of them as if they had just arrived.
func PostLost(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID, notify bool, reason string) error {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return err
	}
	return fromPreview(ctx, db, id, Posting, func(tx *postgres.Tx, found Reconciliation) error {
		if _, err := tx.ExecContext(ctx, `UPDATE reconciliations SET notify = $2 WHERE id = $1`, id, notify); err != nil {
			return err
		}
		told := "destinations not told"
		if notify {
			told = "destinations told"
		}
		return audit.Record(ctx, tx, actor, "reconciliation.post", id.String(), fmt.Sprintf("%d lost messages, %s: %s", found.Lost(), told, reason))
	})
}

func fromPreview(ctx context.Context, db *sqlx.DB, id ID, next Stage, also func(*postgres.Tx, Reconciliation) error) error {
	return postgres.InTx(ctx, db, func(tx *postgres.Tx) error {
		found, err := postgres.Find[Reconciliation](ctx, tx, "reconciliation", selectReconciliation+` FOR UPDATE`, id)
		switch {
		case err != nil:
			return err
		case found.Expired:
			return fault.Gone("this comparison is over a week old; upload the log again")
		case found.Stage == Previewing && next == Posting:
			return fault.Conflict("the preview is being worked out; look at it before you post")
		case found.Stage != Previewed:
			return nil
		}
		if _, err := tx.ExecContext(ctx, `UPDATE reconciliations SET stage = $2, done = 0, reached = 0 WHERE id = $1`, id, next); err != nil {
			return err
		}
		if err := also(tx, found); err != nil {
			return err
		}
		return queue(ctx, tx, StepArgs{Reconciliation: id})
	})
}

// lostMessage is a lost row on its way through intake.
type lostMessage struct {
	Position int64                       `db:"position" json:"position"`
	Facts    postgres.JSON[*event.Facts] `db:"facts" json:"-"`
	Result   string                      `json:"result"`
	Account  ident.Account               `json:"account"`
	Debit    *money.Amount               `json:"debit"`
	Currency money.Currency              `json:"currency"`
}

func stepLost(ctx context.Context, tx *postgres.Tx, in *intake.Intake, id ID) (more bool, err error) {
	found, err := postgres.Find[Reconciliation](ctx, tx, "reconciliation", selectReconciliation+` FOR UPDATE`, id)
	if err != nil || !found.Running() {
		return false, err
	}
	lost, err := postgres.Select[*lostMessage](ctx, tx, `
		SELECT position, facts FROM reconciliation_rows
		WHERE reconciliation = $1 AND class = 'lost' AND position > $2 ORDER BY position LIMIT $3`, id, found.Reached, stepRows)
	if err != nil {
		return false, err
	}
	if len(lost) == 0 {
		return false, finishLost(ctx, tx, found)
	}
	if err := applyLost(ctx, tx, in, found, lost); err != nil {
		return false, err
	}
	_, err = tx.ExecContext(ctx, `
		WITH noted AS (
			UPDATE reconciliation_rows kept SET account = coalesce(ended.account, kept.account),
				debit = ended.debit, debit_currency = ended.currency, facts = CASE WHEN $3 THEN facts END,
				-- Intake also accepts a row that only adds detail to a message that a webhook has paid for meanwhile.
				result = CASE WHEN ended.result = 'filed' AND (SELECT entry FROM messages WHERE message_id = kept.message_id AND namespace = $7) IS NOT NULL
					THEN 'known' ELSE ended.result END
			FROM json_to_recordset($2) ended (position bigint, result text, account text, debit numeric, currency text)
			WHERE reconciliation = $1 AND class = 'lost' AND kept.position = ended.position AND kept.position > $6 AND kept.position <= $5
		)
		UPDATE reconciliations SET done = done + $4, reached = $5 WHERE id = $1`,
		id, postgres.Rows(lost), found.Stage == Previewing, len(lost), lost[len(lost)-1].Position, found.Reached, found.Namespace)
	return true, err
}

func applyLost(ctx context.Context, tx *postgres.Tx, in *intake.Intake, found Reconciliation, lost []*lostMessage) error {
	from, err := source.Get(ctx, tx, found.Source)
	if err != nil {
		return err
	}
	items := make([]event.Item, len(lost))
	for i, message := range lost {
		// The event key is this row's own. Under a webhook's key, the log's fuller facts would make that webhook a conflict.
		items[i] = event.Item{ID: fmt.Sprintf("%s:%d", found.ID, message.Position), Facts: message.Facts.V}
	}
	var results []intake.Result
	if found.Stage == Previewing {
		results, err = in.PreviewLost(ctx, from, items)
	} else {
		results, err = in.PostLost(ctx, from, items, !found.Notify)
	}
	if err != nil {
		return err
	}
	repeated := map[ident.Event]*lostMessage{}
	for i, result := range results {
		lost[i].end(result)
		if result.Signal == event.SignalEventID {
			repeated[result.Event] = lost[i]
		}
	}
	return recall(ctx, tx, repeated)
}

func (m *lostMessage) end(result intake.Result) {
	switch posted := result.Posted; {
	case posted != nil:
		m.Result, m.Account, m.Debit, m.Currency = Debited, posted.Account, &posted.Amount, posted.Currency
	case result.Outcome == event.Accepted:
		m.Result = Filed
	case result.Outcome == event.Duplicate:
		m.Result = Known
	case result.Outcome == event.Held:
		m.Result = string(result.Reason)
	default:
		m.Result = string(result.Outcome)
	}
}

// recall finds what came of a step that intake committed just before the worker was cut off.
func recall(ctx context.Context, q postgres.Querier, repeated map[ident.Event]*lostMessage) error {
	if len(repeated) == 0 {
		return nil
	}
	ends, err := postgres.Select[struct {
		Event ident.Event
		lostMessage
	}](ctx, q, `
		SELECT v.id AS event, debit.account, debit.amount AS debit, coalesce(debit.currency, '') AS currency,
			CASE WHEN debit.id IS NOT NULL THEN $2 WHEN m.event = v.id THEN $3 ELSE coalesce(holds.reason, $4) END AS result
		FROM events v LEFT JOIN holds ON holds.event = v.id LEFT JOIN messages m ON m.id = v.message
		LEFT JOIN entries debit ON debit.id = m.entry AND debit.event = v.id
		WHERE v.id = ANY ($1)`, postgres.Array(slices.Collect(maps.Keys(repeated))), Debited, Filed, Known)
	for _, ended := range ends {
		ended.Position = repeated[ended.Event].Position
		*repeated[ended.Event] = ended.lostMessage
	}
	return err
}

func finishLost(ctx context.Context, tx *postgres.Tx, found Reconciliation) error {
	_, err := tx.ExecContext(ctx, `
		UPDATE reconciliations SET stage = $2, results = (
			SELECT json_agg(sums ORDER BY result <> $3, result, currency) FROM (
				SELECT result, debit_currency AS currency, count(*) AS messages, count(DISTINCT account) AS accounts, coalesce(sum(debit), 0) AS amount
				FROM reconciliation_rows WHERE reconciliation = $1 AND class = 'lost' GROUP BY result, debit_currency) sums)
		WHERE id = $1`, found.ID, found.nextStage(), Debited)
	return err
}

// Expire forgets the texts of lost messages, and the previews of corrections, that nobody confirmed within Lifetime.
func Expire(ctx context.Context, q postgres.Querier) error {
	_, err := q.ExecContext(ctx, `
		WITH stale AS (
			UPDATE reconciliations SET expired = true
			WHERE stage = 'previewed' AND NOT expired AND created_at < now() - make_interval(secs => $1) RETURNING id
		), forgotten AS (
			UPDATE reconciliation_rows SET facts = NULL WHERE reconciliation IN (SELECT id FROM stale) AND class = 'lost'
		), unconfirmed AS (
			DELETE FROM corrections WHERE reason = '' AND stage IN ('previewed', 'done') AND created_at < now() - make_interval(secs => $1) RETURNING id
		)
		DELETE FROM correction_debits WHERE correction IN (SELECT id FROM unconfirmed)`, Lifetime.Seconds())
	return err
}
