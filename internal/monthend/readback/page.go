package readback

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// A step holds its accounts' locks, and live webhooks wait for those.
const stepMessages = 200

// Every window is read again after the first of these, for messages that were listed late. Only a missing price brings it back after that.
var rereads = []time.Duration{10 * time.Minute, time.Hour, 6 * time.Hour, 24 * time.Hour}

// A message that has no price by this age gets none.
const pricedWithin = 3 * 24 * time.Hour

type window struct {
	ID       int64     `db:"id"`
	Starts   time.Time `db:"starts"`
	Ends     time.Time `db:"ends"`
	Asked    bool      `db:"asked"`
	Reads    int       `db:"reads"`
	NextPage string    `db:"next_page"`
}

func (w *worker) applyAll(ctx context.Context, from source.Source, rows []*event.Facts) error {
	for batch := range slices.Chunk(rows, stepMessages) {
		if err := postgres.InTx(ctx, w.db, "reading back source "+from.Name.String(), func(tx *postgres.Tx) error { return w.apply(ctx, tx, from, batch) }); err != nil {
			return err
		}
	}
	return nil
}

// readable returns each message's first row, and describes the last item that was malformed.
func readable(items []event.Item) (rows []*event.Facts, odd string) {
	seen := map[string]bool{}
	for _, item := range items {
		if item.Malformed != nil {
			odd = text.Clip(fmt.Sprintf("%s: %v", item.ID, item.Malformed), text.MaxNoteBytes)
		} else if item.Facts != nil && !seen[item.ID] {
			seen[item.ID], rows = true, append(rows, item.Facts)
		}
	}
	return rows, odd
}

// apply updates the known messages from the rows, and keeps the rest for finance.
func (w *worker) apply(ctx context.Context, tx *postgres.Tx, from source.Source, rows []*event.Facts) error {
	findings, err := intake.CompareLog(ctx, tx, from, rows)
	if err != nil {
		return err
	}
	var updates []intake.Lost
	var waiting []finding
	var settled []string
	var earliest *time.Time
	for i, found := range findings {
		row := rows[i]
		update, list := rules.ReadBack(found)
		if update {
			updates = append(updates, intake.Lost{ID: eventKey(row), Facts: row})
		}
		if list {
			waiting = append(waiting, finding{from.Name, row.Message.ID, row.OccurredAt, found.Lost, postgres.JSON[*event.Facts]{V: row}})
		} else {
			settled = append(settled, row.Message.ID)
		}
		if found.Known && (earliest == nil || row.OccurredAt.Before(*earliest)) {
			earliest = &row.OccurredAt
		}
	}
	if err := keepFindings(ctx, tx, from.Name, waiting, settled); err != nil {
		return err
	}
	var results []rules.Result
	if len(updates) > 0 {
		if results, err = w.in.PostLost(ctx, tx, from, updates, false); err != nil {
			return err
		}
	}
	corrections := slices.DeleteFunc(results, func(result rules.Result) bool { return result.Posted == nil })
	_, err = tx.ExecContext(ctx, `UPDATE readbacks SET corrected = corrected + $2, earliest = least(earliest, $3) WHERE source = $1`, from.Name, len(corrections), earliest)
	return err
}

// eventKey differs wherever the facts do, so that a fuller reading is a new event and no conflict.
func eventKey(row *event.Facts) string {
	m := row.Message
	return fmt.Sprintf("%s:readback:%.4x", m.ID, sha256.Sum256(fmt.Append(nil, m.Status, m.From, m.To, m.Segments, m.Text, row.Cost)))
}

// advancePage moves the window to its next page. It reports false where another job has done so meanwhile.
func (w *worker) advancePage(ctx context.Context, name ident.Source, span window, next string, rows []*event.Facts, odd string) (advanced bool, err error) {
	var unpriced []time.Time
	for _, row := range rows {
		if row.Cost == nil && row.Message.Charge != event.ChargeNone && span.Ends.Sub(row.OccurredAt) < pricedWithin {
			unpriced = append(unpriced, row.OccurredAt)
		}
	}
	err = postgres.InTx(ctx, w.db, "noting a page of source "+name.String(), func(tx *postgres.Tx) error {
		if _, err := tx.ExecContext(ctx, `
			UPDATE readbacks SET failures = 0, problem = '', alarming = false, odd_message = coalesce(nullif($2, ''), odd_message),
				odd_windows = odd_windows + CASE $2 WHEN '' THEN '{}' ELSE tstzmultirange(tstzrange($3, $4)) END
			WHERE source = $1`, name, odd, span.Starts, span.Ends); err != nil {
			return err
		}
		moved, err := postgres.Affected(ctx, tx, `
			UPDATE readback_windows SET next_page = $4, unpriced = range_merge(unpriced, (
				SELECT CASE count(*) WHEN 0 THEN 'empty' ELSE tstzrange(min(at::timestamptz), max(at::timestamptz), '[]') END FROM json_array_elements_text($5) at))
			WHERE id = $1 AND reads = $2 AND next_page = $3`, span.ID, span.Reads, span.NextPage, next, postgres.Rows(unpriced))
		if advanced = moved > 0; err != nil || !advanced || next != "" {
			return err
		}
		return endWindow(ctx, tx, span)
	})
	return advanced, err
}

// endWindow narrows a window to what is worth reading again, or removes it.
func endWindow(ctx context.Context, tx *postgres.Tx, span window) error {
	if !span.Asked && span.Reads < len(rereads) {
		kept, err := postgres.Affected(ctx, tx, `
			WITH next AS (
				SELECT range_merge(unpriced, CASE reads WHEN 0 THEN tstzrange(starts, ends, '[]') * tstzrange(now() - make_interval(secs => $2), NULL) ELSE 'empty' END) AS again
				FROM readback_windows WHERE id = $1
			)
			UPDATE readback_windows SET starts = lower(again), ends = upper(again), reads = reads + 1, unpriced = 'empty', due_at = now() + make_interval(secs => $2)
			FROM next WHERE id = $1 AND NOT isempty(again)`, span.ID, rereads[span.Reads].Seconds())
		if kept > 0 || err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM readback_windows WHERE id = $1`, span.ID)
	return err
}
