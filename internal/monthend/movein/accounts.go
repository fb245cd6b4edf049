package movein

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

var accountColumns = []sheet.Column{
	{Name: "account", Need: sheet.Required, Aliases: []string{"id", "account id", "customer id"}},
	{Name: "name", Aliases: []string{"account name", "customer name", "company"}},
	{Name: "currency", Need: sheet.Required, Aliases: []string{"currency code", "ccy"}},
	{Name: "opening_balance", Need: sheet.Present, Aliases: []string{"balance", "opening"}},
	{Name: "numbers", Aliases: []string{"number", "phone numbers", "phone number", "phone"}},
	{Name: "low_balance"},
}

const accountsTemplate = `account,name,currency,opening_balance,numbers,low_balance
acme,Acme Ltd,USD,125.50,+12025550100; +12025550102,10.00
globex,Globex GmbH,EUR,-3.20,+4930901820,
`

// A bound on memory, and on how long one import holds back the next.
const maxNumbers = 200_000

// A space also separates two numbers, but only before a plus: one number may have spaces in it.
var (
	numberSeparator = regexp.MustCompile(`[;,|\r\n]`)
	spaceBeforePlus = regexp.MustCompile(`(\d)\s+\+`)
)

// listedAccount is an account as the file has it, over one row or several.
type listedAccount struct {
	account.Account
	position sheet.Position
	opening  *money.Amount
	numbers  []address.Address
}

type listedNumber struct {
	Account  ident.Account
	position sheet.Position
}

// accountFile holds a file's accounts. compare then fills in those that are new.
type accountFile struct {
	reader   *sheet.Reader
	summary  *Summary
	accounts []*listedAccount
	byID     map[ident.Account]*listedAccount
	numbers  map[address.Address]listedNumber
	// currencies are those that accounts have already.
	currencies []money.Currency
	// previous is the account of the last row that was read.
	previous ident.Account

	newAccounts []account.Account
	newNumbers  []account.Number
	openings    []*ledger.Entry
}

func runAccounts(ctx context.Context, db *sqlx.DB, actor audit.Actor, reader *sheet.Reader, summary *Summary) error {
	currencies, err := account.Currencies(ctx, db)
	if err != nil {
		return err
	}
	file := &accountFile{
		reader: reader, summary: summary, currencies: currencies,
		byID: map[ident.Account]*listedAccount{}, numbers: map[address.Address]listedNumber{},
	}
	if err := reader.Each(file.read); err != nil {
		return err
	}
	return withImportLock(ctx, db, func(tx *postgres.Tx) error {
		if err := file.compare(ctx, tx, actor); err != nil || actor == previewing {
			return err
		}
		if err := account.InsertMany(ctx, tx, file.newAccounts, file.newNumbers); err != nil {
			return err
		}
		if err := summary.record(ctx, tx, actor, Accounts); err != nil {
			return err
		}
		// Last, as only this takes locks that intake waits for.
		return ledger.LockAndPost(ctx, tx, file.openings...)
	})
}

func (f *accountFile) read(row *sheet.Row) error {
	f.summary.countRow(row)
	currency := row.Currency("currency", f.currencies...)
	checked, err := account.Draft{ID: row.ID("account"), Name: row.Text("name"), Currency: string(currency)}.Check()
	switch problem := fault.As(err); {
	case problem == nil:
	case problem.Field == "name":
		row.Check("name", err)
	// An account that exists keeps its currency, so compare checks the currency.
	case problem.Field != "currency":
		row.Check("account", err)
	}
	checked.Currency, checked.LowBalance = currency, row.AmountIn("low_balance", currency)
	stated := &listedAccount{Account: checked, position: row.Position}
	if !row.Empty("opening_balance") {
		stated.opening = new(row.AmountIn("opening_balance", currency))
	}
	// A balance may be merged over the rows of one account, where it counts once.
	if stated.ID != f.previous {
		row.CountOnce("opening_balance")
	}
	f.previous = stated.ID
	if row.Err() != nil {
		return row.Err()
	}
	f.readNumbers(row, f.merge(row, stated))
	return nil
}

// merge lets an account have a row for each of its numbers, as long as they agree.
func (f *accountFile) merge(row *sheet.Row, stated *listedAccount) *listedAccount {
	first := f.byID[stated.ID]
	if first == nil {
		f.byID[stated.ID], f.accounts = stated, append(f.accounts, stated)
		return stated
	}
	f.summary.Repeated++
	switch where := f.reader.Where(first.position); {
	case stated.Currency != first.Currency:
		row.Fail("currency", "is %s, but %s has the account %q in %s", stated.Currency, where, first.ID, first.Currency)
	case stated.opening == nil:
	case first.opening == nil:
		first.opening, first.position = stated.opening, stated.position
	case !stated.opening.Equal(*first.opening):
		row.Fail("opening_balance", "is %s, but %s opens the account %q with %s", stated.opening, where, first.ID, first.opening)
	}
	return first
}

