package web

import (
	"context"
	"crypto/rand"
	"io"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

// An account's page shows this many rows of each list, and links to the rest.
const accountPageRows = 8

func (c *Console) accountRoutes() []Route {
	return append(exports("/accounts/:id/statement", auth.Export, c.exportStatement),
		get("/accounts", auth.Read, listPage(prefilling(account.ParseFilter, "id", "currency"), account.List, views.AccountsPage)),
		post("/accounts", auth.ManageAccounts, c.createAccount).from("/accounts"),
		get("/accounts/:id", auth.Read, c.accountPage),
		post("/accounts/:id/edit", auth.ManageAccounts, c.editAccount).from("/accounts/:id"),
		post("/accounts/:id/suspend", auth.ManageAccounts, withReason(account.Suspend, "Suspended. New reservations for this account are refused.")).from("/accounts/:id"),
		post("/accounts/:id/resume", auth.ManageAccounts, withReason(account.Resume, "Resumed.")).from("/accounts/:id"),
		get("/accounts/:id/spend", auth.Read, c.accountSpend),
		get("/accounts/:id/statement", auth.Read, c.accountStatement),
		get("/accounts/:id/topup", auth.MoveMoney, c.postingPage(ledger.TopUp)),
		post("/accounts/:id/topup", auth.MoveMoney, c.postByHand(ledger.PostTopUp)).from("/accounts/:id/topup"),
		get("/accounts/:id/adjustment", auth.MoveMoney, c.postingPage(ledger.Adjustment)),
		post("/accounts/:id/adjustment", auth.MoveMoney, c.postByHand(ledger.PostAdjustment)).from("/accounts/:id/adjustment"),
	)
}

func (c *Console) createAccount(r *request) error {
	created, err := account.Create(r.ctx, c.DB, r.actor, account.Draft{
		ID: r.field("id"), Name: r.field("name"), Currency: r.field("currency"), LowBalance: r.field("low_balance"), CreditLimit: r.field("credit_limit"),
	})
	if err != nil {
		return err
	}
	return r.done(views.PathOf(created.ID), "Created the account. Any events that were held for it are being applied.")
}

func (c *Console) editAccount(r *request) error {
	edited, err := account.Edit(r.ctx, c.DB, r.actor, ident.Account(r.param("id")),
		account.Changes{Name: new(r.field("name")), LowBalance: new(r.field("low_balance")), CreditLimit: new(r.field("credit_limit"))})
	if err != nil {
		return err
	}
	return r.done(views.PathOf(edited.ID), "Saved.")
}

// accountPeriod is the account in the path, and the period in the URL: by default, the last 30 days.
func (c *Console) accountPeriod(r *request, reader *query.Reader) (account.Account, query.Window, error) {
	owner, err := account.Get(r.ctx, c.DB, ident.Account(r.param("id")))
	if err != nil {
		return account.Account{}, query.Window{}, err
	}
	window := reader.Window()
	if window == (query.Window{}) {
		window.From = time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -30)
	}
	return owner, window, reader.Done()
}

func (c *Console) accountPage(r *request) error {
	owner, window, badPeriod := c.accountPeriod(r, r.query())
	if owner.ID == "" {
		return badPeriod
	}
	page := views.AccountOverview{Account: owner, Window: window}
	owned, first := account.OwnedFilter{Account: owner.ID}, query.First(accountPageRows)
	var err error
	if page.Numbers, err = account.ListNumbers(r.ctx, c.DB, owned, first); err != nil {
		return err
	}
	if page.Payers, err = account.ListPayers(r.ctx, c.DB, owned, first); err != nil {
		return err
	}
	if page.Open, err = reservation.List(r.ctx, c.DB, reservation.Filter{Account: owner.ID, State: reservation.Open}, first); err != nil {
		return err
	}
	if page.Entries, err = ledger.List(r.ctx, c.DB, ledger.Filter{Account: owner.ID, Window: window}, first); err != nil {
		return err
	}
	if page.Balances, err = ledger.BalanceHistory(r.ctx, c.DB, owner.ID, window); err != nil {
		return err
	}
	gaps, err := rates.Gaps(r.ctx, c.DB, owner.ID, owner.Currency)
	if err != nil {
		return err
	}
	return r.showFiltered(views.AccountPage(page, gaps), badPeriod)
}

func (c *Console) accountSpend(r *request) error {
	owner, window, err := c.accountPeriod(r, r.query())
	if err != nil {
		return err
	}
	spend, err := ledger.SpendByCorridor(r.ctx, c.DB, owner.ID, window)
	if err != nil {
		return err
	}
	return r.showFragment("Spend of "+owner.Name, views.AccountSpend(spend, owner.Currency))
}

func (c *Console) accountStatement(r *request) error {
	owner, window, err := c.accountPeriod(r, r.query())
	if err != nil {
		return err
	}
	statement, err := ledger.GetStatement(r.ctx, c.DB, owner.ID, window)
	if err != nil {
		return err
	}
	return r.showFragment("Statement of "+owner.Name, views.AccountStatement(statement))
}

func (c *Console) exportStatement(r *request, format sheet.Format) error {
	asked := r.query()
	audience := ledger.ParseReader(asked)
	owner, window, err := c.accountPeriod(r, asked)
	if err != nil {
		return err
	}
	return r.downloadSheet("statement-"+owner.ID.String(), format, func(out io.Writer) error {
		return ledger.ExportStatement(r.ctx, c.DB, out, format, owner.ID, window, audience)
	})
}

// postingPage keeps its form's idempotency key in the URL, so that going back finds the same key.
func (c *Console) postingPage(kind ledger.Kind) handler {
	return func(r *request) error {
		owner, err := account.Get(r.ctx, c.DB, ident.Account(r.param("id")))
		if err != nil {
			return err
		}
		key := r.query().Text("key")
		if key == "" {
			key = rand.Text()
			if r.frame.Posted == nil {
				return r.redirect(views.URL(views.PathOf(owner.ID, string(kind)), "key", key))
			}
		}
		sources, err := source.All(r.ctx, c.DB)
		if err != nil {
			return err
		}
		return r.show(views.PostingPage(owner, kind, key, sources))
	}
}

type posting func(ctx context.Context, db *sqlx.DB, request ledger.Request, draft ledger.Draft) (ledger.Receipt, error)

func (c *Console) postByHand(post posting) handler {
	return func(r *request) error {
		receipt, err := post(r.ctx, c.DB, r.moneyRequest(), ledger.Draft{
			Account: ident.Account(r.param("id")), Amount: r.field("amount"), Reason: r.field("reason"),
			Reference: r.field("reference"), Description: r.field("description"), Purpose: r.field("purpose"),
			Payment: intake.PaymentKey(ident.Source(r.field("source")), r.field("payment_id")),
		})
		if err != nil {
			return explainReusedForm(err)
		}
		if receipt.Repeated {
			return r.done(views.PathOf(receipt.Account), "Posted %s %s once, although the form was sent again.", receipt.Currency, receipt.Amount)
		}
		return r.done(views.PathOf(receipt.Account), "Posted %s %s.", receipt.Currency, receipt.Amount)
	}
}
