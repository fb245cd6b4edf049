package rates

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// A file passes through two temporary tables, so that memory does not grow with it:
// staged_rates has what it asks for, and planned_rates what is to be written.

// batchRows is how many rates are compared in one round trip.
const batchRows = 5000

func (l *priceList) stage(ctx context.Context, tx *postgres.Tx) error {
	if _, err := tx.ExecContext(ctx, `
		CREATE TEMPORARY TABLE staged_rates ON COMMIT DROP AS SELECT 0::bigint AS position, `+storedColumns+` FROM rates WITH NO DATA;
		CREATE TEMPORARY TABLE planned_rates (LIKE staged_rates) ON COMMIT DROP`); err != nil {
		return err
	}
	err := postgres.CopyIn(ctx, tx, "staged_rates", func(add func(...any) error) error {
		return l.each(func(position sheet.Position, rate Rate) error {
			return add(append([]any{position}, rate.values()...)...)
		})
	})
	if err != nil {
		return err
	}
	return l.checkAccounts(ctx, tx)
}

// checkAccounts locks no account, which would hold up its debits. An account's currency never changes.
func (l *priceList) checkAccounts(ctx context.Context, tx *postgres.Tx) error {
	misfits, err := postgres.Select[struct {
		Position       sheet.Position
		Account        ident.Account
		Currency, Kept money.Currency
	}](ctx, tx, `
		SELECT s.position, s.account, s.currency, coalesce(a.currency, '') AS kept
		FROM staged_rates s LEFT JOIN accounts a ON a.id = s.account
		WHERE s.account <> '' AND a.currency IS DISTINCT FROM s.currency ORDER BY s.position LIMIT 1`)
	if err != nil || len(misfits) == 0 {
		return err
	}
	first := misfits[0]
	cause := fault.As(checkAccount(Rate{Account: first.Account, Currency: first.Currency}, first.Kept))
	return l.Invalid(first.Position, cause.Field, "%s", cause.Message)
}

// planner compares staged rates with stored ones, a corridor at a time.
type planner struct {
	*priceList
	now     time.Time
	edits   edits
	planned []wish
}

// plan fills planned_rates, and returns the IDs of the stored rates that give way.
func (l *priceList) plan(ctx context.Context, tx *postgres.Tx, now time.Time) (dropped []int64, err error) {
	if _, err := tx.ExecContext(ctx, `
		DECLARE corridors NO SCROLL CURSOR FOR SELECT position, id, `+storedColumns+` FROM (
			SELECT position, 0 AS id, `+storedColumns+` FROM staged_rates
			UNION ALL
			SELECT 0, id, `+storedColumns+` FROM rates WHERE (account, prefix) IN (SELECT account, prefix FROM staged_rates)) r
		ORDER BY account, prefix, country, direction COLLATE "C", currency COLLATE "C",
			`+folded("channel")+` COLLATE "C", `+folded("category")+` COLLATE "C", position, id`); err != nil {
		return nil, err
	}
	p := planner{priceList: l, now: now}
	var corridor []wish
	for more := true; more; {
		rows, err := postgres.Select[wish](ctx, tx, `FETCH `+strconv.Itoa(batchRows)+` FROM corridors`)
		if err != nil {
			return nil, err
		}
		// An empty row at the end closes the last corridor.
		if more = len(rows) == batchRows; !more {
			rows = append(rows, wish{})
		}
		for _, row := range rows {
			if len(corridor) > 0 && !row.sameCorridor(corridor[0].Rate) {
				if err := p.planCorridor(corridor); err != nil {
					return nil, err
				}
				corridor = corridor[:0]
			}
			corridor = append(corridor, row)
		}
		if err := p.flush(ctx, tx); err != nil {
			return nil, err
		}
	}
	_, err = tx.ExecContext(ctx, `CLOSE corridors; ANALYZE planned_rates`)
	return p.edits.dropped, err
}

// planCorridor takes a corridor's stored rates, and after them the file's.
func (p *planner) planCorridor(rows []wish) error {
	var stored []Rate
	for ; len(rows) > 0 && rows[0].ID != 0; rows = rows[1:] {
		stored = append(stored, rows[0].Rate)
	}
	for len(rows) > 0 {
		h := newHistory(rows[0].Rate, stored, p.now, &p.edits)
		var wishes []wish
		rows = slices.DeleteFunc(rows, func(w wish) bool {
			belongs := len(stored) == 0 || spelledAsStored(w.Rate, stored).sameSpelling(h.corridor)
			if belongs {
				wishes = append(wishes, w)
			}
			return belongs
		})
		wishes, err := p.withoutRepeats(wishes)
		if err != nil {
			return err
		}
		merge{h, wishes, p.options.Retroactive, p.Has("ended")}.run(p.record)
	}
	return nil
}

// withoutRepeats leaves one price for each start.
func (p *planner) withoutRepeats(wishes []wish) ([]wish, error) {
	slices.SortStableFunc(wishes, byPeriod)
	kept := wishes[:1]
	for _, w := range wishes[1:] {
		last := &kept[len(kept)-1]
		switch {
		case byPeriod(*last, w) != 0:
			kept = append(kept, w)
			continue
		case last.Price.Equal(w.Price):
		case !p.options.Highest:
			return nil, p.clash(w, *last)
		case w.Price.Cmp(last.Price) > 0:
			*last = w
		}
		p.summary.Repeated++
	}
	return kept, nil
}

func (p *planner) clash(w, earlier wish) error {
	column, place := "price", ""
	if p.layout == marketGrid {
		column = w.Category
	}
	if w.Country != "" {
		place = " (" + CountryName(w.Country) + ")"
	}
	price := w.Price.String()
	if !p.options.Markup.IsZero() {
		price += " with the markup"
	}
	return p.Invalid(w.Position, column, "is %s, but %s prices the same corridor at %s%s; remove one, give them different start dates, "+
		"or take the highest with several=highest", price, p.Where(earlier.Position), earlier.Price, place)
}

func (p *planner) record(w wish, result outcome) {
	if result.passedOver != "" {
		p.summary.passOver(w.Position, result.passedOver)
		return
	}
	p.summary.count(w.Position, result.Change)
	for _, rate := range p.edits.written {
		p.planned = append(p.planned, wish{rate, w.Position})
	}
	p.edits.written = p.edits.written[:0]
}

func (p *planner) flush(ctx context.Context, tx *postgres.Tx) error {
	if len(p.planned) == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO planned_rates (position, `+storedColumns+`)
		SELECT position, `+columnsFromJSON+` FROM json_populate_recordset(NULL::planned_rates, $1)`, postgres.Rows(p.planned))
	p.planned = p.planned[:0]
	return err
}