func (f *accountFile) readNumbers(row *sheet.Row, owner *listedAccount) {
	typed := numberSeparator.Split(spaceBeforePlus.ReplaceAllString(row.Text("numbers"), "$1;+"), maxNumbers+1)
	if len(typed) == 1 || strings.Contains(row.Text("numbers"), "E+") {
		// A number that was alone in its cell may have been damaged by a spreadsheet.
		row.ID("numbers")
	}
	for _, text := range typed {
		if strings.TrimSpace(text) == "" {
			continue
		}
		number, err := address.ParseOwn("numbers", text)
		row.Check("numbers", err)
		earlier, listed := f.numbers[number]
		switch {
		case row.Err() != nil:
			return
		case listed && earlier.Account != owner.ID:
			row.Fail("numbers", "%s gives %s to the account %q already", f.reader.Where(earlier.position), number, earlier.Account)
		case listed:
		case len(f.numbers) == maxNumbers:
			row.Fail("numbers", "is past the limit of %d numbers; split the file", maxNumbers)
		default:
			f.numbers[number] = listedNumber{Account: owner.ID, position: row.Position}
			owner.numbers = append(owner.numbers, number)
		}
	}
}

// compare finds what is new, and refuses a row that contradicts the books.
func (f *accountFile) compare(ctx context.Context, tx *postgres.Tx, actor audit.Actor) error {
	ids := slices.Collect(maps.Keys(f.byID))
	present, err := account.Load(ctx, tx, ids)
	if err != nil {
		return err
	}
	opened, err := postgres.SelectBy(ctx, tx, func(e *ledger.Entry) ident.Account { return e.Account },
		`SELECT account, amount FROM entries WHERE kind = 'opening' AND account = ANY ($1)`, postgres.Array(ids))
	if err != nil {
		return err
	}
	owners, err := postgres.SelectBy(ctx, tx, func(n account.Number) address.Address { return n.Address },
		`SELECT address, account FROM numbers WHERE address = ANY ($1)`, postgres.Array(slices.Collect(maps.Keys(f.numbers))))
	if err != nil {
		return err
	}
	for _, listed := range f.accounts {
		changesBefore := f.changes()
		switch known, exists := present[listed.ID]; {
		case !exists:
			if _, err := money.ParseCurrency("currency", string(listed.Currency)); err != nil {
				return f.reader.Invalid(listed.position, "currency", "%s", fault.As(err).Message)
			}
			f.newAccounts = append(f.newAccounts, listed.Account)
		case known.Sandbox:
			return f.reader.Invalid(listed.position, "account", "%q is a smoke test's sandbox", listed.ID)
		case known.Currency != listed.Currency:
			return f.reader.Invalid(listed.position, "currency", "is %s, but the account %q exists in %s", listed.Currency, listed.ID, known.Currency)
		}
		if err := f.compareOpening(listed, opened[listed.ID], actor); err != nil {
			return err
		}
		if err := f.compareNumbers(listed, owners); err != nil {
			return err
		}
		if f.changes() == changesBefore {
			f.summary.Unchanged++
			continue
		}
		f.summary.addNew(Line{
			Account: listed.ID, Currency: listed.Currency, Amount: listed.opening, Label: listed.Name,
			Detail: strings.Join(postgres.Array(listed.numbers), ", "),
		})
	}
	f.summary.NewAccounts, f.summary.NewNumbers = len(f.newAccounts), len(f.newNumbers)
	return nil
}

func (f *accountFile) changes() int { return len(f.newAccounts) + len(f.newNumbers) + len(f.openings) }

// compareOpening posts a zero too, so that a later file with another balance is refused.
func (f *accountFile) compareOpening(listed *listedAccount, opened *ledger.Entry, actor audit.Actor) error {
	if listed.opening == nil {
		f.summary.WithoutBalance++
		return nil
	}
	f.summary.Totals.Add(listed.Currency, *listed.opening)
	switch {
	case opened == nil:
		f.summary.Posted.Add(listed.Currency, *listed.opening)
		f.openings = append(f.openings, &ledger.Entry{
			Account: listed.ID, Kind: ledger.Opening, Amount: *listed.opening, Reason: "Balance in the earlier system", Actor: actor,
		})
	case !opened.Amount.Equal(*listed.opening):
		return f.reader.Invalid(listed.position, "opening_balance",
			"is %s, but the account %q was opened with %s; put that back, and post the difference as an adjustment", listed.opening, listed.ID, opened.Amount)
	}
	return nil
}

func (f *accountFile) compareNumbers(listed *listedAccount, owners map[address.Address]account.Number) error {
	for _, number := range listed.numbers {
		switch owner := owners[number].Account; owner {
		case listed.ID:
		case "":
			f.newNumbers = append(f.newNumbers, account.Number{Address: number, Account: listed.ID})
		default:
			return f.reader.Invalid(f.numbers[number].position, "numbers", "%s belongs to the account %q already", number, owner)
		}
	}
	return nil
}
