package ledger

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
)

const (
	// maxStep bounds the messages of one statement, which on Citus all pass through the coordinator.
	maxStep = 20_000
	// debitTick is spelled as in the index of debited messages by status, which keeps one key for all of a tick.
	debitTick       = `date_bin('50 ms', m.debited_at, '2000-01-01Z')`
	debitTickLength = 50 * time.Millisecond
)

// step is a query over some of a part's entries e, with their messages m if the part has kinds.
type step struct {
	with, from string
	*postgres.Where
}

func (s step) selecting(columns string) string {
	return s.with + ` SELECT ` + columns + ` FROM ` + s.from + s.SQL()
}

// eachStep visits a part from its newest entries back, for as long as visit wants more. Steps start at about size rows, and grow.
func (p part) eachStep(ctx context.Context, q postgres.Querier, size int, visit func(step) (more bool, err error)) error {
	if p.kinds == "" {
		_, err := visit(step{from: `entries e`, Where: p.entries()})
		return err
	}
	for ; ; size = min(size*4, maxStep) {
		lead, start, err := p.sparsest(ctx, q, size)
		if err != nil {
			return err
		}
		span, last := p, !start.After(p.Window.From)
		if !last {
			span.Window.From = start
		}
		if more, err := visit(span.step(lead)); err != nil || !more || last {
			return err
		}
		p.Window.To = start
	}
}

func (p part) entries() *postgres.Where {
	where := p.Where()
	where.AndIf(p.named != nil, "e.id = ANY (?)", postgres.Array(p.named))
	where.AndIf(p.few != nil, "e.message = ANY (?)", postgres.Array(p.few))
	where.AndIf(p.kinds != "", p.kinds)
	where.AndIf(p.ofEntry != "", p.ofEntry)
	return where
}

// lead is the time column of the index that a step starts from.
type lead string

const (
	byEntry  lead = `e.posted_at`
	byStatus lead = debitTick
	// A message repeats its debit's time.
	byView lead = `m.debited_at`
)

// sparsest finds the index in which size rows reach back furthest, and how far: the zero time if to its end.
// So two wide conditions that seldom meet cost no more than the narrower does. Each index is asked only what it is
// sorted by, or the question itself could read all of it.
func (p part) sparsest(ctx context.Context, q postgres.Querier, size int) (best lead, start time.Time, err error) {
	var leads []lead
	if p.named == nil && p.indexed {
		leads = append(leads, byView)
	}
	if p.named == nil && p.kinds == debits && p.Status != "" {
		leads = append(leads, byStatus)
	}
	for _, each := range append(leads, byEntry) {
		table, where, order := `entries e`, p.entries(), p.byTime("DESC")
		if each != byEntry {
			table, where, order = `messages m`, &postgres.Where{}, `ORDER BY 1 DESC`
			where.AndIf(each == byStatus, "m.status = ?", p.Status)
			where.AndIf(each == byView, p.ofMessage)
			p.debitedWithin(where, each)
		}
		times, err := postgres.Select[time.Time](ctx, q,
			`SELECT `+string(each)+` FROM `+table+where.SQL()+order+` LIMIT 1 OFFSET `+where.Arg(size), where.Args...)
		if err != nil || len(times) == 0 {
			return each, time.Time{}, err
		}
		if best == "" || times[0].Before(start) {
			best, start = each, times[0]
		}
	}
	return best, start, nil
}

// debitedWithin keeps the messages whose debits may be in the part's window.
func (p part) debitedWithin(where *postgres.Where, by lead) {
	where.And("m.debited_at IS NOT NULL")
	where.AndIf(!p.Window.From.IsZero(), string(by)+" > ?", p.Window.From.Add(-debitTickLength))
	where.AndIf(!p.Window.To.IsZero(), string(by)+" < ?", p.Window.To)
}

// step reads the messages on their own, as Citus must, and then finds each one's entries by index.
func (p part) step(by lead) step {
	entries := p.entries()
	messages := &postgres.Where{Args: entries.Args}
	if by == byEntry {
		messages.And(`m.id = ANY (ARRAY(SELECT message FROM entries e` + entries.SQL() + `))`)
	} else {
		p.debitedWithin(messages, by)
		// A debited message never changes account.
		messages.AndIf(p.Account != "", "m.account = ?", p.Account)
	}
	messages.AndIf(p.Status != "", "m.status = ?", p.Status)
	messages.AndIf(p.ofMessage != "", p.ofMessage)
	entries.Args = messages.Args
	entries.AndIf(p.ofBoth != "", p.ofBoth)
	return step{
		with: `WITH m AS MATERIALIZED (
			SELECT id, message_id, namespace, direction, channel, outside_address, cost, cost_currency, other_amount FROM messages m` + messages.SQL() + `)`,
		from:  `m, LATERAL (` + selectEntries + `WHERE message = m.id AND ` + p.kinds + ` OFFSET 0) e`,
		Where: entries,
	}
}

// eachStep visits all of a filter, in no order.
func (f Filter) eachStep(ctx context.Context, q postgres.Querier, visit func(step) (more bool, err error)) error {
	parts, err := f.parts(ctx, q)
	for _, part := range parts {
		if err == nil {
			err = part.eachStep(ctx, q, query.BatchRows, visit)
		}
	}
	return err
}

var selectEntries = postgres.SelectFrom[Entry]("entries e")
