package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Skip is why a correction leaves a debit alone.
type Skip string

// The reasons to skip.
const (
	AlreadyRight Skip = "already_right"
	Refunded     Skip = "refunded"
	// PricedByEvent was debited the amount that its event stated, in which no rate had a part.
	PricedByEvent Skip = "priced_by_event"
	Unrated       Skip = "no_rate"
)

// Skips lists every reason to skip.
var Skips = []Skip{AlreadyRight, Refunded, PricedByEvent, Unrated}

// debited is a message with what its price depends on. Its Entry and Event are its debit's.
type debited struct {
	inbox.Message
	Currency money.Currency `db:"currency"`
	// BilledAt is the time of the event that was billed, which picked the rate.
	BilledAt       time.Time    `db:"billed_at"`
	Paid           money.Amount `db:"paid"`
	Rated          bool         `db:"rated"`
	Refunded       bool         `db:"refunded"`
	LoggedSegments int          `db:"logged_segments"`
	// DebitedSegments is 0 where the debit's count was assumed.
	DebitedSegments int `db:"debited_segments"`
}

// segments prefers a count in a log, then one that a webhook stated, then one counted from the text.
func (d debited) segments() (count int, assumed bool) {
	switch {
	case d.LoggedSegments > 0:
		return d.LoggedSegments, false
	case d.Segments == 0 && d.DebitedSegments > 0:
		// Retention may have erased the text that this was counted from.
		return d.DebitedSegments, false
	default:
		return d.BilledSegments()
	}
}

// correct returns the adjustment that brings what was paid to what the card asks.
func (d debited) correct(card rates.Card) (*ledger.Entry, Skip) {
	rate, missing := card.Find(rates.Usage{
		Account: d.Account, Currency: d.Currency, Direction: d.Direction, Channel: d.Channel,
		Outside: d.Outside, Category: d.Category(), At: d.BilledAt,
	})
	how := ledger.Pricing{Rate: &rate.Price, RatePrefix: rate.Prefix}
	how.Segments, how.SegmentsAssumed = d.segments()
	amount := d.Paid.Sub(rate.Price.Times(how.Segments))
	switch {
	case d.Refunded:
		return nil, Refunded
	case !d.Rated:
		return nil, PricedByEvent
	case missing != "":
		return nil, Unrated
	case amount.Sign() == 0:
		return nil, AlreadyRight
	}
	return &ledger.Entry{Account: d.Account, Kind: ledger.Adjustment, Amount: amount, Event: d.Event, Message: d.ID, Linked: d.Entry, Pricing: how}, ""
}

func loadDebited(ctx context.Context, q postgres.Querier, changes []*Change) (map[ident.Entry]debited, rates.Card, error) {
	ids := make([]ident.Entry, len(changes))
	for i, change := range changes {
		ids[i] = change.Debit
	}
	messages, err := postgres.Select[debited](ctx, q, `
		SELECT m.*, e.currency, e.rate IS NOT NULL AS rated,
			coalesce((SELECT (facts->>'occurred_at')::timestamptz FROM events WHERE id = e.event), m.occurred_at) AS billed_at,
			-e.amount - later.corrected AS paid, later.refunded,
			coalesce((SELECT segments FROM logged_messages WHERE message_id = m.message_id AND namespace = m.namespace), 0) AS logged_segments,
			CASE WHEN e.segments_assumed THEN 0 ELSE e.segments END AS debited_segments
		FROM entries e JOIN messages m ON m.id = e.message, LATERAL (
			SELECT coalesce(sum(amount) FILTER (WHERE kind = 'adjustment'), 0) AS corrected, count(*) FILTER (WHERE kind = 'refund') > 0 AS refunded
			FROM entries WHERE linked = e.id) later
		WHERE e.id = ANY ($1)`, postgres.Array(ids))
	if err != nil {
		return nil, nil, err
	}
	byDebit, outside := map[ident.Entry]debited{}, make([]address.Address, len(messages))
	for i, message := range messages {
		byDebit[message.Entry], outside[i] = message, message.Outside
	}
	card, err := rates.LoadCard(ctx, q, accountsOf(changes), outside)
	return byDebit, card, err
}

// accountsOf relies on the changes' being in account order.
func accountsOf(changes []*Change) []ident.Account {
	accounts := make([]ident.Account, len(changes))
	for i, change := range changes {
		accounts[i] = change.Account
	}
	return slices.Compact(accounts)
}

