package intake

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// plan is a group's result: a decision for each arrival, in order, and the rows to write.
type plan struct {
	decisions []decision
	rules.Changes
}

type decision struct {
	rules.Result
	err error
}

// resultsOf gives the first error among the decisions, too.
func resultsOf(decisions []decision) (results []rules.Result, err error) {
	for _, decided := range decisions {
		results, err = append(results, decided.Result), cmp.Or(err, decided.err)
	}
	return results, err
}

// write stores the plan set-wise: a few statements, however large the group.
func (p *plan) write(ctx context.Context, tx *postgres.Tx, locked ledger.Locked, mark journal.Mark) error {
	p.Journal.Mark = mark
	staged := journal.Stage(p.Journal)
	posting, err := ledger.Prepare(locked, p.Entries...)
	if err != nil {
		return err
	}
	p.dateDebits()
	if err := inbox.Save(ctx, tx, p.Inbox, locked.Subscribers); err != nil {
		return err
	}
	if err := payment.Save(ctx, tx, p.Payments); err != nil {
		return err
	}
	if err := reservation.Save(ctx, tx, locked, p.Reservations); err != nil {
		return err
	}
	if err := posting.Write(ctx, tx); err != nil {
		return err
	}
	return staged.Write(ctx, tx)
}

// dateDebits gives each message its debit's time, which the ledger sets.
func (p *plan) dateDebits() {
	postedAt := make(map[ident.Entry]*time.Time, len(p.Entries))
	for _, entry := range p.Entries {
		postedAt[entry.ID] = &entry.PostedAt
	}
	for _, message := range slices.Concat(p.Inbox.Filed, p.Inbox.Updated) {
		message.DebitedAt = cmp.Or(message.DebitedAt, postedAt[message.Entry])
	}
}
