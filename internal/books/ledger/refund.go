package ledger

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// PostRefund returns what a debit took, net of its corrections. A second refund is a conflict.
func PostRefund(ctx context.Context, db *sqlx.DB, request Request, debit ident.Entry, reason string) (Receipt, error) {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return Receipt{}, err
	}
	return request.once(ctx, db, []string{string(Refund), debit.String(), reason}, func(tx *postgres.Tx) (ident.Entry, bool, error) {
		refund, err := RefundInTx(ctx, tx, request.Actor, debit, reason)
		return refund.ID, false, err
	})
}

// RefundInTx is PostRefund, with its audit row, as part of the caller's transaction.
// It locks the debit's account. After a fault it has written nothing.
func RefundInTx(ctx context.Context, tx *postgres.Tx, actor audit.Actor, debit ident.Entry, reason string) (Entry, error) {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return Entry{}, err
	}
	owner, err := postgres.Find[ident.Account](ctx, tx, "entry", `SELECT account FROM entries WHERE id = $1`, debit)
	if err != nil {
		return Entry{}, err
	}
	locked, err := Lock(ctx, tx, owner)
	if err != nil {
		return Entry{}, err
	}
	standings, err := Standings(ctx, tx, []ident.Entry{debit})
	if err != nil {
		return Entry{}, err
	}
	if err := standings[debit].checkRefund(); err != nil {
		return Entry{}, err
	}
	refund := standings[debit].refund(actor, reason)
	if err := Post(ctx, tx, locked, refund); err != nil {
		return Entry{}, err
	}
	return *refund, recordPosting(ctx, tx, *refund)
}

func (s Standing) checkRefund() error {
	switch {
	case s.Kind != Debit:
		return fault.Invalid("", "only a debit can be refunded; undo any other entry with an adjustment")
	case s.Sandbox:
		return errSandbox
	case s.Refunded():
		return fault.Conflict("this debit was refunded already, by %s", s.RefundedBy)
	case s.Paid().Sign() <= 0:
		return fault.Conflict("corrections have returned all of this debit already")
	}
	return nil
}

func (s Standing) refund(actor audit.Actor, reason string) *Entry {
	return &Entry{
		Account: s.Account, Kind: Refund, Amount: s.Paid(),
		Event: s.Event, Message: s.Message, Linked: s.ID, Reason: reason, Actor: actor,
	}
}
