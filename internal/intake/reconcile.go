package intake

import (
	"context"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Lost is an event that is in a provider's log, but whose webhook never came.
type Lost struct {
	// ID is its event key, which must be no webhook's: the log's fuller facts would make that webhook a conflict.
	ID     string
	Facts  *event.Facts
	Agreed *rules.Agreed
}

// PostLost applies lost events in the caller's transaction. They use the source's
// message keys, so a late webhook adds nothing. Quiet ones wake no auto-responder.
func (in *Intake) PostLost(ctx context.Context, tx *postgres.Tx, from source.Source, lost []Lost, quiet bool) ([]rules.Result, error) {
	return in.applyIn(ctx, tx, lostArrivals(from, lost, quiet))
}

// PreviewLost says what PostLost would do now, and writes nothing.
func PreviewLost(ctx context.Context, q postgres.Querier, from source.Source, lost []Lost) ([]rules.Result, error) {
	return preview(ctx, q, lostArrivals(from, lost, true))
}

func lostArrivals(from source.Source, lost []Lost, quiet bool) []*arrival {
	arrivals := make([]*arrival, len(lost))
	at := now()
	for i, one := range lost {
		arrivals[i] = newArrival(from.Name, from.Namespace, event.OriginReconciliation, at).withEvent(one.ID, one.Facts)
		arrivals[i].Quiet, arrivals[i].Agreed = quiet, one.Agreed
	}
	return arrivals
}

// CompareLog compares rows of a source's log with the books, and writes nothing.
func CompareLog(ctx context.Context, q postgres.Querier, from source.Source, rows []*event.Facts) ([]rules.Finding, error) {
	arrivals := make([]*arrival, len(rows))
	for i, facts := range rows {
		arrivals[i] = &arrival{Arrival: rules.Arrival{
			Delivery:  journal.Delivery{Source: from.Name, SubjectID: facts.SubjectID(), Origin: event.OriginReconciliation},
			Namespace: from.Namespace, Facts: facts,
		}}
	}
	k, err := loadUnlocked(ctx, q, arrivals)
	if err != nil {
		return nil, err
	}
	var priced []inbox.Message
	for _, filed := range k.Messages {
		if filed.Billing.Priced() {
			priced = append(priced, *filed)
		}
	}
	if k.books.Debits, k.books.Card, err = LoadPricing(ctx, q, priced); err != nil {
		return nil, err
	}
	findings := make([]rules.Finding, len(rows))
	for i, a := range arrivals {
		findings[i] = k.books.Compare(&a.Arrival)
	}
	return findings, nil
}
