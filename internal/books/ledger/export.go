package ledger

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

const (
	// MaxExports is how many exports may run at once. Each holds a connection for
	// as long as its download lasts, and this leaves two thirds of the pool free.
	MaxExports = 4
	// MaxCustomerExports is how many of those may be customers', so that they cannot shut out staff.
	MaxCustomerExports = 2
	// A download that takes nothing for this long gives up its turn.
	downloadPatience = time.Minute
)

// ledgerColumns are those that every export starts with. A customer may see them.
var ledgerColumns = []sheet.Field[Row]{
	idColumn,
	sheet.TextField("event", func(r Row) ident.Event { return r.Event }),
	postedAtColumn, accountColumn, kindColumn, amountColumn, currencyColumn, balanceColumn,
	sheet.TextField("status", func(r Row) event.Status { return r.Status }),
	messageColumn,
}

var (
	idColumn       = sheet.TextField("id", func(r Row) ident.Entry { return r.ID })
	postedAtColumn = sheet.TimeField("posted_at", func(r Row) time.Time { return r.PostedAt })
	accountColumn  = sheet.TextField("account", func(r Row) ident.Account { return r.Account })
	kindColumn     = sheet.TextField("kind", func(r Row) Kind { return r.Kind })
	currencyColumn = sheet.TextField("currency", func(r Row) money.Currency { return r.Currency })
	balanceColumn  = sheet.AmountField("balance_after", func(r Row) money.Amount { return r.BalanceAfter })
	messageColumn  = sheet.TextField("message", func(r Row) ident.Message { return r.Message })
	amountColumn   = sheet.OptionalAmountField("amount", func(r Row) *money.Amount {
		// A statement's balance lines are no entries, and must not count in the column's sum.
		if r.ID == "" {
			return nil
		}
		return &r.Amount
	})
	segmentsColumn    = sheet.OptionalWholeField("segments", func(r Row) int { return r.Segments })
	rateColumn        = sheet.OptionalAmountField("rate", func(r Row) *money.Amount { return r.Rate })
	linkedColumn      = sheet.TextField("linked", func(r Row) ident.Entry { return r.Linked })
	descriptionColumn = sheet.TextField("description", Row.Described)
	recipientColumn   = sheet.TextField("recipient", Row.Recipient)
	channelColumn     = sheet.TextField("channel", func(r Row) event.Channel { return r.Channel })
)

var customerColumns = append(slices.Clone(ledgerColumns),
	sheet.WholeField("segments", func(r Row) int { return r.Segments }), linkedColumn, descriptionColumn, recipientColumn, channelColumn, rateColumn)

var staffColumns = append(slices.Clone(ledgerColumns), segmentsColumn, rateColumn, linkedColumn,
	sheet.TextField("refunded_by", func(r Row) ident.Entry { return r.RefundedBy }),
	sheet.TextField("message_id", func(r Row) string { return r.MessageID }),
	sheet.TextField("provider_event_id", func(r Row) string { return r.ProviderEventID }),
	sheet.TextField("payment_id", func(r Row) string { return r.PaymentID }),
	sheet.OptionalAmountField("other_amount", func(r Row) *money.Amount { return r.OtherAmount }),
	sheet.TextField("reason", func(r Row) string { return r.Reason }),
	sheet.TextField("actor", func(r Row) audit.Actor { return r.Actor }),
	descriptionColumn, recipientColumn, channelColumn,
	sheet.TextField("purpose", func(r Row) Purpose {
		if r.ID == "" {
			return ""
		}
		return r.Booked()
	}),
	sheet.TextField("reference", func(r Row) string { return r.Reference }),
)

// Export streams one snapshot of the filter, newest first, with the columns that staff see.
// It fails as sheet.Export does, and with a conflict while MaxExports are running.
func Export(ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, filter Filter) error {
	return exportSnapshot(ctx, db, out, format, staffColumns, staff, func(tx *postgres.Tx, add func(Row) error) error {
		return eachRow(ctx, tx, filter, newestFirst, add)
	})
}

// ExportForCustomer is Export for the filter's account itself, with the columns that it may see.
// An account runs one at a time, within MaxCustomerExports.
func ExportForCustomer(ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, filter Filter) error {
	return exportSnapshot(ctx, db, out, format, customerColumns, filter.Account, func(tx *postgres.Tx, add func(Row) error) error {
		return eachRow(ctx, tx, filter, newestFirst, add)
	})
}

// staff stands for the customer of an export that no customer asked for.
const staff ident.Account = ""

// exportSnapshot finishes the file only after the commit, which proves that the connection lasted.
func exportSnapshot(
	ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, columns []sheet.Field[Row], customer ident.Account,
	produce func(tx *postgres.Tx, add func(Row) error) error,
) error {
	if response, ok := out.(http.ResponseWriter); ok {
		out = impatientWriter{response}
	}
	return sheet.Export(out, format, columns, func(add func(Row) error) error {
		return postgres.InSnapshot(ctx, db, "exporting entries", func(tx *postgres.Tx) error {
			if err := takeExportTurn(ctx, tx, customer); err != nil {
				return err
			}
			return produce(tx, add)
		})
	})
}

func takeExportTurn(ctx context.Context, tx *postgres.Tx, customer ident.Account) error {
	if customer != staff {
		if taken, err := takeOneOf(ctx, tx, "ledger export by "+customer.String(), 1); !taken {
			return cmp.Or(err, fault.Conflict("another export of this account is running; try again when it has finished"))
		}
		if taken, err := takeOneOf(ctx, tx, "customers' ledger export", MaxCustomerExports); !taken {
			return cmp.Or(err, fault.Conflict("too many exports are running; try again in a minute"))
		}
	}
	if taken, err := takeOneOf(ctx, tx, "ledger export", MaxExports); !taken {
		return cmp.Or(err, fault.Conflict("%d exports are running, which is the limit; try again when one has finished", MaxExports))
	}
	return nil
}

// takeOneOf takes the first free lock of a named set. The end of the transaction or its connection frees it.
func takeOneOf(ctx context.Context, tx *postgres.Tx, name string, locks int) (taken bool, err error) {
	for lock := 0; lock < locks && !taken && err == nil; lock++ {
		taken, err = postgres.Get[bool](ctx, tx, `SELECT pg_try_advisory_xact_lock(hashtext($1), $2)`, name, lock)
	}
	return taken, err
}

func eachRow(ctx context.Context, tx *postgres.Tx, filter Filter, order string, add func(Row) error) error {
	where := filter.Where()
	return query.Each(ctx, tx, add, selectRows("entries")+where.SQL()+order, where.Args...)
}

// impatientWriter fails a write that the other side does not take.
type impatientWriter struct{ response http.ResponseWriter }

func (w impatientWriter) Write(chunk []byte) (int, error) {
	// Where there is no connection to set a deadline on, there is none to stall.
	_ = http.NewResponseController(w.response).SetWriteDeadline(time.Now().Add(downloadPatience))
	return w.response.Write(chunk)
}
