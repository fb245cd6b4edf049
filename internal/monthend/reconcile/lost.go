package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// The results of posting a lost message. The others are bulk.Changed and the hold reasons.
const (
	Debited bulk.Result = "debited"
	// Corrected had been debited with the wrong channel, terms or time.
	Corrected bulk.Result = "corrected"
	// Credited and Reversed are for a payment whose worth rose or fell.
	Credited bulk.Result = "credited"
	Reversed bulk.Result = "reversed"
	// Filed has an inbox row, and nothing to pay.
	Filed bulk.Result = "filed"
	// Known was paid for or filed since the comparison.
	Known    bulk.Result = "known"
	Conflict bulk.Result = "conflict"
)

// IsHeld reports whether a lost message's result is the reason of a hold.
func IsHeld(result bulk.Result) bool { return slices.Contains(event.HoldReasons, event.Reason(result)) }

// posting is how lost messages are posted. Its tags are a stored format.
type posting struct {
	Source ident.Source `json:"source"`
	// Notify sends notifications for the messages, which may trigger auto-responders.
	Notify bool   `json:"notify"`
	Guests guests `json:"guests,omitempty"`
}

type (
	lostAction = bulk.Action[ID, posting]
	lostItem   = bulk.Item[*event.Facts]
)

// previewLifetime is how long a preview can be confirmed, and so how long the texts of unposted messages are kept.
const previewLifetime = 7 * 24 * time.Hour

// LostMessages post a reconciliation's lost messages, under its ID. An item has its row's position.
var LostMessages = bulk.Kind[ID, posting, *event.Facts]{
	Name: "reconciliation", StepItems: 250, Lasting: true,
	// The size of the file bounds them.
	MaxItems: math.MaxInt32,
	Lifetime: previewLifetime,
	Stale:    fault.Gone("this comparison is over a week old; upload the log again"),
}

// PostLost starts posting the lost messages through intake. Asked again, it does nothing.
// With notify, destinations are notified as if the messages had just arrived.
func PostLost(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID, notify bool, reason string) error {
	return LostMessages.Confirm(ctx, db, actor, id, reason, func(a *lostAction) (audit.Action, string) {
		a.Data.V.Notify = notify
		notified := "destinations not notified"
		if notify {
			notified = "destinations notified"
		}
		return "reconciliation.post", fmt.Sprintf("%d lost rows, %s: %s", a.Items, notified, a.Reason)
	})
}

// LostStep makes the step of LostMessages. Each message is posted at the price that its preview showed, or not at all.
func LostStep(in *intake.Intake) bulk.Step[ID, posting, *event.Facts] {
	return func(ctx context.Context, tx *postgres.Tx, a *lostAction, items []*lostItem) (int, error) {
		from, err := source.Get(ctx, tx, a.Data.V.Source)
		if err != nil {
			return 0, err
		}
		if items, err = limitByTextBytes(ctx, tx, items, byMessageID, func(item *lostItem) string { return item.Subject.V.SubjectID() }); err != nil {
			return 0, err
		}
		// Only once for the preview and once for the posting, because it reads every thread of the senders.
		if a.Done == 0 {
			if err := a.Data.V.Guests.findInBooks(ctx, tx, a.ID); err != nil {
				return 0, err
			}
		}
		lost := make([]intake.Lost, len(items))
		for i, item := range items {
			a.Data.V.Guests.mark(item.Subject.V)
			lost[i] = intake.Lost{ID: fmt.Sprintf("%s:%d", a.ID, item.Position), Facts: item.Subject.V}
			if a.Confirmed() {
				lost[i].Agreed = &rules.Agreed{Account: item.Account, Price: cmp.Or(item.Amount, new(money.Amount)).Neg(), Held: IsHeld(item.Result)}
				// The inbox has the text from now on.
				item.Subject.V = nil
			}
		}
		var results []rules.Result
		if a.Confirmed() {
			results, err = in.PostLost(ctx, tx, from, lost, !a.Data.V.Notify)
		} else {
			results, err = intake.PreviewLost(ctx, tx, from, lost)
		}
		for i, result := range results {
			setResult(items[i], lost[i].Facts, result)
		}
		return len(items), err
	}
}

func setResult(item *lostItem, row *event.Facts, result rules.Result) {
	item.Amount, item.Currency = nil, ""
	posted := result.Posted
	if posted != nil {
		item.Account, item.Amount, item.Currency = posted.Account, &posted.Amount, posted.Currency
	}
	switch {
	case result.Outcome == event.Held:
		item.Result = bulk.Result(result.Reason)
	case posted != nil && row.Payment != nil && posted.Amount.Sign() < 0:
		item.Result = Reversed
	case posted != nil && row.Payment != nil:
		item.Result = Credited
	case posted != nil && posted.Kind == ledger.Adjustment:
		item.Result = Corrected
	case posted != nil:
		item.Result = Debited
	case result.PassedOver:
		item.Result = bulk.Changed
	case result.Debited || result.Outcome == event.Duplicate:
		item.Result = Known
	case result.Outcome == event.Accepted:
		item.Result = Filed
	default:
		item.Result = Conflict
	}
}
