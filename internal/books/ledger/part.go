package ledger

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Conditions on "messages m". An index by debited_at is spelled the same as each.
const (
	// One part of a long SMS can fail while another arrives. WhatsApp reports both for a person's two devices, and that message did arrive.
	failed         = `(m.status IN ('failed', 'undelivered') OR m.status IN ('delivered', 'read') AND m.channel <> 'whatsapp' AND m.statuses::text ~ 'failed|undelivered')`
	hasOtherAmount = `m.other_amount IS NOT NULL`
	uncounted      = `(m.channel = 'sms' AND m.segments = 0 AND m.text = '')`
	costAbovePrice = `m.cost > m.price`
)

// unconfirmed is a condition on a debit e and its message m. A log's other count leaves it true until finance has corrected by that.
// OFFSET keeps each step of an export from hashing a whole table.
const unconfirmed = `NOT EXISTS (SELECT FROM logged_messages WHERE message_id = m.message_id AND namespace = m.namespace AND segments = 1 OFFSET 0)
	AND NOT EXISTS (SELECT FROM entries WHERE linked = e.id AND segments > 0 AND NOT segments_assumed OFFSET 0)`

// StillAssumed is a condition on "entries e". On Citus, "messages" must be the name of a materialized query of them.
const StillAssumed = `(e.segments_assumed AND e.kind = 'debit' AND EXISTS (SELECT FROM messages m WHERE m.id = e.message AND ` + uncounted + ` AND ` + unconfirmed + `))`

// CostSQL is what the message m of the entry e cost us, where that is known in the entry's currency: by a webhook, else by a reconciled log.
const CostSQL = `CASE WHEN m.cost IS NULL THEN (
		SELECT cost FROM logged_messages WHERE message_id = m.message_id AND namespace = m.namespace AND cost_currency = e.currency)
	WHEN m.cost_currency = e.currency THEN m.cost END`

// An entry's message is indexed apart for these two.
const (
	debits     = `kind = 'debit'`
	afterDebit = `kind <> 'debit' AND message IS NOT NULL`
)

var netAmount = `(e.amount + coalesce((SELECT corrected FROM ` + StandingSQL("e.id") + ` s), 0))`

// part is a share of a filter's entries that can be read in steps of time.
type part struct {
	Filter
	// named are the entries that Event and MessageID match, and few are all the messages that have Status. Nil is any.
	named []ident.Entry
	few   []ident.Message
	// kinds is debits or afterDebit. It is empty where the filter asks nothing of messages, which are then not read.
	kinds string
	// These are further conditions on the entry e, on its message m, and on the two.
	ofEntry, ofMessage, ofBoth string
	// indexed is set where ofMessage has an index.
	indexed bool
}

// parts divides the filter. No entry is in two of them.
func (f Filter) parts(ctx context.Context, q postgres.Querier) (parts []part, err error) {
	whole := part{Filter: f}
	if f.Event != "" || f.MessageID != "" {
		if whole.named, err = f.namedEntries(ctx, q); err != nil || len(whole.named) == 0 {
			return nil, err
		}
	}
	switch {
	case f.View != "":
		return whole.view(ctx, q)
	case f.Status == "":
		return []part{whole}, nil
	}
	first, later := whole, whole
	first.kinds, later.kinds = debits, afterDebit
	if f.Kind == "" || f.Kind == Debit {
		parts = append(parts, first)
	}
	if f.Kind == Debit || f.debitsOnly() {
		return parts, nil
	}
	// No index has refunds and corrections by their message's status. Where it is common, the debits fill a page before many of them are read.
	const few = 200
	var where postgres.Where
	where.And("status = ?", f.Status)
	where.AndIf(f.Account != "", "account = ?", f.Account)
	found, err := postgres.Select[ident.Message](ctx, q, `SELECT id FROM messages`+where.SQL()+`ORDER BY `+query.Tick("id")+` DESC LIMIT `+where.Arg(few), where.Args...)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	if len(found) < few {
		later.few = found
	}
	return append(parts, later), nil
}

func (p part) view(ctx context.Context, q postgres.Querier) ([]part, error) {
	p.kinds, p.indexed = debits, true
	switch p.View {
	case DebitedButFailed:
		p.ofMessage = failed
	case AmountDiffers:
		p.ofMessage, p.ofBoth = hasOtherAmount, `m.other_amount + `+netAmount+` <> 0`
	case SegmentsAssumed:
		p.ofEntry, p.ofMessage, p.ofBoth = `e.segments_assumed`, uncounted, unconfirmed
	case BelowCost:
		p.ofMessage, p.ofBoth = costAbovePrice, CostSQL+` + `+netAmount+` > 0`
		// Only a correction or a log's cost can put any other debit below its cost.
		others := p
		others.ofMessage, others.indexed = `(`+costAbovePrice+`) IS NOT TRUE`, false
		logged, err := postgres.Get[bool](ctx, q, `SELECT min(cost_currency) IS NOT NULL FROM logged_messages WHERE cost IS NOT NULL`)
		if !logged {
			others.ofEntry = `e.id IN (SELECT linked FROM entries WHERE kind = 'adjustment' AND amount > 0)`
		}
		return []part{p, others}, err
	}
	return []part{p}, nil
}

// namedEntries returns the entries that both Event and MessageID match.
func (f Filter) namedEntries(ctx context.Context, q postgres.Querier) ([]ident.Entry, error) {
	var where postgres.Where
	var with, sets []string
	if f.Event != "" {
		with = append(with, `v AS MATERIALIZED (SELECT message, payment FROM events WHERE `+f.naming(&where, ident.Event(f.Event), "provider_event_id", f.Event)+`)`)
		sets = append(sets, ofMessages(`SELECT message FROM v`)+`
			UNION ALL SELECT id FROM entries WHERE payment = ANY (ARRAY(SELECT payment FROM v))
			UNION ALL SELECT entry FROM payment_entries JOIN entries later ON later.id = entry
				WHERE payment_entries.payment = ANY (ARRAY(SELECT payment FROM v)) AND later.payment IS NULL`)
	}
	if f.MessageID != "" {
		with = append(with, `m AS MATERIALIZED (SELECT id FROM messages WHERE `+f.naming(&where, ident.Message(f.MessageID), "message_id", f.MessageID)+`)`)
		sets = append(sets, ofMessages(`SELECT id FROM m`))
	}
	return postgres.Select[ident.Entry](ctx, q, `WITH `+strings.Join(with, ", ")+` (`+strings.Join(sets, `) INTERSECT (`)+`)`, where.Args...)
}

// naming is the condition that a row has an ID, as ours or in the provider's column.
func (f Filter) naming(where *postgres.Where, ours driver.Valuer, providerColumn, theirs string) string {
	if f.OurIDsOnly {
		return `id = ` + where.Arg(ours)
	}
	return `id = ` + where.Arg(ours) + ` OR ` + providerColumn + ` = ` + where.Arg(theirs)
}

// ofMessages is a query for the IDs of the entries of the messages that another gives.
func ofMessages(messages string) string {
	return `SELECT id FROM entries WHERE ` + debits + ` AND message = ANY (ARRAY(` + messages + `))
		UNION ALL SELECT id FROM entries WHERE ` + afterDebit + ` AND message = ANY (ARRAY(` + messages + `))`
}
