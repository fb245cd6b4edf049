package inbox

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// List returns a page of messages, newest first.
func List(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Message], error) {
	return query.Within(ctx, query.Patience, "narrow it to an account, a number or a shorter period", func(ctx context.Context) (query.List[Message], error) {
		return filter.list(ctx, q, page)
	})
}

func (f Filter) list(ctx context.Context, q postgres.Querier, page query.Page) (query.List[Message], error) {
	where := f.where()
	runs, err := f.runs(ctx, q, where)
	if err == nil && f.Text != "" {
		err = containing(ctx, q, where, f.Text)
	}
	if err == nil {
		err = f.startAfter(where, page)
	}
	if err != nil || len(runs) == 0 {
		return query.List[Message]{}, err
	}
	limit := `LIMIT ` + where.Arg(page.Fetch())
	for i, run := range runs {
		runs[i] = `(` + selectMessages + where.SQL() + run + f.indexOrder() + limit + `)`
	}
	statement := shown(strings.Join(runs, ` UNION ALL `))
	if f.Order == ByOccurred {
		return query.Read(ctx, q, page, Message.Moment, statement+`ORDER BY occurred_at DESC, id DESC `+limit, where.Args...)
	}
	return query.Read(ctx, q, page, func(m Message) ident.Message { return m.ID }, statement+`ORDER BY id DESC `+limit, where.Args...)
}

// where leaves out a smoke run's messages, unless the filter names their sandbox, thread or reservation.
func (f Filter) where() *postgres.Where {
	var where postgres.Where
	where.AndIf(f.Account == "" && f.Thread == "" && f.Reservation == "", event.OutsideSandboxes)
	where.AndIf(f.Account != "", "account = ?", f.Account)
	where.AndIf(f.MessageID != "" && !f.ForCustomer, "message_id = ?", f.MessageID)
	where.AndIf(f.MessageID != "" && f.ForCustomer, "id = ?", ident.Message(f.MessageID))
	where.AndIf(f.Reference != "", "id = ANY (ARRAY(SELECT id FROM messages WHERE reservation = ANY (ARRAY(SELECT id FROM reservations WHERE reference = ?))))", f.Reference)
	where.AndIf(f.Reservation != "", "id = ANY (ARRAY(SELECT id FROM messages WHERE reservation = ?))", f.Reservation)
	where.AndIf(f.Thread != "", "thread = ?", f.Thread)
	// The direction follows from the status, which the indexes have.
	where.AndIf(f.Direction == event.Inbound, "status = ?", event.Received)
	where.AndIf(f.Direction == event.Outbound, "status <> ?", event.Received)
	where.AndIf(f.Status != "", "status = ?", f.Status)
	where.AndIf(f.Billing == AwaitingTerms, "billing = 'awaiting_terms'")

	switch {
	case f.Order == ByOccurred:
		f.Window.Narrow(&where, "occurred_at")
	case f.Window == query.Window{}:
	case f.byTicks():
		where.And(query.Tick("id")+" BETWEEN "+query.Tick("?")+" AND "+query.Tick("?"),
			ident.Floor[ident.Message](f.Window.From), ident.Floor[ident.Message](f.Window.End().Add(time.Millisecond)))
		where.And(query.Exactly(query.Minted[ident.Message](&where, f.Window, "id", "filed_at")))
	default:
		where.And(query.Minted[ident.Message](&where, f.Window, "id", "filed_at"))
	}
	return &where
}

// byTicks reports whether the filter has an index of its own, by query.Tick. Any other uses the primary key.
func (f Filter) byTicks() bool {
	return f.Account != "" || f.Number != "" || f.Status != "" || f.Direction == event.Inbound
}

func (f Filter) indexOrder() string {
	switch {
	case f.Order == ByOccurred:
		return ` ORDER BY occurred_at DESC, ` + query.NewestTick("id")
	case f.byTicks():
		return ` ORDER BY ` + query.NewestTick("id")
	}
	return ` ORDER BY id DESC `
}

func (f Filter) startAfter(where *postgres.Where, page query.Page) error {
	if page.Cursor == "" {
		return nil
	}
	if f.Order == ByOccurred {
		before, err := query.After[Moment](page)
		id := ident.Bound[ident.Message](before.ID)
		where.And("(occurred_at, "+query.Tick("id")+") <= (?, "+query.Tick("?")+")", before.At, id)
		where.And(query.Exactly("(occurred_at, id) < (?, ?)"), before.At, id)
		return err
	}
	before, err := query.After[ident.Message](page)
	if f.byTicks() {
		query.Before(where, "id", before)
	} else {
		where.And("id < ?", before)
	}
	return err
}

// runs divides the filter into conditions that share no message, and that an index can give in order. A page is merged from each one's newest.
func (f Filter) runs(ctx context.Context, q postgres.Querier, where *postgres.Where) ([]string, error) {
	if f.Number == "" {
		return []string{""}, nil
	}
	candidates := address.Candidates(f.Number)
	own, err := ownAmong(ctx, q, candidates)
	if err != nil {
		return nil, err
	}
	var runs []string
	for _, number := range own {
		runs = append(runs, `AND own_address = `+where.Arg(number))
	}
	threads, err := postgres.Select[ident.Thread](ctx, q, `SELECT id FROM threads WHERE outside_address = ANY ($1) AND own_address <> ALL ($1)`, postgres.Array(candidates))
	if len(threads) > 0 {
		runs = append(runs, `AND thread = ANY (`+where.Arg(postgres.Array(threads))+`)`)
	}
	return runs, err
}

// ownAmong finds our own addresses among a number's readings. Each can have very many threads, of which it reads one.
func ownAmong(ctx context.Context, q postgres.Querier, candidates []address.Address) (own []address.Address, err error) {
	for rest := slices.Clone(candidates); len(rest) > 0; {
		found, err := postgres.Select[address.Address](ctx, q, `SELECT own_address FROM threads WHERE own_address = ANY ($1) ORDER BY own_address LIMIT 1`, postgres.Array(rest))
		if err != nil || len(found) == 0 {
			return own, err
		}
		own, rest = append(own, found[0]), slices.DeleteFunc(rest, func(candidate address.Address) bool { return candidate == found[0] })
	}
	return own, nil
}
