package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Each batch takes a few round trips, and is in memory with the messages that it finds.
const batchRows = 500

// loggedRow is a row in the window. Its facts lack the text, which only a lost message needs.
type loggedRow struct {
	Position int64
	Key      string
	// Repeated is set on all of a message's rows but the one with the highest status.
	Repeated bool
	Flaw     flaw
	Problem  string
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

type classifier struct {
	id       ID
	from     source.Source
	summary  *Summary
	evidence provenance
}

// classify compares each staged row in the window with the books, and then lists what the books have and the log lacks.
func classify(ctx context.Context, tx *postgres.Tx, id ID, request Request, summary *Summary) error {
	// In key order, two logs that overlap cannot deadlock.
	if _, err := tx.ExecContext(ctx, `
		DECLARE log CURSOR FOR
		SELECT position, message_id AS key, row_number() OVER (PARTITION BY message_id ORDER BY flaw = `+fmt.Sprint(int(unreadable))+`, rank DESC, position) > 1 AS repeated,
			flaw, problem, bare_facts AS facts
		FROM staged_log WHERE inside ORDER BY message_id`); err != nil {
		return err
	}
	summary.Counts = map[Class]int{}
	c := classifier{id, request.Source, summary, newProvenance()}
	for {
		batch, err := postgres.Select[loggedRow](ctx, tx, fmt.Sprintf(`FETCH %d FROM log`, batchRows))
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			break
		}
		if err := c.classifyInParts(ctx, tx, batch); err != nil {
			return err
		}
	}
	if summary.ReadBack {
		return nil
	}
	if err := c.evidence.check(ctx, tx, request.Source); err != nil {
		return err
	}
	unlogged, err := listUnlogged(ctx, tx, id, request)
	if unlogged > 0 {
		summary.Counts[NotInLog] = unlogged
	}
	return err
}

func (c *classifier) classifyInParts(ctx context.Context, tx *postgres.Tx, batch []loggedRow) error {
	for len(batch) > 0 {
		part, err := limitByTextBytes(ctx, tx, batch, byMessageID, func(row loggedRow) string { return row.Key })
		if err == nil {
			err = c.classifyBatch(ctx, tx, part)
		}
		if err != nil {
			return err
		}
		batch = batch[len(part):]
	}
	return nil
}

func (c *classifier) classifyBatch(ctx context.Context, tx *postgres.Tx, batch []loggedRow) error {
	var facts []*event.Facts
	for _, row := range batch {
		if message := row.Facts.V.Message; message != nil && message.ID != row.Key {
			message.ID, message.Alias = row.Key, message.ID
		}
		if row.Flaw < unreadable {
			facts = append(facts, row.Facts.V)
		}
	}
	findings, err := intake.CompareLog(ctx, tx, c.from, facts)
	if err != nil {
		return err
	}
	if err := forgetErased(ctx, tx, batch); err != nil {
		return err
	}
	var rows []Compared
	learned := map[event.Key]logged{}
	for _, row := range batch {
		var found rules.Finding
		if row.Flaw < unreadable {
			found, findings = findings[0], findings[1:]
			c.evidence.add(c.from, row.Key, found)
			if row.Facts.V.OccurredAt.IsZero() && !found.Differs {
				c.summary.OutsideWindow++
				continue
			}
		}
		result := compared(c.id, row, found)
		rows = append(rows, result)
		c.summary.Counts[result.Class]++
		if c.summary.ReadBack && result.Class == Lost && !found.Known && result.OccurredAt.Before(c.from.CreatedAt.Truncate(time.Second)) {
			c.summary.BeforeSource++
		}
		if stated := row.Facts.V; stated.Message != nil && result.Class != ListedTwice && result.Class != Unreadable && row.Flaw != wholeGroup {
			kept := logged{row.Key, cmp.Or(found.Filed.Namespace, c.from.Namespace), stated.Message.Segments, stated.Cost, stated.CostCurrency}
			if kept.MessageID = cmp.Or(found.Filed.MessageID, row.Key); found.OtherTry {
				kept.Segments = 0
			}
			if kept.Segments > 0 || kept.Cost != nil {
				learned[event.Key{Namespace: kept.Namespace, ID: kept.MessageID}] = kept
			}
		}
	}
	_, err = tx.ExecContext(ctx, `
		WITH classified AS (`+postgres.InsertRows[Compared]("reconciliation_rows", "$1")+`)
		`+postgres.InsertRows[logged]("logged_messages", "$2")+`ON CONFLICT (message_id, namespace) DO UPDATE SET
			segments = coalesce(nullif(excluded.segments, 0), logged_messages.segments),
			cost = coalesce(excluded.cost, logged_messages.cost),
			cost_currency = coalesce(nullif(excluded.cost_currency, ''), logged_messages.cost_currency)`,
		postgres.Rows(rows), postgres.Rows(slices.SortedFunc(maps.Values(learned), func(a, b logged) int { return cmp.Compare(a.MessageID, b.MessageID) })))
	return err
}

// forgetErased updates the staged rows from which CompareLog removed an erased person, so that a log cannot bring them back.
func forgetErased(ctx context.Context, tx *postgres.Tx, batch []loggedRow) error {
	var erased []loggedRow
	for i, row := range batch {
		if message := row.Facts.V.Message; message != nil && message.Erased() {
			batch[i].Key = message.ID
			erased = append(erased, batch[i])
		}
	}
	if len(erased) == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		UPDATE staged_log SET message_id = "Key", alias = '', facts = "Facts"
		FROM json_to_recordset($1) erased ("Position" bigint, "Key" text, "Facts" json) WHERE position = "Position"`, postgres.Rows(erased))
	return err
}

func compared(id ID, row loggedRow, found rules.Finding) Compared {
	facts := row.Facts.V
	result := Compared{
		Reconciliation: id, Class: Matched, Position: row.Position, Note: found.Note, Detail: cmp.Or(row.Problem, found.Detail),
		MessageID: row.Key, OccurredAt: facts.OccurredAt,
		Message: found.Filed.ID, Account: found.Account, OurSegments: found.Segments, OurAmount: found.Amount, OurCurrency: found.Currency,
	}
	if stated := facts.Message; stated != nil && row.Flaw != unreadable {
		result.Status, result.From, result.To, result.LogSegments = stated.Status, stated.From, stated.To, stated.Segments
	}
	result.LogAmount, result.LogCurrency = rules.Logged(facts)
	switch {
	case row.Flaw == wholeGroup:
	case row.Flaw == unreadable, row.Flaw == unpostable && found.Lost && found.Filed.ID == "":
		result.Class, result.Note = Unreadable, ""
	case row.Repeated:
		result.Class, result.Note = ListedTwice, ""
	case found.Lost:
		result.Class = Lost
	case found.Differs:
		result.Class = Differs
	}
	return result
}
