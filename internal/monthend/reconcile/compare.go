package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/address"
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
	err = postgres.InTx(ctx, db, "comparing a log of source "+request.Source.Name.String(), func(tx *postgres.Tx) error {
		summary, err := stageLog(ctx, tx, request, reader)
		if err != nil {
			return err
		}
		post := posting{Source: request.Source.Name}
		if err := post.Guests.find(ctx, tx, guestsInLog); err != nil {
			return err
		}
		if summary.Counts, err = classify(ctx, tx, id, request); err != nil {
			return err
		}
		if _, err := LostMessages.Begin(ctx, tx, id, actor, post, bulk.Selection{Args: []any{id}, SQL: `
			SELECT position, facts, reconciliation_rows.account, '' FROM reconciliation_rows JOIN staged_log USING (position)
			WHERE reconciliation = $1 AND class = 'lost'`}); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `
			INSERT INTO reconciliations (id, source, namespace, starts, ends, file_name, actor, summary) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			id, request.Source.Name, request.Source.Namespace, request.Window.From, request.Window.To,
			text.Clip(fileName, text.MaxIDBytes), actor, postgres.JSON[Summary]{V: summary}); err != nil {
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
	log := newLogReader(request, reader)
	// Its keys keep the joins linear when the planner, just after a burst, takes their other side for one row.
	if _, err := tx.ExecContext(ctx, `
		CREATE TEMPORARY TABLE staged_log (position bigint PRIMARY KEY, message_id id, inside boolean, rank integer,
			sender id, account id, occurred_at timestamptz, bare_facts json, facts json, UNIQUE (message_id, position)) ON COMMIT DROP`); err != nil {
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
			var sender address.Address
			if message.Status.Direction() == event.Outbound {
				sender = message.From
			}
			bare, wordless := *facts, *message
			bare.Message, wordless.Text = &wordless, ""
			return add(row.Position, message.ID, inside, slices.Index(event.Statuses, message.Status), string(sender), facts.Account, at,
				postgres.JSON[event.Facts]{V: bare}, postgres.JSON[*event.Facts]{V: facts})
		})
	})
	summary.PassedOver = reader.PassedOver()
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
	if amount, currency := rules.Logged(facts); amount != nil {
		s.Totals.Add(currency, *amount)
	}
}
