package api

import (
	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
)

// ownRateAndNumberRoutes shares the staff replies, as neither has a staff-only field.
func ownRateAndNumberRoutes() []route {
	return append(exports("/rates", auth.ReadOwn, parseOwnRateFilter, exportOwnRates),
		listBy("/rates", auth.ReadOwn, parseOwnRateFilter, listOwnRates, presentRate),
		listBy("/numbers", auth.ReadOwn, account.ParseOwnedFilter, listOwnNumbers, presentNumber),
	)
}

func parseOwnRateFilter(r *query.Reader) rates.Filter {
	filter := rates.ParseFilter(r)
	filter.ForCustomer = true
	return filter
}

func listOwnRates(c *call, filter rates.Filter, page query.Page) (query.List[rates.Listed], error) {
	if err := c.restrictToOwn(&filter.Account); err != nil {
		return query.List[rates.Listed]{}, err
	}
	return rates.List(c.ctx, c.DB, filter, page)
}

func exportOwnRates(c *call, format sheet.Format, filter rates.Filter) error {
	if err := c.restrictToOwn(&filter.Account); err != nil {
		return err
	}
	return rates.Export(c.ctx, c.DB, c.out, format, filter)
}

func listOwnNumbers(c *call, filter account.OwnedFilter, page query.Page) (query.List[account.Number], error) {
	if err := c.restrictToOwn(&filter.Account); err != nil {
		return query.List[account.Number]{}, err
	}
	return account.ListNumbers(c.ctx, c.DB, filter, page)
}
