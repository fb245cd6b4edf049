package ledger

import (
	"context"
	"io"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/export"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Statement is an account's period. Opening and Closing are running balances and Total
// is summed from the entries, so that Opening + Total = Closing is a real check.
type Statement struct {
	Account          ident.Account
	Window           query.Window
	Opening, Closing money.Amount
	Total            Total
}

// Balanced reports whether the opening balance and the entries come to the closing balance.
func (s Statement) Balanced() bool { return s.Opening.Add(s.Total.Amount).Equal(s.Closing) }

// GetStatement reads a statement from one snapshot.
func GetStatement(ctx context.Context, db *sqlx.DB, id ident.Account, window query.Window) (Statement, error) {
	var statement Statement
	err := postgres.InSnapshot(ctx, db, "reading the statement of account "+id.String(), func(tx *postgres.Tx) (err error) {
		if statement, err = statementBalances(ctx, tx, id, window); err != nil {
			return err
		}
		totals, err := Totals(ctx, tx, Filter{Account: id, Window: window})
		if len(totals) > 0 {
			statement.Total = totals[0]
		}
		return err
	})
	return statement, err
}

// Reader is who a statement's file is for, and who asks for it.
type Reader int

// The readers.
const (
	// Staff get the ledger's columns.
	Staff Reader = iota
	// StaffForCustomer and Customer get an allow-list: nothing of a provider's, and no staff note.
	StaffForCustomer
	Customer
)

// ParseReader reads "audience", for staff who ask.
func ParseReader(r *query.Reader) Reader {
	if query.OneOf(r, "audience", []string{"staff", "customer"}) == "customer" {
		return StaffForCustomer
	}
	return Staff
}

var statementColumns = []sheet.Field[Row]{
	postedAtColumn, descriptionColumn, sheet.TextField("sender", Row.Sender), recipientColumn, channelColumn, segmentsColumn, rateColumn,
	amountColumn, currencyColumn, balanceColumn, accountColumn, kindColumn, idColumn, messageColumn, ownLinkedColumn,
}

// ExportStatement writes a period's entries, oldest first, between lines of the kinds opening_balance and closing_balance.
func ExportStatement(ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, id ident.Account, window query.Window, reader Reader) error {
	columns, asker := statementColumns, export.Staff
	switch reader {
	case Staff:
		columns = staffColumns
	case Customer:
		asker = id
	}
	return export.Snapshot(ctx, db, out, format, columns, asker, func(tx *postgres.Tx, add func(Row) error) error {
		statement, err := statementBalances(ctx, tx, id, window)
		if err != nil {
			return err
		}
		line := func(kind Kind, words string, at time.Time, balance money.Amount) Row {
			return Row{Entry: Entry{Account: id, Kind: kind, Description: words, Currency: statement.Total.Currency, BalanceAfter: balance, PostedAt: at}}
		}
		if err := add(line("opening_balance", "Opening balance", window.From, statement.Opening)); err != nil {
			return err
		}
		if err := query.EachListed(func(page query.Page) (query.List[Row], error) { return statementLines(ctx, tx, id, window, page) }, add); err != nil {
			return err
		}
		return add(line("closing_balance", "Closing balance", window.To, statement.Closing))
	})
}

// statementLines pages by time alone, as no two of an account's entries have the same.
func statementLines(ctx context.Context, q postgres.Querier, id ident.Account, window query.Window, page query.Page) (query.List[Row], error) {
	after, err := query.After[time.Time](page)
	if err != nil {
		return query.List[Row]{}, err
	}
	filter := Filter{Account: id, Window: window}
	where := filter.Where()
	where.AndIf(page.Cursor != "", "e.posted_at > ?", after)
	rest := where.SQL() + filter.byTime("ASC") + ` LIMIT ` + where.Arg(page.Fetch())
	rows, err := oldest(ctx, q, rest, where.Args...)
	if err != nil {
		return query.List[Row]{}, err
	}
	return query.NewList(rows, page, func(row Row) time.Time { return row.PostedAt })
}

func statementBalances(ctx context.Context, q postgres.Querier, id ident.Account, window query.Window) (Statement, error) {
	owner, err := account.Get(ctx, q, id)
	if err != nil {
		return Statement{}, err
	}
	balances, err := balancesAt(ctx, q, id, []time.Time{window.From, window.End()})
	if err != nil {
		return Statement{}, err
	}
	return Statement{Account: id, Window: window, Opening: balances[0].Amount, Closing: balances[1].Amount, Total: Total{Currency: owner.Currency}}, nil
}
