// Package export streams a query's rows as a file, and bounds how many do so at once.
package export

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// MaxRunning is how many exports may run at once.
	MaxRunning = 4
	// A download that takes nothing for this long gives up its turn.
	downloadTimeout = time.Minute
)

// Staff is the customer argument for an export that staff asked for.
const Staff ident.Account = ""

// Snapshot writes the rows of one snapshot. A customer runs one at a time. It finishes the file only after the commit, which proves that the connection lasted.
func Snapshot[Row any](
	ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, columns []sheet.Field[Row], customer ident.Account,
	produce func(tx *postgres.Tx, add func(Row) error) error,
) error {
	if response, ok := out.(http.ResponseWriter); ok {
		out = deadlineWriter{response}
	}
	return sheet.Export(out, format, columns, func(add func(Row) error) error {
		return postgres.InSnapshot(ctx, db, "exporting", func(tx *postgres.Tx) error {
			// Each holds a connection for as long as its download lasts, so two thirds of the pool are kept free.
			if err := takeTurn(ctx, tx, customer, min(MaxRunning, db.Stats().MaxOpenConnections/3)); err != nil {
				return err
			}
			return produce(tx, add)
		})
	})
}

// takeTurn gives customers half of the turns, so that they cannot shut out staff.
func takeTurn(ctx context.Context, tx *postgres.Tx, customer ident.Account, most int) error {
	if customer != Staff {
		if taken, err := takeOneOf(ctx, tx, "export by "+customer.String(), 1); !taken {
			return cmp.Or(err, fault.Conflict("another export of this account is running; try again when it has finished"))
		}
		if taken, err := takeOneOf(ctx, tx, "customers' export", most/2); !taken {
			return cmp.Or(err, fault.Conflict("too many exports are running; try again in a minute"))
		}
	}
	if taken, err := takeOneOf(ctx, tx, "export", most); !taken {
		return cmp.Or(err, fault.Conflict("%d exports are running, which is the limit; try again when one has finished", most))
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

// deadlineWriter fails a write that the other side does not take.
type deadlineWriter struct{ response http.ResponseWriter }

func (w deadlineWriter) Write(chunk []byte) (int, error) {
	// Where there is no connection to set a deadline on, there is none to stall.
	_ = http.NewResponseController(w.response).SetWriteDeadline(time.Now().Add(downloadTimeout))
	return w.response.Write(chunk)
}
