package api

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// customerRoutes is all that a customer's key can ask. Each replaces the staff route of the
// same path, is limited to the key's account and answers from an allow-list of fields.
func customerRoutes() []route {
	return append(slices.Concat(
		exports("/ledger", auth.ReadOwn, parseOwnLedgerFilter, exportOwnLedger),
		exports("/accounts/:id/statement", auth.ReadOwn, (*query.Reader).Window, exportOwnStatement),
		ownMessageRoutes(), ownRateAndNumberRoutes(), reservationReads(auth.ReadOwn)),
		getBy("/accounts/:id/statement", auth.ReadOwn, (*query.Reader).Window, ofOwnAccount(getStatement)),
		getBy("/accounts/:id/spend", auth.ReadOwn, (*query.Reader).Window, ofOwnAccount(getSpend)),
		getBy("/accounts/:id/balances", auth.ReadOwn, (*query.Reader).Window, ofOwnAccount(getBalances)),
		get("/accounts/:id", auth.ReadOwn, getOwnAccount),
		listBy("/ledger", auth.ReadOwn, parseOwnLedgerFilter, listOwnEntries, presentOwnEntry),
		get("/ledger/:id", auth.ReadOwn, getOwnEntry),
	)
}

// restrictToOwn sets a filter's account to the caller's, if it has one. It looks nothing up, so its refusal is the same whether another exists or not.
func (c *call) restrictToOwn(asked *ident.Account) error {
	own := cmp.Or(c.caller.Account, *asked)
	if *asked != "" && *asked != own {
		return fault.Forbidden("this key is for the account %q only", own)
	}
	*asked = own
	return nil
}

// checkOwn makes another account's record look just like one that does not exist.
func (c *call) checkOwn(noun string, owner ident.Account, err error) error {
	if fault.Is(err, fault.KindNotFound) || err == nil && owner != c.caller.Account {
		return fault.NotFound("this key has no such %s", noun)
	}
	return err
}

type customerAccountReply struct {
	ID       ident.Account  `json:"id"`
	Currency money.Currency `json:"currency"`
	Balance  money.Amount   `json:"balance"`
	fundsReply
	Overdrawn  bool         `json:"overdrawn"`
	LowBalance money.Amount `json:"low_balance"`
}

func getOwnAccount(c *call) (customerAccountReply, error) {
	found, err := account.Get(c.ctx, c.DB, idOf[ident.Account](c))
	return customerAccountReply{found.ID, found.Currency, found.Balance, presentFunds(found), found.Overdrawn(), found.LowBalance},
		c.checkOwn("account", found.ID, err)
}

type customerEntryReply struct {
	ledger.CustomerEntry
	Status optional `json:"status"`
}

func presentOwnEntry(r ledger.Row) customerEntryReply {
	return customerEntryReply{r.ForCustomer(), optional(r.Status)}
}

// parseOwnLedgerFilter leaves out the views, which reveal what a provider stated.
func parseOwnLedgerFilter(r *query.Reader) ledger.Filter {
	filter := ledger.ParseFilter(r)
	if filter.View != "" {
		r.Fail(fault.Invalid("view", "is for staff keys only"))
	}
	if filter.Reconciliation != "" {
		r.Fail(fault.Invalid("reconciliation", "is for staff keys only"))
	}
	filter.OurIDsOnly = true
	return filter
}

func listOwnEntries(c *call, filter ledger.Filter, page query.Page) (query.List[ledger.Row], error) {
	if err := c.restrictToOwn(&filter.Account); err != nil {
		return query.List[ledger.Row]{}, err
	}
	return ledger.List(c.ctx, c.DB, filter, page)
}

func getOwnEntry(c *call) (customerEntryReply, error) {
	found, err := ledger.Get(c.ctx, c.DB, idOf[ident.Entry](c))
	return presentOwnEntry(found), c.checkOwn("entry", found.Account, err)
}

// ofOwnAccount serves sums of the account's own entries, which are the same for staff.
func ofOwnAccount[Reply any](sum func(*call, query.Window) (Reply, error)) func(*call, query.Window) (Reply, error) {
	return func(c *call, window query.Window) (nothing Reply, err error) {
		if err := c.checkOwn("account", idOf[ident.Account](c), nil); err != nil {
			return nothing, err
		}
		return sum(c, window)
	}
}

func exportOwnStatement(c *call, format sheet.Format, window query.Window) error {
	if err := c.checkOwn("account", idOf[ident.Account](c), nil); err != nil {
		return err
	}
	return ledger.ExportStatement(c.ctx, c.DB, c.out, format, c.caller.Account, window, ledger.Customer)
}

func exportOwnLedger(c *call, format sheet.Format, filter ledger.Filter) error {
	if err := c.restrictToOwn(&filter.Account); err != nil {
		return err
	}
	return ledger.ExportForCustomer(c.ctx, c.DB, c.out, format, filter)
}
