package movein

import (
	"cmp"
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

var adjustmentColumns = []sheet.Column{
	{Name: "account", Need: sheet.Required, Aliases: []string{"account id", "customer id"}},
	{Name: "amount", Need: sheet.Required},
	{Name: "reference", Need: sheet.Required, Aliases: []string{"ref"}},
	{Name: "reason", Aliases: []string{"description", "memo", "note"}},
	{Name: "purpose"},
	{Name: "customer_description", Aliases: []string{"statement text"}},
	{Name: "currency", Aliases: []string{"currency code", "ccy"}},
}

const adjustmentsTemplate = `account,amount,currency,reference,reason,purpose,customer_description
acme,-1.15,USD,rent-2026-01-12025550100,Number rental for January,fee,Number rental
globex,5.00,EUR,credit-note-17,Goodwill credit,other,Credit note 17
`

type referenceKey struct {
	Account   ident.Account `json:"account"`
	Reference string        `json:"reference"`
}

type listedAdjustment struct {
	entry    *ledger.Entry
	position sheet.Position
}

func runAdjustments(ctx context.Context, db *sqlx.DB, actor audit.Actor, reader *sheet.Reader, summary *Summary) error {
	listed, err := readAdjustments(ctx, db, actor, reader, summary)
	if err != nil {
		return err
	}
	return withImportLock(ctx, db, func(tx *postgres.Tx) error {
		posted, err := loadReferenced(ctx, tx, listed)
		if err != nil {
			return err
		}
		var entries []*ledger.Entry
		for _, one := range listed {
			entry := one.entry
			summary.Totals.Add(entry.Currency, entry.Amount)
			switch earlier, known := posted[referenceKey{entry.Account, entry.Reference}]; {
			case !known:
				entries = append(entries, entry)
				summary.Posted.Add(entry.Currency, entry.Amount)
				summary.addNew(Line{Account: entry.Account, Currency: entry.Currency, Amount: &entry.Amount, Label: entry.Reference, Detail: entry.Reason})
			case earlier.Amount.Equal(entry.Amount):
				summary.Unchanged++
			default:
				return reader.Invalid(one.position, "amount", "is %s, but the account %q has %s under the reference %q; post the difference under a new one",
					entry.Amount, entry.Account, earlier.Amount, entry.Reference)
			}
		}
		if actor == previewing {
			return nil
		}
		if err := summary.record(ctx, tx, actor, Adjustments); err != nil {
			return err
		}
		// Last, as only this takes locks that intake waits for.
		return ledger.LockAndPost(ctx, tx, entries...)
	})
}

// readAdjustments reads the file twice: an amount is read in its account's currency, so the accounts come first.
func readAdjustments(ctx context.Context, db *sqlx.DB, actor audit.Actor, reader *sheet.Reader, summary *Summary) ([]listedAdjustment, error) {
	var ids []ident.Account
	err := reader.Each(func(row *sheet.Row) error {
		summary.countRow(row)
		ids = append(ids, ident.Account(row.ID("account")))
		return nil
	})
	if err != nil {
		return nil, err
	}
	accounts, err := account.Load(ctx, db, ids)
	if err != nil {
		return nil, err
	}
	var listed []listedAdjustment
	seen := map[referenceKey]sheet.Position{}
	err = reader.Each(func(row *sheet.Row) error {
		entry := readAdjustment(row, accounts)
		entry.Actor = actor
		key := referenceKey{entry.Account, entry.Reference}
		// Two equal rows may well be two charges, so skipping one could lose money.
		if earlier, repeated := seen[key]; repeated {
			row.Fail("reference", "%s has %q for the account %q too; give each adjustment its own", reader.Where(earlier), key.Reference, key.Account)
		}
		seen[key], listed = row.Position, append(listed, listedAdjustment{entry, row.Position})
		return nil
	})
	return listed, err
}

func readAdjustment(row *sheet.Row, accounts map[ident.Account]account.Account) *ledger.Entry {
	id := ident.Account(row.ID("account"))
	owner, exists := accounts[id]
	if !exists || owner.Sandbox {
		row.Fail("account", "there is no account %q", id)
	}
	if stated := row.Currency("currency", owner.Currency); stated != "" && stated != owner.Currency {
		row.Fail("currency", "is %s, but the account %q is in %s", stated, id, owner.Currency)
	}
	entry := &ledger.Entry{
		Account: id, Kind: ledger.Adjustment, Currency: owner.Currency,
		Amount: row.AmountIn("amount", owner.Currency), Reference: row.ID("reference"),
	}
	row.CountOnce("amount")
	if entry.Amount.Sign() == 0 {
		row.Fail("amount", "is zero; a charge is negative and a credit positive")
	}
	var err error
	entry.Reason, err = text.Note("reason", cmp.Or(row.Text("reason"), entry.Reference))
	row.Check("reason", err)
	entry.Purpose, err = ledger.ParsePurpose(ledger.Adjustment, row.Text("purpose"))
	row.Check("purpose", err)
	entry.Description, err = text.OptionalNote("customer_description", row.Text("customer_description"))
	row.Check("customer_description", err)
	return entry
}

func loadReferenced(ctx context.Context, q postgres.Querier, listed []listedAdjustment) (map[referenceKey]ledger.Entry, error) {
	keys := make([]referenceKey, len(listed))
	for i, one := range listed {
		keys[i] = referenceKey{one.entry.Account, one.entry.Reference}
	}
	return postgres.SelectBy(ctx, q, func(e ledger.Entry) referenceKey { return referenceKey{e.Account, e.Reference} }, `
		SELECT account, reference, amount FROM entries
		JOIN json_to_recordset($1) listed (account id, reference id) USING (account, reference) WHERE entries.reference <> ''`, postgres.Rows(keys))
}
