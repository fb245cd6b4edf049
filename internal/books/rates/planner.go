package rates

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// batchRows is how many rates are compared in one round trip.
const batchRows = 5000

// planner compares staged rates with stored ones, a corridor at a time.
type planner struct {
	*priceList
	now     time.Time
	edits   edits
	planned []fileRate
}

// plan fills planned_rates, and returns the IDs of the stored rates to delete.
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
	var corridor []fileRate
	for more := true; more; {
		rows, err := postgres.Select[fileRate](ctx, tx, `FETCH `+strconv.Itoa(batchRows)+` FROM corridors`)
		if err != nil {
			return nil, err
		}
		// An empty row at the end closes the last corridor.
		if more = len(rows) == batchRows; !more {
			rows = append(rows, fileRate{})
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
func (p *planner) planCorridor(rows []fileRate) error {
	var stored []Rate
	for ; len(rows) > 0 && rows[0].ID != 0; rows = rows[1:] {
		stored = append(stored, rows[0].Rate)
	}
	for len(rows) > 0 {
		h := newHistory(rows[0].Rate, stored, p.now, &p.edits)
		var fileRates []fileRate
		rows = slices.DeleteFunc(rows, func(w fileRate) bool {
			belongs := len(stored) == 0 || spelledAsStored(w.Rate, stored).sameSpelling(h.corridor)
			if belongs {
				fileRates = append(fileRates, w)
			}
			return belongs
		})
		fileRates, err := p.withoutRepeats(fileRates)
		if err != nil {
			return err
		}
		merge{h, fileRates, p.options.Retroactive, p.Has("ended")}.run(p.record)
	}
	return nil
}

// withoutRepeats leaves one price for each start.
func (p *planner) withoutRepeats(fileRates []fileRate) ([]fileRate, error) {
	slices.SortStableFunc(fileRates, byPeriod)
	kept := fileRates[:1]
	for _, w := range fileRates[1:] {
		last := &kept[len(kept)-1]
		switch {
		case byPeriod(*last, w) != 0:
			kept = append(kept, w)
			continue
		case last.Price.Equal(w.Price):
		case !p.options.Highest:
			return nil, p.priceConflict(w, *last)
		case w.Price.Cmp(last.Price) > 0:
			*last = w
		}
		p.summary.Repeated++
	}
	return kept, nil
}

func (p *planner) priceConflict(w, earlier fileRate) error {
	column, place := "price", ""
	if p.layout == marketGrid {
		column = w.Category
	}
	if w.Country != "" {
		place = " (" + w.Country.Name() + ")"
	}
	price := w.Price.String()
	if !p.options.Markup.IsZero() {
		price += " with the markup"
	}
	return p.Invalid(w.Position, column, "is %s, but %s prices the same corridor at %s%s; remove one, give them different start dates, "+
		"or take the highest with several=highest", price, p.Where(earlier.Position), earlier.Price, place)
}

func (p *planner) record(w fileRate, result outcome) {
	if result.passedOver != "" {
		p.summary.passOver(w.Position, result.passedOver)
		return
	}
	p.summary.count(w.Position, result.Change)
	for _, rate := range p.edits.written {
		p.planned = append(p.planned, fileRate{rate, w.Position})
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
