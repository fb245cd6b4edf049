package web

import (
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) numberRoutes() []Route {
	return []Route{
		get("/numbers", auth.Read, c.numbersPage),
		post("/numbers", auth.ManageAccounts, c.addNumber).from("/numbers"),
		get("/numbers/:address", auth.Read, c.numberPage),
		post("/numbers/:address/move", auth.ManageAccounts, c.moveNumber).from("/numbers/:address"),
		post("/numbers/:address/correct", auth.ManageAccounts, c.moveNumber).from("/numbers/:address"),
		post("/numbers/remove", auth.ManageAccounts, c.removeNumber),
		get("/payers", auth.Read, listPage(prefilling(account.ParseOwnedFilter, "payer"), account.ListPayers, views.PayersPage)),
		post("/payers", auth.ManageAccounts, c.addPayer).from("/payers"),
		post("/payers/remove", auth.ManageAccounts, c.removePayer),
	}
}

func (c *Console) numbersPage(r *request) error {
	list, err := listed(r, prefilling(account.ParseOwnedFilter, "address"), account.ListNumbers)
	return r.showFiltered(views.NumbersPage(list), err)
}

func (c *Console) numberPage(r *request) error {
	history, err := account.GetHistory(r.ctx, c.DB, r.param("address"))
	if err != nil {
		return err
	}
	return r.show(views.NumberPage(history))
}

func (c *Console) addNumber(r *request) error {
	since, err := postedSince(r)
	if err != nil {
		return err
	}
	number, err := account.AddNumber(r.ctx, c.DB, r.actor, r.field("address"), ident.Account(r.field("account")), since)
	switch {
	case err != nil:
		return err
	case number.Since != nil:
		return r.done(views.NumberPath(number.Address),
			"Added %s. Events that were held for it since %s are being applied; earlier ones are not.", number.Address, views.UTC(*number.Since))
	}
	return r.done(views.URL("/numbers", "account", number.Account.String()),
		"Added %s. Any events that were held for it are being applied.", number.Address)
}

func (c *Console) moveNumber(r *request) error {
	since, err := postedSince(r)
	if err != nil {
		return err
	}
	number, err := account.MoveNumber(r.ctx, c.DB, r.actor, r.param("address"), ident.Account(r.field("account")), since)
	if err != nil {
		return err
	}
	return r.done(views.NumberPath(number.Address), "%s now belongs to %s.", number.Address, number.Account)
}

func postedSince(r *request) (time.Time, error) {
	switch {
	case r.field(account.BeginningWord) == "":
		return account.ParseSince(r.field("since"))
	case r.field("since") != "":
		return time.Time{}, fault.Invalid("since", "must be empty when “Since the beginning” is ticked")
	}
	return account.Beginning, nil
}

func (c *Console) removeNumber(r *request) error {
	if err := account.RemoveNumber(r.ctx, c.DB, r.actor, r.field("address")); err != nil {
		return err
	}
	return r.done("/numbers", "Removed %s.", r.field("address"))
}

func (c *Console) addPayer(r *request) error {
	payer, err := account.AddPayer(r.ctx, c.DB, r.actor, r.field("payer"), ident.Account(r.field("account")))
	if err != nil {
		return err
	}
	return r.done(views.URL("/payers", "account", payer.Account.String()),
		"Added %s. Any payments that were held for it are being applied.", payer.Payer)
}

func (c *Console) removePayer(r *request) error {
	if err := account.RemovePayer(r.ctx, c.DB, r.actor, r.field("payer")); err != nil {
		return err
	}
	return r.done("/payers", "Removed %s.", r.field("payer"))
}
