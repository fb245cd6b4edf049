package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Each batch takes a few round trips, and is in memory with the messages that it finds.
const batchRows = 500

// loggedRow is a row in the window. Its facts lack the text, which only a lost message needs.
type loggedRow struct {
	Position int64
	// Repeated is set on all of a message's rows but the one with the highest status.
	Repeated bool
	Facts    postgres.JSON[*event.Facts]
}

// logged is what the latest log says of a message.
type logged struct {
	MessageID    string          `db:"message_id" json:"message_id"`
	Namespace    event.Namespace `db:"namespace" json:"namespace"`
	Segments     int             `db:"segments" json:"segments"`
	Cost         *money.Amount   `db:"cost" json:"cost"`
	CostCurrency money.Currency  `db:"cost_currency" json:"cost_currency"`
}

// classify asks the rules about each staged row in the window, and then lists the debits that the log lacks.
func classify(ctx context.Context, tx *postgres.Tx, id ID, request Request) (map[Class]int, error) {
	// In key order, two logs that overlap cannot deadlock.
	if _, err := tx.ExecContext(ctx, `
		DECLARE log CURSOR FOR
		SELECT position, row_number() OVER (PARTITION BY message_id ORDER BY rank DESC, position) > 1 AS repeated, bare_facts AS facts
		FROM staged_log WHERE inside ORDER BY message_id`); err != nil {
		return nil, err
	}
	counts := map[Class]int{}
	for {
		batch, err := postgres.Select[loggedRow](ctx, tx, fmt.Sprintf(`FETCH %d FROM log`, batchRows))
		if err != nil {
			return nil, err
		}
		if len(batch) == 0 {
			break
		}
		if err := classifyBatch(ctx, tx, id, request.Source, batch, counts); err != nil {
			return nil, err
		}
	}
	unlogged, err := postgres.Affected(ctx, tx, findUnlogged,
		id, ident.Floor[ident.Message](request.Window.From.Add(-clockAhead)), request.Source.Namespace, request.Window.From, request.Window.To)
	if unlogged > 0 {
		counts[NotInLog] = unlogged
	}
	return counts, err
}

func classifyBatch(ctx context.Context, tx *postgres.Tx, id ID, from source.Source, batch []loggedRow, counts map[Class]int) error {
	facts := make([]*event.Facts, len(batch))
	for i, row := range batch {
		facts[i] = row.Facts.V
	}
	findings, err := intake.CompareLog(ctx, tx, from, facts)
	if err != nil {
		return err
	}
	rows := make([]Compared, len(batch))
	var learned []logged
	for i, found := range findings {
		stated := facts[i].Message
		rows[i] = compared(id, batch[i], found)
		counts[rows[i].Class]++
		kept := logged{MessageID: stated.ID, Namespace: cmp.Or(found.Filed.Namespace, from.Namespace), Segments: stated.Segments}
		if found.OtherTry {
			kept.Segments = 0
		}
		kept.Cost, kept.CostCurrency = facts[i].Cost, facts[i].CostCurrency
		if !batch[i].Repeated && (kept.Segments > 0 || kept.Cost != nil) {
			learned = append(learned, kept)
		}
	}
	_, err = tx.ExecContext(ctx, `
		WITH classified AS (`+postgres.InsertRows[Compared]("reconciliation_rows", "$1")+`)
		`+postgres.InsertRows[logged]("logged_messages", "$2")+`ON CONFLICT (message_id, namespace) DO UPDATE SET
			segments = coalesce(nullif(excluded.segments, 0), logged_messages.segments),
			cost = coalesce(excluded.cost, logged_messages.cost),
			cost_currency = coalesce(nullif(excluded.cost_currency, ''), logged_messages.cost_currency)`, postgres.Rows(rows), postgres.Rows(learned))
	return err
}

func compared(id ID, row loggedRow, found rules.Finding) Compared {
	facts, stated := row.Facts.V, row.Facts.V.Message
	result := Compared{
		Reconciliation: id, Class: Matched, Position: row.Position, Note: found.Note,
		MessageID: stated.ID, OccurredAt: facts.OccurredAt, Status: stated.Status, From: stated.From, To: stated.To,
		LogSegments: stated.Segments, Message: found.Filed.ID, Account: found.Filed.Account, OurSegments: found.Segments, OurAmount: found.Amount, OurCurrency: found.Currency,
	}
	result.LogAmount, result.LogCurrency = rules.Logged(facts)
	switch {
	case row.Repeated:
		result.Class, result.Note = ListedTwice, ""
	case found.Lost:
		result.Class = Lost
	case found.Differs:
		result.Class = Differs
	}
	return result
}

// A message is filed after it occurs, so its ID bounds the search, but for a provider's clock that runs ahead.
const clockAhead = 24 * time.Hour

const findUnlogged = `
	INSERT INTO reconciliation_rows (reconciliation, class, position, message_id, message, account, occurred_at, status, from_address, to_address,
		log_segments, our_segments, log_amount, log_currency, our_amount, our_currency, note)
	SELECT $1, 'not_in_log', row_number() OVER (ORDER BY m.id), m.message_id, m.id, m.account, m.occurred_at, m.status,
		CASE m.direction WHEN 'inbound' THEN m.outside_address ELSE m.own_address END,
		CASE m.direction WHEN 'inbound' THEN m.own_address ELSE m.outside_address END,
		0, debit.segments, NULL, '', -debit.amount, debit.currency,
		CASE WHEN (SELECT refunded_by FROM standing(debit.id)) IS NULL THEN '' ELSE 'refunded' END
	FROM messages m JOIN entries debit ON debit.id = m.entry
	WHERE m.id >= $2 AND m.namespace = $3 AND m.occurred_at >= $4 AND m.occurred_at < $5
		AND NOT EXISTS (SELECT FROM staged_log WHERE message_id = m.message_id)`
