package story

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Reserved is a reservation with its links.
type Reserved struct {
	reservation.Reservation
	Links []reservation.Link
}

func reservedOf(ctx context.Context, q postgres.Querier, id ident.Reservation) (found Reserved, err error) {
	if found.Reservation, err = reservation.Get(ctx, q, id); err == nil {
		found.Links, err = reservation.Links(ctx, q, id)
	}
	return found, err
}

// Step is one thing that happened to a reservation.
type Step struct {
	At time.Time
	// Name is it in a word, and Says in a sentence.
	Name, Says string
}

// Steps are in order of time. viewed is the message whose page shows them, if one does.
func (r Reserved) Steps(viewed ident.Message) []Step {
	steps := []Step{{r.CreatedAt, "Reserved", fmt.Sprintf("%s %s was set aside until %s.", r.Currency, r.Amount, stamp(r.ExpiresAt))}}
	for _, link := range r.Links {
		steps = append(steps, Step{link.LinkedAt, "Linked", fmt.Sprintf("The platform said that it is for the message %s of %s.", link.MessageID, link.Source)})
	}
	switch {
	case r.ReleasedAt != nil && r.ReleasedBy == "":
		steps = append(steps, Step{*r.ReleasedAt, "Released", "Its message failed, so the money was available again."})
	case r.ReleasedAt != nil:
		steps = append(steps, Step{*r.ReleasedAt, "Released", fmt.Sprintf("%s released it, so the money was available again.", r.ReleasedBy)})
	case r.Lapsed():
		steps = append(steps, Step{r.ExpiresAt, "Expired", "No billable status arrived before it expired, so the money was available again."})
	}
	if r.SettledAt != nil {
		steps = append(steps, Step{*r.SettledAt, "Settled", r.settlement(viewed)})
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return a.At.Compare(b.At) })
	return steps
}

func (r Reserved) settlement(viewed ident.Message) string {
	switch {
	case viewed != "" && viewed != r.Message:
		return "Another message settled it. This one has the same reservation, and so the same price."
	case r.ReleasedAt != nil || r.Lapsed():
		return "Its message was sent anyway, and was billed."
	}
	return "Its message was billed, and nothing stays set aside."
}

// Reservation is the story of one reservation.
type Reservation struct {
	Reserved
	// Messages are the newest that have this reservation. Most have one.
	Messages query.List[inbox.Message]
	Answers  Answers
}

// OfReservation loads a reservation's story.
func OfReservation(ctx context.Context, db *sqlx.DB, id ident.Reservation) (found Reservation, err error) {
	err = postgres.InSnapshot(ctx, db, "reading reservation "+id.String(), func(tx *postgres.Tx) error {
		if found.Reserved, err = reservedOf(ctx, tx, id); err != nil {
			return err
		}
		if found.Messages, err = inbox.List(ctx, tx, inbox.Filter{Reservation: id}, query.First(query.DefaultLimit)); err != nil {
			return err
		}
		found.Answers, err = AnswersOf(ctx, tx, found.Messages.Rows)
		return err
	})
	return found, err
}

// Headline explains the reservation's state.
func (r Reservation) Headline() string {
	switch r.State {
	case reservation.Open:
		return fmt.Sprintf("Open: %s %s is set aside until %s.", r.Currency, r.Amount, stamp(r.ExpiresAt))
	case reservation.Settled:
		return "Settled: its message was billed."
	case reservation.Released:
		return "Released: it holds no money, and nothing was billed."
	}
	return "Expired: it holds no money, and nothing was billed."
}
