package inbox

import (
	"context"
	"strings"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Thread is the messages of one account between one of its addresses and one outside address.
type Thread struct {
	ID      ident.Thread    `db:"id"`
	Account ident.Account   `db:"account"`
	Own     address.Address `db:"own_address"`
	Outside address.Address `db:"outside_address"`
	// Last is its newest message by when they happened, and LastID the one that was filed last.
	Last   Message       `db:"-"`
	LastID ident.Message `db:"last_message"`
}

// ThreadFilter narrows the threads. Empty fields match everything.
type ThreadFilter struct {
	Account ident.Account
	// Number is either address, however it is typed.
	Number string
}

// ParseThreadFilter reads "account" and "number".
func ParseThreadFilter(r *query.Reader) ThreadFilter {
	return ThreadFilter{Account: ident.Account(r.Text("account")), Number: r.Text("number")}
}

var selectThreads = postgres.SelectFrom[Thread]("threads")

// GetThread returns one thread.
func GetThread(ctx context.Context, q postgres.Querier, id ident.Thread) (Thread, error) {
	thread, err := postgres.Find[Thread](ctx, q, "thread", selectThreads+`WHERE id = $1`, id)
	threads := []Thread{thread}
	if err == nil {
		err = loadLast(ctx, q, threads)
	}
	return threads[0], err
}

// ListThreads returns a page of customers' threads, the one with the last filed message first.
func ListThreads(ctx context.Context, q postgres.Querier, filter ThreadFilter, page query.Page) (query.List[Thread], error) {
	after, err := query.After[ident.Message](page)
	if err != nil {
		return query.List[Thread]{}, err
	}
	threads, err := filter.newest(ctx, q, after, page.Fetch())
	if err == nil {
		err = loadLast(ctx, q, threads)
	}
	if err != nil {
		return query.List[Thread]{}, err
	}
	return query.NewList(threads, page, func(thread Thread) ident.Message { return thread.LastID })
}

func (f ThreadFilter) newest(ctx context.Context, q postgres.Querier, after ident.Message, most int) ([]Thread, error) {
	var where postgres.Where
	where.And(account.OutsideSandboxes("account"))
	if after != "" {
		query.Before(&where, "last_message", after)
	}
	limit := `LIMIT ` + where.Arg(most)
	byIndex, sorted := ` ORDER BY `+query.NewestTick("last_message")+limit, ` ORDER BY last_message DESC `+limit
	if f.Number == "" {
		if f.Account != "" {
			// With a plain "=", the planner may expect a large account's threads among everyone's newest, though it has long been quiet.
			where.And("account = ANY (?)", postgres.Array([]ident.Account{f.Account}))
			byIndex = ` ORDER BY account DESC, ` + query.NewestTick("last_message") + limit
		}
		return postgres.Select[Thread](ctx, q, selectThreads+where.SQL()+byIndex, where.Args...)
	}
	where.AndIf(f.Account != "", "account = ?", f.Account)
	candidates := address.Candidates(f.Number)
	own, err := ownAmong(ctx, q, candidates)
	if err != nil {
		return nil, err
	}
	// An outside number has few threads. One of our own can have very many, so they are read in their index's order.
	runs := []string{selectThreads + where.SQL() + `AND outside_address = ANY (` + where.Arg(postgres.Array(candidates)) + `)` + sorted}
	for _, number := range own {
		runs = append(runs, selectThreads+where.SQL()+`AND own_address = `+where.Arg(number)+byIndex)
	}
	return postgres.Select[Thread](ctx, q, postgres.SelectFrom[Thread](`((`+strings.Join(runs, `) UNION (`)+`)) runs`)+sorted, where.Args...)
}

// loadLast starts from each thread's last filed message, and so reads only those that happened after it, which are nearly always none.
func loadLast(ctx context.Context, q postgres.Querier, threads []Thread) error {
	ids := make([]ident.Message, len(threads))
	for i, thread := range threads {
		ids[i] = thread.LastID
	}
	last, err := postgres.SelectBy(ctx, q, func(m Message) ident.Thread { return m.Thread }, `
		WITH filed AS MATERIALIZED (SELECT thread, occurred_at FROM messages WHERE id = ANY ($1)),
		later AS MATERIALIZED (
			SELECT DISTINCT ON (m.thread) m.id FROM filed JOIN messages m ON m.thread = filed.thread AND m.occurred_at > filed.occurred_at
			ORDER BY m.thread, m.occurred_at DESC, m.id DESC),
		m AS MATERIALIZED (`+selectMessages+`WHERE id = ANY ($1 || ARRAY(SELECT id FROM later)))
		SELECT DISTINCT ON (thread) `+shownColumns("m")+` FROM m ORDER BY thread, occurred_at DESC`, postgres.Array(ids))
	for i, thread := range threads {
		threads[i].Last = last[thread.ID]
	}
	return err
}
