package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Request says which log a file is, and how to read it.
type Request struct {
	Source source.Source
	Window query.Window
	// Picks is nil where the columns go by their usual names.
	Picks Picks
	// Currency is that of amounts for which the log states none.
	Currency money.Currency
}

// ParseRequest reads "source", "from" and "to".
func ParseRequest(ctx context.Context, q postgres.Querier, r *query.Reader) (Request, error) {
	name, window := ident.Source(r.Text("source")), r.Window()
	r.Fail(text.CheckID("source", name.String()))
	r.Fail(window.RequireBounds())
	if err := r.Done(); err != nil {
		return Request{}, err
	}
	from, err := source.Get(ctx, q, name)
	switch {
	case fault.Is(err, fault.KindNotFound):
		return Request{}, fault.Invalid("source", "%v", err)
	case err == nil && !from.Format().Traits().Messages:
		return Request{}, fault.Invalid("source", "%s carries payments, and a log is of messages", name)
	}
	return Request{Source: from, Window: window}, err
}

// Pick sets the columns and the fallback currency from what a person chose: typed gives
// the header picked for each of LogColumns under "column_" and its name, and "log_currency".
func (r *Request) Pick(typed func(field string) string) (err error) {
	r.Picks = Picks{}
	for _, column := range LogColumns {
		header := typed("column_" + column.Name)
		if header == "" && (column.Need == sheet.Required || column.Need == sheet.Present) {
			return fault.Invalid("column_"+column.Name, "is required; pick it")
		}
		r.Picks[column.Name] = header
	}
	if r.Picks["status"] == "" && r.Picks["direction"] == "" {
		return fault.Invalid("column_status", "is required where no column has the direction")
	}
	if currency := typed("log_currency"); currency != "" {
		r.Currency, err = money.ParseCurrency("log_currency", currency)
	}
	return err
}

