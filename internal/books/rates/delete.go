package rates

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// Delete removes a rate from now on, and it still prices what happened before. A retroactive
// one removes it for all time. The debits that it priced keep their copy of it.
func Delete(ctx context.Context, db *sqlx.DB, actor audit.Actor, id int64, retroactive bool) error {
	return postgres.InTx(ctx, db, fmt.Sprint("deleting rate ", id), func(tx *postgres.Tx) error {
		if err := lockCards(ctx, tx); err != nil {
			return err
		}
		rate, h, err := loadRate(ctx, tx, id, changeTime(), &edits{})
		if err != nil {
			return err
		}
		detail := rate.describe()
		switch {
		case retroactive || h.state(rate) == Future:
			h.drop(rate)
			// A corridor that was closed stays closed, though the price before takes this one's time.
			if before := h.at(rate.start()); before != nil && before.Removed == nil && rate.Removed != nil {
				h.remove(*before, *rate.Removed)
			}
			detail += ", for all time"
		case rate.Removed != nil:
			return fault.NotFound("the rate %d was removed at %s", id, stamp(*rate.Removed))
		default:
			h.remove(rate, h.now)
		}
		if _, err := h.save(ctx, tx); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "rate.delete", rate.cardName(), detail)
	})
}
