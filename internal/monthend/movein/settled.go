package movein

import (
	"context"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/event"
)

var settledColumns = []sheet.Column{
	{Name: "source", Need: sheet.Required, Aliases: []string{"source name"}},
	{Name: "message_id", Need: sheet.OneOf, Aliases: []string{"message sid", "sid", "message uuid"}},
	{Name: "payment_id", Need: sheet.OneOf, Aliases: []string{"payment intent", "payment intent id"}},
}

const settledTemplate = `source,message_id,payment_id
twilio,SM00000000000000000000000000000001,
stripe,,pi_000000000000000000000001
`

// runSettled counts IDs as its rows: a line with both a message and a payment is two.
func runSettled(ctx context.Context, db *sqlx.DB, actor audit.Actor, reader *sheet.Reader, summary *Summary) error {
	var search incident.Search
	err := postgres.InTx(ctx, db, "importing settled IDs", func(tx *postgres.Tx) (err error) {
		if err := stageSettled(ctx, tx, reader, summary); err != nil {
			return err
		}
		if err := compareSettled(ctx, tx, summary); err != nil || actor == previewing {
			return err
		}
		// Even a statement that adds no row would wake held events.
		if summary.New > 0 {
			// In key order the index fills page by page, and two imports cannot deadlock.
			added, err := postgres.Affected(ctx, tx, `
				INSERT INTO settled (subject_id, namespace, kind)
				SELECT DISTINCT subject_id, namespace, kind FROM staged_settled ORDER BY 1, 2, 3 ON CONFLICT DO NOTHING`)
			if err != nil {
				return err
			}
			summary.New, summary.Unchanged = added, summary.Messages+summary.Payments-added
		}
		if search, err = incident.PlanSearch(ctx, tx); err != nil {
			return err
		}
		return summary.record(ctx, tx, actor, Settled)
	})
	if err != nil || actor == previewing {
		return err
	}
	// The IDs are in, so their incidents follow at once even if the caller has gone.
	summary.Incidents, err = search.Run(context.WithoutCancel(ctx), db)
	return err
}

func stageSettled(ctx context.Context, tx *postgres.Tx, reader *sheet.Reader, summary *Summary) error {
	sources, err := source.All(ctx, tx)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `CREATE TEMPORARY TABLE staged_settled (subject_id id, namespace id, kind text) ON COMMIT DROP`); err != nil {
		return err
	}
	return postgres.CopyIn(ctx, tx, "staged_settled", func(add func(...any) error) error {
		return reader.Each(func(row *sheet.Row) error {
			namespace := namespaceOf(row, sources)
			ids := [...]struct{ kind, id string }{{"message", row.ID("message_id")}, {"payment", row.ID("payment_id")}}
			for _, stated := range ids {
				if stated.id == "" || row.Err() != nil {
					continue
				}
				summary.Rows++
				if err := add(stated.id, string(namespace), stated.kind); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// namespaceOf takes a source's name in another letter case too, where only one source fits it.
func namespaceOf(row *sheet.Row, sources []source.Source) event.Namespace {
	name := row.Text("source")
	var similar []event.Namespace
	for _, one := range sources {
		if one.Name.String() == name {
			return one.Namespace
		}
		if strings.EqualFold(one.Name.String(), name) {
			similar = append(similar, one.Namespace)
		}
	}
	if len(similar) != 1 {
		row.Fail("source", "there is no source %.40q; create it first, and give its name here", name)
		return ""
	}
	return similar[0]
}

func compareSettled(ctx context.Context, tx *postgres.Tx, summary *Summary) error {
	err := tx.QueryRowContext(ctx, `
		SELECT count(*) FILTER (WHERE s.kind = 'message'), count(*) FILTER (WHERE s.kind = 'payment'),
			count(known.kind), count(p.entry)
		FROM (SELECT DISTINCT subject_id, namespace, kind FROM staged_settled) s
		LEFT JOIN settled known USING (subject_id, namespace, kind)
		LEFT JOIN payments p ON s.kind = 'payment' AND p.payment_id = s.subject_id AND p.namespace = s.namespace`).
		Scan(&summary.Messages, &summary.Payments, &summary.Unchanged, &summary.AlreadyPosted)
	if err != nil {
		return err
	}
	distinct := summary.Messages + summary.Payments
	summary.New, summary.Repeated = distinct-summary.Unchanged, summary.Rows-distinct
	// In key order, each batch reads one stretch of the messages' index.
	return query.InBatches(ctx, tx, func(keys []event.Key) error {
		ids, namespaces := make([]string, len(keys)), make([]event.Namespace, len(keys))
		for i, key := range keys {
			ids[i], namespaces[i] = key.ID, key.Namespace
		}
		debited, err := postgres.Get[int](ctx, tx, `
			WITH debited AS MATERIALIZED (SELECT message_id, namespace FROM messages WHERE message_id = ANY ($1) AND entry IS NOT NULL)
			SELECT count(*) FROM debited JOIN unnest($1::text[], $2::text[]) staged (message_id, namespace) USING (message_id, namespace)`,
			postgres.Array(ids), postgres.Array(namespaces))
		summary.AlreadyPosted += debited
		return err
	}, `SELECT DISTINCT subject_id AS id, namespace FROM staged_settled WHERE kind = 'message' ORDER BY 1`)
}
