package ledger

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// PostRefund returns what a debit took, net of its corrections. A second refund is a conflict.
func PostRefund(ctx context.Context, db *sqlx.DB, request Request, debit ident.Entry, reason string) (Receipt, error) {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return Receipt{}, err
	}
	return request.once(ctx, db, []string{string(Refund), debit.String(), reason}, func(tx *postgres.Tx) (ident.Entry, error) {
		refund, err := RefundInTx(ctx, tx, request.Actor, debit, reason)
		return refund.ID, err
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
	claims, err := loadClaims(ctx, tx, []ident.Entry{debit})
	if err != nil {
		return Entry{}, err
	}
	if err := claims[0].check(); err != nil {
		return Entry{}, err
	}
	refund := claims[0].refund(actor, reason)
	if err := Post(ctx, tx, locked, refund); err != nil {
		return Entry{}, err
	}
	return *refund, recordPosting(ctx, tx, *refund)
}

// claim is an entry as a refund sees it. It stays true only while the account is locked.
type claim struct {
	Entry
	// Owed is what the customer has paid for it, after corrections.
	Owed       money.Amount `db:"owed"`
	RefundedBy ident.Entry  `db:"refunded_by"`
	Sandbox    bool         `db:"sandbox"`
}

// claimColumns work out Owed and RefundedBy for "entries e".
const claimColumns = `
	-e.amount - (SELECT coalesce(sum(amount) FILTER (WHERE kind = 'adjustment'), 0) FROM entries WHERE linked = e.id) AS owed,
	` + refundOfEntry + ` AS refunded_by`

func loadClaims(ctx context.Context, q postgres.Querier, ids []ident.Entry) ([]claim, error) {
	return postgres.Select[claim](ctx, q, `
		SELECT e.*, a.sandbox,`+claimColumns+`
		FROM entries e JOIN accounts a ON a.id = e.account WHERE e.id = ANY ($1) ORDER BY e.posted_at`, postgres.Array(ids))
}

func (c claim) check() error {
	switch {
	case c.Kind != Debit:
		return fault.Invalid("", "only a debit can be refunded; undo any other entry with an adjustment")
	case c.Sandbox:
		return errSandbox
	case c.RefundedBy != "":
		return fault.Conflict("this debit was refunded already, by %s", c.RefundedBy)
	case c.Owed.Sign() <= 0:
		return fault.Conflict("corrections have returned all of this debit already")
	}
	return nil
}

func (c claim) refund(actor audit.Actor, reason string) *Entry {
	return &Entry{
		Account: c.Account, Kind: Refund, Amount: c.Owed,
		Event: c.Event, Message: c.Message, Linked: c.ID, Reason: reason, Actor: actor,
	}
}
