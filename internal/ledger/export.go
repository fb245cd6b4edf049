package ledger

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/audit"
	"github.com/hookledger/hookledger/internal/event"
	"github.com/hookledger/hookledger/internal/fault"
	"github.com/hookledger/hookledger/internal/ident"
	"github.com/hookledger/hookledger/internal/money"
	"github.com/hookledger/hookledger/internal/postgres"
	"github.com/hookledger/hookledger/internal/sheet"
)

const (
	// MaxExports is how many exports may run at once. Each holds a connection for
	// as long as its download lasts, and this leaves two thirds of the pool free.
	MaxExports = 4
	// A download that takes nothing for this long gives up its turn.
	downloadPatience = time.Minute
)

var exportedColumns = []sheet.Field[Row]{
	sheet.TextField("id", func(r Row) ident.Entry { return r.ID }),
	sheet.TextField("event", func(r Row) ident.Event { return r.Event }),
	sheet.TimeField("posted_at", func(r Row) time.Time { return r.PostedAt }),
	sheet.TextField("account", func(r Row) ident.Account { return r.Account }),
	sheet.TextField("kind", func(r Row) Kind { return r.Kind }),
	sheet.OptionalAmountField("amount", func(r Row) *money.Amount {
		// A statement's balance lines are no entries, and must not count in the column's sum.
		if r.ID == "" {
			return nil
		}
		return &r.Amount
	}),
	sheet.TextField("currency", func(r Row) money.Currency { return r.Currency }),
	sheet.AmountField("balance_after", func(r Row) money.Amount { return r.BalanceAfter }),
	sheet.TextField("status", func(r Row) event.Status { return r.Status }),
	sheet.TextField("message", func(r Row) ident.Message { return r.Message }),
	sheet.OptionalWholeField("segments", func(r Row) *int {
		if r.Segments == 0 {
			return nil
		}
		return &r.Segments
	}),
	sheet.OptionalAmountField("rate", func(r Row) *money.Amount { return r.Rate }),
	sheet.TextField("linked", func(r Row) ident.Entry { return r.Linked }),
	sheet.TextField("refunded_by", func(r Row) ident.Entry { return r.RefundedBy }),
	sheet.TextField("message_id", func(r Row) string { return r.MessageID }),
	sheet.TextField("provider_event_id", func(r Row) string { return r.ProviderEventID }),
	sheet.TextField("payment_id", func(r Row) string { return r.PaymentID }),
	sheet.OptionalAmountField("other_amount", func(r Row) *money.Amount { return r.OtherAmount }),
	sheet.TextField("reason", func(r Row) string { return r.Reason }),
	sheet.TextField("actor", func(r Row) audit.Actor { return r.Actor }),
}

// Export streams one snapshot of the filter, newest first, with the columns that staff see.
// It fails as sheet.Export does, and with a conflict while MaxExports are running.
func Export(ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, filter Filter) error {
	return ExportColumns(ctx, db, out, format, filter, exportedColumns)
}

// ExportColumns is Export with other columns, such as those that a customer may see.
func ExportColumns(ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, filter Filter, columns []sheet.Field[Row]) error {
	return exportSnapshot(ctx, db, out, format, columns, func(tx *postgres.Tx, add func(Row) error) error {
		return eachRow(ctx, tx, filter, newestFirst, add)
	})
}

// exportSnapshot finishes the file only after the commit, which proves that the connection lasted.
func exportSnapshot(
	ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, columns []sheet.Field[Row],
	produce func(tx *postgres.Tx, add func(Row) error) error,
) error {
	if response, ok := out.(http.ResponseWriter); ok {
		out = impatientWriter{response}
	}
	return sheet.Export(out, format, columns, func(add func(Row) error) error {
		return postgres.InSnapshot(ctx, db, func(tx *postgres.Tx) error {
			if err := takeExportTurn(ctx, tx); err != nil {
				return err
			}
			return produce(tx, add)
		})
	})
}

// takeExportTurn takes one of MaxExports locks, which the end of the transaction or its connection frees.
func takeExportTurn(ctx context.Context, tx *postgres.Tx) error {
	for turn := range MaxExports {
		taken, err := postgres.Get[bool](ctx, tx, `SELECT pg_try_advisory_xact_lock(hashtext('ledger export'), $1)`, turn)
		if taken || err != nil {
			return err
		}
	}
	return fault.Conflict("%d exports are running, which is the limit; try again when one has finished", MaxExports)
}

func eachRow(ctx context.Context, tx *postgres.Tx, filter Filter, order string, add func(Row) error) error {
	where := filter.Where()
	rows, err := tx.QueryxContext(ctx, selectRows("entries")+where.SQL()+order, where.Args...) //nolint:sqlclosecheck // It misses the deferred Close.
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var row Row
		if err := rows.StructScan(&row); err != nil {
			return err
		}
		if err := add(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// impatientWriter fails a write that the other side does not take.
type impatientWriter struct{ response http.ResponseWriter }

func (w impatientWriter) Write(chunk []byte) (int, error) {
	// Where there is no connection to set a deadline on, there is none to stall.
	_ = http.NewResponseController(w.response).SetWriteDeadline(time.Now().Add(downloadPatience))
	return w.response.Write(chunk)
}
