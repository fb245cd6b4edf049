package intake

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// plan is what a group comes to: a decision for each arrival, in order, and the rows to write.
type plan struct {
	decisions   []decision
	inbox       inbox.Changes
	paymentKeys []*payment.Payment
	entries     []*ledger.Entry
	journal     journal.Group
}

type decision struct {
	Result
	err error
}

// write stores the plan set-wise: a few statements, however large the group.
func (p *plan) write(ctx context.Context, tx *postgres.Tx, locked ledger.Locked, mark journal.Mark) error {
	p.journal.Mark = mark
	staged := journal.Stage(p.journal)
	posting, err := ledger.Prepare(locked, p.entries...)
	if err != nil {
		return err
	}
	p.dateDebits()
	if err := inbox.Save(ctx, tx, p.inbox, locked.Subscribers); err != nil {
		return err
	}
	if err := payment.Save(ctx, tx, p.paymentKeys); err != nil {
		return err
	}
	if err := posting.Write(ctx, tx); err != nil {
		return err
	}
	return staged.Write(ctx, tx)
}

// dateDebits gives each message its debit's time, which the ledger sets.
func (p *plan) dateDebits() {
	postedAt := make(map[ident.Entry]*time.Time, len(p.entries))
	for _, entry := range p.entries {
		postedAt[entry.ID] = &entry.PostedAt
	}
	for _, message := range slices.Concat(p.inbox.Filed, p.inbox.Updated) {
		message.DebitedAt = cmp.Or(message.DebitedAt, postedAt[message.Entry])
	}
}