func stepCorrection(ctx context.Context, tx *postgres.Tx, id CorrectionID) (more bool, err error) {
	found, err := postgres.Find[Correction](ctx, tx, "correction", selectCorrection+` FOR UPDATE`, id)
	if err != nil || !found.Running() {
		return false, err
	}
	changes, err := postgres.Select[*Change](ctx, tx, `
		SELECT position, debit, account, coalesce(paid, 0) AS paid, coalesce(due, 0) AS due FROM correction_debits
		WHERE correction = $1 AND position > $2 ORDER BY position LIMIT $3`, id, found.Reached, stepRows)
	if err != nil {
		return false, err
	}
	if len(changes) == 0 {
		return false, finishCorrection(ctx, tx, found)
	}
	step := previewChanges
	if found.Stage == Posting {
		step = postChanges
	}
	if err := step(ctx, tx, found, changes); err != nil {
		return false, err
	}
	_, err = tx.ExecContext(ctx, `UPDATE corrections SET done = done + $2, reached = $3, skipped = $4 WHERE id = $1`,
		id, len(changes), changes[len(changes)-1].Position, found.Skipped)
	return true, err
}

func previewChanges(ctx context.Context, tx *postgres.Tx, found Correction, changes []*Change) error {
	messages, card, err := loadDebited(ctx, tx, changes)
	if err != nil {
		return err
	}
	var wrong []*Change
	for _, change := range changes {
		message := messages[change.Debit]
		adjustment, skip := message.correct(card)
		if adjustment == nil {
			found.Skipped.V[skip]++
			continue
		}
		change.Paid, change.Due = message.Paid, message.Paid.Sub(adjustment.Amount)
		change.Segments, change.Rate = adjustment.Segments, *adjustment.Rate
		wrong = append(wrong, change)
	}
	const inStep = `correction = $1 AND kept.position > $2 AND kept.position <= $3`
	last := changes[len(changes)-1].Position
	if _, err := tx.ExecContext(ctx, `
		UPDATE correction_debits kept SET paid = wrong.paid, due = wrong.due, segments = wrong.segments, rate = wrong.rate
		FROM json_populate_recordset(NULL::correction_debits, $4) wrong WHERE kept.position = wrong.position AND kept.`+inStep,
		found.ID, found.Reached, last, postgres.Rows(wrong)); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM correction_debits kept WHERE due IS NULL AND `+inStep, found.ID, found.Reached, last)
	return err
}

// postChanges prices each debit again under its account's lock, and posts only what the preview showed. So a
// debit that someone else has corrected or refunded meanwhile, or whose rate has changed again, is left alone.
func postChanges(ctx context.Context, tx *postgres.Tx, found Correction, changes []*Change) error {
	locked, err := ledger.Lock(ctx, tx, accountsOf(changes)...)
	if err != nil {
		return err
	}
	messages, card, err := loadDebited(ctx, tx, changes)
	if err != nil {
		return err
	}
	var adjustments []*ledger.Entry
	for _, change := range changes {
		message := messages[change.Debit]
		if adjustment, _ := message.correct(card); adjustment != nil && message.Paid.Equal(change.Paid) && adjustment.Amount.Equal(change.Amount()) {
			adjustment.Actor, adjustment.Reason = found.Actor, found.Reason
			adjustments = append(adjustments, adjustment)
		}
	}
	if err := ledger.Post(ctx, tx, locked, adjustments...); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE correction_debits SET adjustment = posted.id FROM json_to_recordset($4) posted (id text, linked text)
		WHERE correction = $1 AND position > $2 AND position <= $3 AND debit = posted.linked`,
		found.ID, found.Reached, changes[len(changes)-1].Position, postgres.Rows(adjustments))
	return err
}

func finishCorrection(ctx context.Context, tx *postgres.Tx, found Correction) error {
	next := found.nextStage()
	if found.Wrong() == 0 {
		next = Done
	}
	_, err := tx.ExecContext(ctx, `
		UPDATE corrections SET stage = $2, results = (
			SELECT json_agg(sums ORDER BY currency) FROM (
				SELECT currency, count(*) AS debits, count(DISTINCT account) AS accounts,
					sum(least(paid - due, 0)) AS charged, sum(greatest(paid - due, 0)) AS credited
				FROM correction_debits WHERE correction = $1 AND ($3 OR adjustment IS NOT NULL) GROUP BY currency) sums)
		WHERE id = $1`, found.ID, next, found.Stage == Previewing)
	return err
}
