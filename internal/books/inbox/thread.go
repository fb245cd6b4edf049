package inbox

import (
	"context"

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
	var where postgres.Where
	where.AndIf(after != "", "last_message < ?", after)
	where.AndIf(filter.Account != "", "account = ?", filter.Account)
	limit := ` ORDER BY last_message DESC LIMIT ` + where.Arg(page.Fetch())
	statement := `SELECT ` + postgres.ColumnsOf[Thread]("newest")
	if filter.Number != "" {
		// One of our own numbers can have very many threads, so they are read in their index's order.
		where.And(account.OutsideSandboxes("account"))
		candidates := where.Arg(postgres.Array(address.Candidates(filter.Number)))
		statement += ` FROM unnest(` + candidates + `::text[]) candidate,
				LATERAL (` + selectThreads + where.SQL() + `AND own_address = candidate` + limit + `) newest
			UNION ` + selectThreads + where.SQL() + `AND outside_address = ANY (` + candidates + `)` + limit
	} else {
		// Threads are indexed in order within each account only, so the page is merged from each one's newest.
		statement += ` FROM accounts, LATERAL (` + selectThreads + where.SQL() + `AND account = accounts.id` + limit + `) newest
			WHERE NOT accounts.sandbox` + limit
	}
	threads, err := query.Within(ctx, query.Patience, "narrow it to an account", func(ctx context.Context) ([]Thread, error) {
		return postgres.Select[Thread](ctx, q, statement, where.Args...)
	})
	if err == nil {
		err = loadLast(ctx, q, threads)
	}
	if err != nil {
		return query.List[Thread]{}, err
	}
	return query.NewList(threads, page, func(thread Thread) ident.Message { return thread.LastID })
}

func loadLast(ctx context.Context, q postgres.Querier, threads []Thread) error {
	ids := make([]ident.Thread, len(threads))
	for i, thread := range threads {
		ids[i] = thread.ID
	}
	last, err := postgres.SelectBy(ctx, q, func(m Message) ident.Thread { return m.Thread }, selectMessages+`WHERE id = ANY (ARRAY(
		SELECT (SELECT id FROM messages WHERE thread = each_thread`+ByOccurred.sql()+`LIMIT 1) FROM unnest($1::uuid[]) each_thread))`, postgres.Array(ids))
	for i, thread := range threads {
		threads[i].Last = last[thread.ID]
	}
	return err
}
