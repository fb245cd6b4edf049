package rates

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/lib/pq"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// edits are the writes that make the table agree with some histories.
type edits struct {
	dropped []int64
	written []Rate
}

// columnsFromJSON are the storedColumns of a rate passed as JSON, in which the default card's account is null.
const columnsFromJSON = `coalesce(account, ''), prefix, country, direction, channel, category, currency, starts, removed, price`

// upsert writes the storedColumns that a query gives.
func upsert(rates string) string {
	return `INSERT INTO rates (` + storedColumns + `) ` + rates + `
		ON CONFLICT ON CONSTRAINT rates_corridor DO UPDATE SET price = excluded.price, removed = excluded.removed`
}

func (e *edits) droppedIDs() pq.Int64Array { return append(pq.Int64Array{}, e.dropped...) }

// save writes the edits, and returns the ID of the last rate written.
func (e *edits) save(ctx context.Context, tx *postgres.Tx) (last int64, err error) {
	if len(e.dropped) > 0 {
		if _, err := tx.ExecContext(ctx, `DELETE FROM rates WHERE id = ANY ($1)`, e.droppedIDs()); err != nil {
			return 0, err
		}
	}
	// Even a statement that changes no row would wake every event that is held for a rate.
	if len(e.written) == 0 {
		return 0, nil
	}
	ids, err := postgres.Select[int64](ctx, tx, upsert(`SELECT `+columnsFromJSON+` FROM json_populate_recordset(NULL::rates, $1)`)+` RETURNING id`, postgres.Rows(e.written))
	if err != nil {
		return 0, err
	}
	return ids[len(ids)-1], nil
}

// lockCards makes changes take turns, so that each builds on the history that the last one left. Intake never takes it.
func lockCards(ctx context.Context, tx *postgres.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock('rates'::regclass::oid::bigint)`)
	return err
}

// changeTime is when a change takes effect, as exact as a workbook keeps it.
func changeTime() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func loadRate(ctx context.Context, q postgres.Querier, id int64, now time.Time, edits *edits) (Rate, *history, error) {
	rate, err := postgres.Get[Rate](ctx, q, `SELECT `+rateColumns+` FROM rates WHERE id = $1`, id)
	if errors.Is(err, sql.ErrNoRows) {
		err = fault.NotFound("there is no rate %d", id)
	}
	if err != nil {
		return Rate{}, nil, err
	}
	h, err := loadHistory(ctx, q, rate, now, edits)
	return rate, h, err
}
