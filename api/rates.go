package api

import (
	"strconv"
	"time"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

func rateRoutes() []route {
	return append(exports("/rates", auth.Export, rates.ParseFilter, exportRates),
		list("/rates", auth.Read, rates.ParseFilter, rates.List, presentRate),
		postBy("/rates", auth.ManageAccounts, rates.ParseRetroactive, setRate),
		removeBy("/rates/:id", auth.ManageAccounts, rates.ParseRetroactive, deleteRate),
		postFile("/rates/import", auth.ManageAccounts, parseRateImport, importRates),
	)
}

// rateTerms is a rate, whether it is stored or not.
type rateTerms struct {
	Account   optional        `json:"account"`
	Direction event.Direction `json:"direction"`
	Channel   event.Channel   `json:"channel"`
	Prefix    string          `json:"prefix"`
	Country   optional        `json:"country"`
	Category  optional        `json:"category"`
	Price     money.Amount    `json:"price"`
	Currency  money.Currency  `json:"currency"`
	Starts    *instant        `json:"starts"`
}

func presentRateTerms(r rates.Rate) rateTerms {
	return rateTerms{
		Account: optional(r.Account), Direction: r.Direction, Channel: r.Channel, Prefix: r.NamedPrefix(), Country: optional(r.Country),
		Category: optional(r.Category), Price: r.Price, Currency: r.Currency, Starts: (*instant)(r.Starts),
	}
}

type rateReply struct {
	ID string `json:"id"`
	rateTerms
	Ends  *instant    `json:"ends"`
	State rates.State `json:"state"`
}

func presentRate(r rates.Listed) rateReply {
	return rateReply{strconv.FormatInt(r.ID, 10), presentRateTerms(r.Rate), (*instant)(r.Ends), r.State(time.Now())}
}

type rateBody struct {
	Account     string  `json:"account"`
	Direction   string  `json:"direction"`
	Channel     string  `json:"channel"`
	Prefix      numeral `json:"prefix"`
	Country     string  `json:"country"`
	Category    string  `json:"category"`
	Price       numeral `json:"price"`
	Currency    string  `json:"currency"`
	Starts      string  `json:"starts"`
	Retroactive bool    `json:"retroactive"`
	Replaces    numeral `json:"replaces"`
}

func setRate(c *call, retroactive bool, body rateBody) (rateReply, error) {
	set, err := rates.Set(c.ctx, c.DB, c.actor, rates.Form{
		Account: body.Account, Direction: body.Direction, Channel: body.Channel, Prefix: string(body.Prefix), Country: body.Country,
		Category: body.Category, Price: string(body.Price), Currency: body.Currency, Starts: body.Starts,
		Retroactive: retroactive || body.Retroactive, Replaces: string(body.Replaces),
	})
	if err != nil {
		return rateReply{}, err
	}
	stored, err := rates.Get(c.ctx, c.DB, set.ID)
	return presentRate(stored), err
}

func deleteRate(c *call, retroactive bool) error {
	id, err := rates.ParseID(c.gin.Param("id"))
	if err != nil {
		return err
	}
	return rates.Delete(c.ctx, c.DB, c.actor, id, retroactive)
}

func exportRates(c *call, format sheet.Format, filter rates.Filter) error {
	return rates.Export(c.ctx, c.DB, c.out, format, filter)
}
