package rates

import (
	"context"
	"io"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/export"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func exportFields(now time.Time) []sheet.Field[Listed] {
	return []sheet.Field[Listed]{
		sheet.TextField("direction", func(r Listed) event.Direction { return r.Direction }),
		sheet.TextField("channel", func(r Listed) event.Channel { return r.Channel }),
		sheet.TextField("prefix", Listed.NamedPrefix),
		sheet.AmountField("price", func(r Listed) money.Amount { return r.Price }),
		sheet.TextField("currency", func(r Listed) money.Currency { return r.Currency }),
		sheet.TextField("account", func(r Listed) ident.Account { return r.Account }),
		sheet.TextField("category", func(r Listed) string { return r.Category }),
		sheet.TimeField("starts", Listed.start),
		sheet.TextField("country", func(r Listed) address.Country { return r.Country }),
		sheet.TimeField("ended", func(r Listed) time.Time {
			if r.State(now) != Past {
				return time.Time{}
			}
			return *r.Ends
		}),
	}
}

// Export writes the filter's rates as a file that can be edited and imported again.
func Export(ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, filter Filter) error {
	now, asker := time.Now(), export.Staff
	if filter.ForCustomer {
		asker = filter.Account
	}
	return export.Snapshot(ctx, db, out, format, exportFields(now), asker, func(tx *postgres.Tx, add func(Listed) error) error {
		where, err := filter.where(ctx, tx, now)
		if err != nil {
			return err
		}
		return query.Each(ctx, tx, add, selectListed+where.SQL()+`ORDER BY `+corridorColumns+`, starts NULLS FIRST`, where.Args...)
	})
}