// Compare reads a log, keeps what it finds, and starts the preview of posting the lost messages.
// It moves no money. The rows pass through the database, so memory does not grow with the file.
func Compare(ctx context.Context, db *sqlx.DB, actor audit.Actor, request Request, fileName string, file sheet.File) (Reconciliation, error) {
	reader, err := sheet.Open(ctx, file, request.Picks.columns())
	if err != nil {
		return Reconciliation{}, err
	}
	defer reader.Close()
	id := ident.New[ID]()
	err = postgres.InTx(ctx, db, func(tx *postgres.Tx) error {
		summary, err := stageLog(ctx, tx, request, reader)
		if err != nil {
			return err
		}
		if summary.Counts, err = classify(ctx, tx, id, request); err != nil {
			return err
		}
		stage := Done
		if summary.Counts[Lost] > 0 {
			stage = Previewing
			if err := queue(ctx, tx, StepArgs{Reconciliation: id}); err != nil {
				return err
			}
		}
		if _, err := tx.ExecContext(ctx, `
			INSERT INTO reconciliations (id, source, namespace, starts, ends, file_name, actor, summary, stage)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
			id, request.Source.Name, request.Source.Namespace, request.Window.From, request.Window.To,
			text.Clip(fileName, text.MaxIDBytes), actor, postgres.JSON[Summary]{V: summary}, stage); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "reconciliation.compare", id.String(),
			fmt.Sprintf("%s: %d rows, %d lost", request.Source.Name, summary.Rows, summary.Counts[Lost]))
	})
	if err != nil {
		return Reconciliation{}, err
	}
	return Get(ctx, db, id)
}

func stageLog(ctx context.Context, tx *postgres.Tx, request Request, reader *sheet.Reader) (Summary, error) {
	summary := Summary{Totals: money.Totals{}, IgnoredColumns: reader.Ignored()}
	log := logReader{from: request.Source, currency: request.Currency, has: map[string]bool{}}
	for _, column := range request.Picks.columns() {
		log.has[column.Name] = reader.Has(column.Name)
	}
	if _, err := tx.ExecContext(ctx, `
		CREATE TEMPORARY TABLE staged_log (
			position bigint, message_id id, inside boolean, occurred_at timestamptz, status text, rank integer, billable boolean,
			from_address id, to_address id, outside_address id, segments integer, amount numeric, currency text, facts json
		) ON COMMIT DROP`); err != nil {
		return summary, err
	}
	var first, last time.Time
	err := postgres.CopyIn(ctx, tx, "staged_log", func(add func(...any) error) error {
		return reader.Each(func(row *sheet.Row) error {
			facts := log.read(row)
			if row.Err() != nil {
				return row.Err()
			}
			at, message := facts.OccurredAt, facts.Message
			if first.IsZero() || (!at.IsZero() && at.Before(first)) {
				first = at
			}
			if at.After(last) {
				last = at
			}
			inside := !at.Before(request.Window.From) && at.Before(request.Window.To)
			summary.count(facts, inside)
			_, outside := message.Addresses()
			return add(row.Position, message.ID, inside, at, message.Status, slices.Index(event.Statuses, message.Status), message.Charge != event.ChargeNone,
				message.From, message.To, outside, message.Segments, facts.Amount, facts.Currency, postgres.JSON[*event.Facts]{V: facts})
		})
	})
	if err == nil && summary.OutsideWindow == summary.Rows && !last.IsZero() {
		// The wrong file would otherwise pass for a log that lost nothing, and close an outage.
		err = fault.Invalid("file", "has no row in the window; its rows run from %s to %s UTC", first.Format(time.DateTime), last.Format(time.DateTime))
	}
	return summary, err
}

func (s *Summary) count(facts *event.Facts, inside bool) {
	s.Rows++
	if !inside {
		s.OutsideWindow++
	}
	if facts.Amount != nil {
		s.Totals.Add(facts.Currency, *facts.Amount)
	}
}

// joinBooks puts beside each row in the window what the books have of its message. Of a message's
// several rows, the one with the highest status stands for it. As in intake, a message that came
// through another namespace is the same one if its ID and outside address are.
const joinBooks = `
	CREATE TEMPORARY TABLE joined_log ON COMMIT DROP AS
	SELECT l.*, m.id AS message, m.account, m.billing, coalesce(m.namespace, $1) AS namespace,
		coalesce(CASE WHEN debit.rate IS NULL THEN m.segments ELSE coalesce(corrected.segments, debit.segments) END, 0) AS our_segments,
		CASE WHEN $2 THEN m.cost ELSE m.price END AS our_amount,
		coalesce(CASE WHEN $2 THEN m.cost_currency ELSE debit.currency END, '') AS our_currency,
		CASE WHEN m.billing IS NULL OR m.billing IN ('unpriced', 'awaiting_terms') THEN coalesce(
			(SELECT 'settled' FROM settled WHERE subject_id = l.message_id AND namespace = $1 AND kind = 'message'),
			(SELECT max(state) FROM events WHERE subject_id = l.message_id AND namespace = $1 AND state <> 'applied'))
		END AS excuse
	FROM (
		SELECT *, row_number() OVER (PARTITION BY message_id ORDER BY rank DESC, position) > 1 AS repeated FROM staged_log WHERE inside
	) l
	LEFT JOIN LATERAL (
		SELECT * FROM messages WHERE message_id = l.message_id
			AND (namespace = $1 OR (outside_address = l.outside_address AND ` + event.OutsideSandboxes + `))
		ORDER BY namespace = $1 DESC LIMIT 1
	) m ON true
	LEFT JOIN entries debit ON debit.id = m.entry
	LEFT JOIN LATERAL (
		SELECT segments FROM entries WHERE linked = debit.id AND segments > 0 ORDER BY posted_at DESC LIMIT 1
	) corrected ON true`

const rowColumns = `reconciliation, class, position, message_id, message, account, occurred_at, status, from_address, to_address,
	log_segments, our_segments, log_amount, log_currency, our_amount, our_currency, note, facts`

const classifyLog = `
	INSERT INTO reconciliation_rows (` + rowColumns + `)
	SELECT $1, class, position, message_id, message, account, occurred_at, status, from_address, to_address,
		segments, our_segments, amount, currency, our_amount, our_currency, note, CASE WHEN class = 'lost' THEN facts END
	FROM joined_log,
	LATERAL (SELECT
		coalesce(segments > 0 AND our_segments > 0 AND segments <> our_segments AND billing = 'debited', false) AS other_segments,
		coalesce(amount <> our_amount OR (amount + our_amount > 0 AND our_currency NOT IN ('', currency)), false) AS other_amount) differences,
	LATERAL (SELECT
		CASE WHEN repeated THEN 'listed_twice'
			WHEN excuse IS NOT NULL THEN 'matched'
			WHEN message IS NULL OR (billable AND billing IN ('unpriced', 'awaiting_terms')) THEN 'lost'
			WHEN other_segments OR other_amount THEN 'differs'
			ELSE 'matched' END AS class,
		CASE WHEN repeated THEN ''
			WHEN excuse IS NOT NULL THEN excuse
			WHEN billable AND billing IN ('unpriced', 'awaiting_terms') THEN 'never_billed'
			WHEN other_segments AND other_amount THEN 'segments_and_cost'
			WHEN other_segments THEN 'segments'
			WHEN other_amount THEN 'cost'
			WHEN billing = 'settled' THEN 'settled'
			WHEN billing = 'debited' AND NOT billable THEN 'not_billable_in_log'
			ELSE '' END AS note) ruling`

// A message is filed after it occurs, so its ID bounds the search, but for a provider's clock that runs ahead.
const findUnlogged = `
	INSERT INTO reconciliation_rows (` + rowColumns + `)
	SELECT $1, 'not_in_log', row_number() OVER (ORDER BY m.id), m.message_id, m.id, m.account, m.occurred_at, m.status,
		CASE m.direction WHEN 'inbound' THEN m.outside_address ELSE m.own_address END,
		CASE m.direction WHEN 'inbound' THEN m.own_address ELSE m.outside_address END,
		0, debit.segments, NULL, '', -debit.amount, debit.currency,
		CASE WHEN (SELECT bool_or(kind = 'refund') FROM entries WHERE linked = debit.id) THEN 'refunded' ELSE '' END, NULL
	FROM messages m JOIN entries debit ON debit.id = m.entry
	WHERE m.id >= $2 AND m.namespace = $3 AND m.occurred_at >= $4 AND m.occurred_at < $5
		AND NOT EXISTS (SELECT FROM staged_log WHERE message_id = m.message_id)`

const clockAhead = 24 * time.Hour

// Rows are written in key order, so that two logs that overlap cannot deadlock.
const keepLogged = `
	INSERT INTO logged_messages AS kept (message_id, namespace, segments, cost, cost_currency)
	SELECT message_id, namespace, segments, CASE WHEN $1 THEN amount END, CASE WHEN $1 THEN currency ELSE '' END
	FROM joined_log WHERE NOT repeated AND (segments > 0 OR amount IS NOT NULL) ORDER BY message_id, namespace
	ON CONFLICT (message_id, namespace) DO UPDATE SET
		segments = coalesce(nullif(excluded.segments, 0), kept.segments),
		cost = coalesce(excluded.cost, kept.cost),
		cost_currency = coalesce(nullif(excluded.cost_currency, ''), kept.cost_currency)`

func classify(ctx context.Context, tx *postgres.Tx, id ID, request Request) (map[Class]int, error) {
	// Where events state the price, so does their log, and our cost is unknown.
	amountIsCost := request.Source.Pricing == event.PricingRates
	namespace, window := request.Source.Namespace, request.Window
	for _, step := range []struct {
		statement string
		args      []any
	}{
		{joinBooks, []any{namespace, amountIsCost}},
		{classifyLog, []any{id}},
		{findUnlogged, []any{id, ident.Floor[ident.Message](window.From.Add(-clockAhead)), namespace, window.From, window.To}},
		{keepLogged, []any{amountIsCost}},
	} {
		if _, err := tx.ExecContext(ctx, step.statement, step.args...); err != nil {
			return nil, err
		}
	}
	counts, err := postgres.Get[struct{ Counts postgres.JSON[map[Class]int] }](ctx, tx, `
		SELECT json_object_agg(class, count) AS counts
		FROM (SELECT class, count(*) FROM reconciliation_rows WHERE reconciliation = $1 GROUP BY class) classes`, id)
	return counts.Counts.V, err
}
