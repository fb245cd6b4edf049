package ledger

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Draft is a top-up or an adjustment as a person typed it.
type Draft struct {
	Account                                         ident.Account
	Amount, Reason, Reference, Description, Purpose string
	// Payment is set for a top-up that takes a provider's payment key.
	Payment PaymentKey
}

// PaymentKey is a provider's payment, which a top-up can be posted on.
type PaymentKey interface {
	fmt.Stringer
	// Post completes and posts the entry. If the payment has its top-up already, it returns that one instead.
	Post(ctx context.Context, tx *postgres.Tx, entry *Entry) (first ident.Entry, err error)
}

// PostTopUp credits an account. The reason may be empty.
func PostTopUp(ctx context.Context, db *sqlx.DB, request Request, draft Draft) (Receipt, error) {
	entry, err := draft.read(TopUp)
	switch {
	case err != nil:
		return Receipt{}, err
	case entry.Amount.Sign() <= 0:
		return Receipt{}, fault.Invalid("amount", "must be more than zero; to take money off, make an adjustment")
	case draft.Payment != nil && entry.Purpose != ForPayment:
		return Receipt{}, fault.Invalid("purpose", "must be payment for a top-up that has a payment_id")
	}
	return request.post(ctx, db, entry, draft.Payment)
}

// PostAdjustment moves a balance by a signed amount.
func PostAdjustment(ctx context.Context, db *sqlx.DB, request Request, draft Draft) (Receipt, error) {
	entry, err := draft.read(Adjustment)
	switch {
	case err != nil:
		return Receipt{}, err
	case entry.Amount.Sign() == 0:
		return Receipt{}, fault.Invalid("amount", "cannot be zero; write 5 to add to the balance, or -5 to take from it")
	case entry.Reason == "":
		return Receipt{}, fault.Invalid("reason", "is required")
	}
	return request.post(ctx, db, entry, nil)
}

func (d Draft) read(kind Kind) (Entry, error) {
	entry := Entry{Account: d.Account, Kind: kind, Reference: strings.TrimSpace(d.Reference)}
	var errs [5]error
	entry.Amount, errs[0] = money.Parse("amount", d.Amount)
	entry.Reason, errs[1] = text.OptionalNote("reason", d.Reason)
	entry.Description, errs[2] = text.OptionalNote("description", d.Description)
	entry.Purpose, errs[3] = ParsePurpose(kind, d.Purpose)
	if entry.Reference != "" {
		errs[4] = text.CheckID("reference", entry.Reference)
	}
	return entry, cmp.Or(errs[:]...)
}

func (r Request) post(ctx context.Context, db *sqlx.DB, entry Entry, paid PaymentKey) (Receipt, error) {
	entry.Actor = r.Actor
	asked := []string{string(entry.Kind), entry.Account.String(), entry.Amount.String(), entry.Reason}
	var key string
	if paid != nil {
		key = paid.String()
	}
	// Idempotency keys never expire, so a request that has none of these must keep its fingerprint.
	if entry.Reference+entry.Description+key != "" || entry.Purpose != Purposes[entry.Kind][0] {
		asked = append(asked, entry.Reference, entry.Description, string(entry.Purpose), key)
	}
	r.keyOptional = entry.Reference+key != ""
	return r.once(ctx, db, asked, func(tx *postgres.Tx) (id ident.Entry, repeated bool, err error) {
		first, err := postOnce(ctx, tx, &entry, paid)
		if first != "" || err != nil {
			return first, true, err
		}
		return entry.ID, false, recordPosting(ctx, tx, entry)
	})
}

// postOnce returns the entry that has the reference or the payment already, or else posts this one.
func postOnce(ctx context.Context, tx *postgres.Tx, entry *Entry, paid PaymentKey) (first ident.Entry, err error) {
	if entry.Currency, err = postableCurrency(ctx, tx, entry.Account); err != nil {
		return "", err
	}
	var referenced ident.Entry
	if entry.Reference != "" {
		if referenced, err = findReferenced(ctx, tx, *entry); err != nil {
			return "", err
		}
	}
	switch {
	case paid == nil && referenced == "":
		return "", LockAndPost(ctx, tx, entry)
	case paid == nil:
		return referenced, nil
	}
	// The entry that the reference has must be this payment's. It is not posted again under that reference.
	reference := entry.Reference
	if referenced != "" {
		entry.Reference = ""
	}
	switch first, err = paid.Post(ctx, tx, entry); {
	case err != nil:
	case referenced != "" && referenced != first:
		err = fault.Conflict("the account has the reference %q already, on the top-up %s, which does not have this payment's key; "+
			"take that back by an adjustment, and enter the payment under a new reference", reference, referenced)
	case first != "" && entry.Reference != "":
		_, err = tx.ExecContext(ctx, `INSERT INTO late_references (account, reference, entry, amount) VALUES ($1, $2, $3, $4)`,
			entry.Account, reference, first, entry.Amount)
	}
	return first, err
}

func findReferenced(ctx context.Context, tx *postgres.Tx, entry Entry) (ident.Entry, error) {
	// Not the account's lock: a payment may need several accounts', and those are taken in one call.
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2))`, entry.Account, entry.Reference); err != nil {
		return "", err
	}
	found, err := postgres.Select[Entry](ctx, tx, `
		SELECT id, kind, amount FROM entries WHERE account = $1 AND reference = $2 AND reference <> ''
		UNION ALL SELECT entry, 'topup', amount FROM late_references WHERE account = $1 AND reference = $2`, entry.Account, entry.Reference)
	if err != nil || len(found) == 0 {
		return "", err
	}
	if first := found[0]; first.Kind != entry.Kind || !first.Amount.Equal(entry.Amount) {
		return "", fault.Conflict("the account has the reference %q already, on the %s %s of %s %s; post any difference under a new one",
			entry.Reference, first.Kind, first.ID, entry.Currency, first.Amount)
	}
	return found[0].ID, nil
}

func postableCurrency(ctx context.Context, q postgres.Querier, id ident.Account) (money.Currency, error) {
	owner, err := account.Get(ctx, q, id)
	if err == nil && owner.Sandbox {
		err = errSandbox
	}
	return owner.Currency, err
}

var errSandbox = fault.Conflict("a smoke test's sandbox holds no real money")

func recordPosting(ctx context.Context, tx *postgres.Tx, entry Entry) error {
	detail := fmt.Sprintf("%s %s as %s", entry.Currency, entry.Amount, entry.ID)
	if entry.Linked != "" {
		detail += " for " + entry.Linked.String()
	}
	if entry.Reason != "" {
		detail += ": " + entry.Reason
	}
	return audit.Record(ctx, tx, entry.Actor, audit.Action("ledger."+entry.Kind), entry.Account.String(), detail)
}
