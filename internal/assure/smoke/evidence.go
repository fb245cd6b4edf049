package smoke

import (
	"context"
	"io"
	"time"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Evidence is one delivery of a run, with the event, ledger entry and inbox row that it led to. Its tags are a stored format.
type Evidence struct {
	Step            StepName       `db:"step" json:"step"`
	Delivery        ident.Delivery `db:"delivery" json:"delivery"`
	ReceivedAt      time.Time      `db:"received_at" json:"received_at"`
	Outcome         event.Outcome  `db:"outcome" json:"outcome"`
	Signal          event.Signal   `db:"signal" json:"signal,omitempty"`
	Detail          string         `db:"detail" json:"detail,omitempty"`
	ProviderEventID string         `db:"provider_event_id" json:"provider_event_id"`
	// SubjectID is the provider's message or payment ID.
	SubjectID string        `db:"subject_id" json:"subject_id"`
	Event     ident.Event   `db:"event" json:"event"`
	Entry     ident.Entry   `db:"entry" json:"entry"`
	Amount    *money.Amount `db:"amount" json:"amount"`
	Message   ident.Message `db:"message" json:"inbox_row"`
}

// collectEvidence adds the deliveries that carry the run's token and are not in the evidence yet, and returns them.
func (t *trial) collectEvidence(ctx context.Context) ([]Evidence, error) {
	seen := make([]ident.Delivery, len(t.run.Evidence.V))
	for i, row := range t.run.Evidence.V {
		seen[i] = row.Delivery
	}
	fresh, err := postgres.Select[Evidence](ctx, t.DB, `
		WITH d AS MATERIALIZED (`+postgres.SelectFrom[journal.Delivery]("delivery_rows")+`
			WHERE source = $3 AND outcome = ANY ($2) AND origin = 'smoke' AND id >= $4 AND id <> ALL ($5)
			-- This keeps it on the index by outcome, however busy the source is.
			ORDER BY outcome, origin, id
		), own AS MATERIALIZED (SELECT id FROM requests WHERE id = ANY (ARRAY(SELECT request FROM d)) AND headers -> $6::text ->> 0 = $7),
			ev AS MATERIALIZED (SELECT id, message, payment FROM events WHERE id = ANY (ARRAY(SELECT event FROM d))),
			m AS MATERIALIZED (SELECT id, entry FROM messages WHERE id = ANY (ARRAY(SELECT message FROM ev)))
		SELECT $1::text AS step, d.id AS delivery, d.received_at, d.outcome, d.signal, d.detail, d.provider_event_id, d.subject_id,
			d.event, e.id AS entry, e.amount, ev.message
		FROM d JOIN own ON own.id = d.request
			LEFT JOIN ev ON ev.id = d.event
			LEFT JOIN entries e ON e.id = coalesce((SELECT entry FROM m WHERE id = ev.message), (SELECT entry FROM payments WHERE id = ev.payment))
		ORDER BY d.outcome <> 'accepted', d.id`,
		t.step, postgres.Array(event.Outcomes), t.source.Name, ident.Floor[ident.Delivery](t.run.StartedAt.Add(-clockSkew)),
		postgres.Array(seen), intake.SmokeHeader, t.run.Sandbox)
	t.run.Evidence.V = append(t.run.Evidence.V, fresh...)
	return fresh, err
}

// ExportEvidence writes a row for each delivery: the event's ID beside the ledger's.
func (r Run) ExportEvidence(w io.Writer, format sheet.Format) error {
	fields := []sheet.Field[Evidence]{
		sheet.TextField("run", func(Evidence) ID { return r.ID }),
		sheet.TextField("source", func(Evidence) ident.Source { return r.Source }),
		sheet.TextField("result", func(Evidence) Result { return r.Result }),
		sheet.TextField("step", func(row Evidence) StepName { return row.Step }),
		sheet.TimeField("received_at", func(row Evidence) time.Time { return row.ReceivedAt }),
		sheet.TextField("delivery", func(row Evidence) ident.Delivery { return row.Delivery }),
		sheet.TextField("outcome", func(row Evidence) event.Outcome { return row.Outcome }),
		sheet.TextField("signal", func(row Evidence) event.Signal { return row.Signal }),
		sheet.TextField("provider_event_id", func(row Evidence) string { return row.ProviderEventID }),
		sheet.TextField("event", func(row Evidence) ident.Event { return row.Event }),
		sheet.TextField("entry", func(row Evidence) ident.Entry { return row.Entry }),
		sheet.OptionalAmountField("entry_amount", func(row Evidence) *money.Amount { return row.Amount }),
		sheet.TextField("subject_id", func(row Evidence) string { return row.SubjectID }),
		sheet.TextField("inbox_row", func(row Evidence) ident.Message { return row.Message }),
	}
	return sheet.ExportAll(w, format, fields, r.Evidence.V)
}
