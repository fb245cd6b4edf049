package reconcile

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Compare reads a log, keeps what it finds, and starts the preview of posting what was lost. It moves no money.
func Compare(ctx context.Context, db *sqlx.DB, actor audit.Actor, request Request, fileName string, file sheet.File) (Reconciliation, error) {
	reader, read, err := request.open(ctx, db, file)
	if err != nil {
		return Reconciliation{}, err
	}
	defer reader.Close()
	made := Comparison{ID: ident.New[ID](), FileName: text.Clip(fileName, text.MaxIDBytes), Actor: actor}
	err = postgres.InTx(ctx, db, "comparing a log of source "+request.Source.Name.String(), func(tx *postgres.Tx) error {
		staged, err := stage(ctx, tx, request.Window, func(add func(reading) error) error {
			return reader.EachWithFaults(func(row *sheet.Row) error { return add(read(row)) })
		})
		if err != nil {
			return err
		}
		if err := staged.refusal(); err != nil {
			return err
		}
		staged.IgnoredColumns, staged.PassedOver = reader.Ignored(), reader.PassedOver()
		made.Summary.V = staged.Summary
		if err := compareStaged(ctx, tx, request, &made); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "reconciliation.compare", made.ID.String(),
			fmt.Sprintf("%s: %d rows, %d lost", request.Source.Name, made.Summary.V.Rows, made.Summary.V.Counts[Lost]))
	})
	if err != nil {
		return Reconciliation{}, err
	}
	return Get(ctx, db, made.ID)
}

// readBackActor is who makes the reconciliations of a read-back.
const readBackActor audit.Actor = "read-back"

// ListFindings makes a reconciliation of the messages that a read-back left for finance. findings selects their facts.
func ListFindings(ctx context.Context, tx *postgres.Tx, from source.Source, window query.Window, findings bulk.Selection) (ID, error) {
	made := Comparison{ID: ident.New[ID](), Actor: readBackActor}
	made.Summary.V = Summary{Totals: money.Totals{}, ReadBack: true}
	if _, err := tx.ExecContext(ctx, createStagedLog); err != nil {
		return "", err
	}
	var err error
	made.Summary.V.Rows, err = postgres.Affected(ctx, tx, `
		INSERT INTO staged_log (position, message_id, alias, inside, rank, flaw, problem, sender, occurred_at, bare_facts, facts)
		SELECT row_number() OVER (ORDER BY (facts ->> 'occurred_at')::timestamptz), facts -> 'message' ->> 'id', '', true, 0, 0, '', '',
			(facts ->> 'occurred_at')::timestamptz, facts::jsonb #- '{message,text}', facts
		FROM (`+findings.SQL+`) found (facts)`, findings.Args...)
	if err != nil {
		return "", err
	}
	return made.ID, compareStaged(ctx, tx, Request{Source: from, Window: window}, &made)
}

func compareStaged(ctx context.Context, tx *postgres.Tx, request Request, made *Comparison) error {
	from, summary := request.Source, &made.Summary.V
	summary.Payments = request.ofPayments()
	post := posting{Source: from.Name}
	if err := post.Guests.find(ctx, tx, guestsInLog); err != nil {
		return err
	}
	if from.Format().Traits().Messaging.Groups {
		if err := keyGroups(ctx, tx, from.Namespace); err != nil {
			return err
		}
	}
	if err := classify(ctx, tx, made.ID, request, summary); err != nil {
		return err
	}
	// keyGroups has swapped a message's two keys, where its message_id is its alias.
	if _, err := LostMessages.Begin(ctx, tx, made.ID, made.Actor, post, bulk.Selection{Args: []any{made.ID}, SQL: `
		SELECT position, CASE WHEN s.message_id <> alias THEN facts ELSE jsonb_set(facts::jsonb, '{message}',
			(facts -> 'message')::jsonb || jsonb_build_object('id', alias, 'alias', facts -> 'message' -> 'id'))::json END, r.account, ''
		FROM reconciliation_rows r JOIN staged_log s USING (position) WHERE reconciliation = $1 AND class = 'lost'`}); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO reconciliations (id, source, namespace, starts, ends, file_name, actor, summary) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		made.ID, from.Name, from.Namespace, request.Window.From, request.Window.To, made.FileName, made.Actor, made.Summary)
	return err
}

// Discard removes a reconciliation that a later one replaces, unless someone has confirmed it. It reports whether it did.
func Discard(ctx context.Context, tx *postgres.Tx, id ID) (bool, error) {
	discarded, err := LostMessages.Discard(ctx, tx, id)
	if discarded && err == nil {
		_, err = tx.ExecContext(ctx, `WITH listed AS (DELETE FROM reconciliation_rows WHERE reconciliation = $1) DELETE FROM reconciliations WHERE id = $1`, id)
	}
	return discarded, err
}
