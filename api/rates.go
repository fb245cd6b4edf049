package api

import (
	"strconv"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

func rateRoutes() []route {
	return append(exports("/rates", auth.Export, rates.ParseFilter, exportRates),
		list("/rates", auth.Read, rates.ParseFilter, rates.List, presentRate),
		post("/rates", auth.ManageAccounts, setRate),
		remove("/rates/:id", auth.ManageAccounts, deleteRate),
		postFile("/rates/import", auth.ManageAccounts, parsePreview, importRates),
	)
}

type rateReply struct {
	ID string `json:"id"`
	// Null on the default card.
	Account   optional        `json:"account"`
	Direction event.Direction `json:"direction"`
	Channel   event.Channel   `json:"channel"`
	// Digits. Empty matches every address.
	Prefix   string         `json:"prefix"`
	Country  optional       `json:"country"`
	Category optional       `json:"category"`
	Price    money.Amount   `json:"price"`
	Currency money.Currency `json:"currency"`
	Starts   *instant       `json:"starts"`
}

func presentRate(r rates.Rate) rateReply {
	return rateReply{
		ID: strconv.FormatInt(r.ID, 10), Account: optional(r.Account), Direction: r.Direction, Channel: r.Channel, Prefix: r.NamedPrefix(), Country: optional(r.Country),
		Category: optional(r.Category), Price: r.Price, Currency: r.Currency, Starts: (*instant)(r.Starts),
	}
}

type rateBody struct {
	Account     string  `json:"account"`
	Direction   string  `json:"direction"`
	Channel     string  `json:"channel"`
	Prefix      numeral `json:"prefix"`
	Country     string  `json:"country"`
	Retroactive bool    `json:"retroactive"`
	Category    string  `json:"category"`
	Price       numeral `json:"price"`
	Currency    string  `json:"currency"`
	Starts      string  `json:"starts"`
}

func setRate(c *call, body rateBody) (rateReply, error) {
	set, err := rates.Set(c.ctx, c.DB, c.actor, rates.Form{
		Account: body.Account, Direction: body.Direction, Channel: body.Channel, Prefix: string(body.Prefix),
		Category: body.Category, Price: string(body.Price), Currency: body.Currency, Starts: body.Starts, Country: body.Country, Retroactive: body.Retroactive,
	})
	return presentRate(set.Rate), err
}

func deleteRate(c *call) error {
	id, err := rates.ParseID(c.gin.Param("id"))
	if err != nil {
		return err
	}
	return rates.Delete(c.ctx, c.DB, c.actor, id, false)
}

func exportRates(c *call, format sheet.Format, filter rates.Filter) error {
	return rates.Export(c.ctx, c.DB, c.out, format, filter)
}

// parsePreview reads whether an import should only say what it would do.
func parsePreview(r *query.Reader) bool {
	return query.OneOf(r, "preview", []string{"true", "false"}) == "true"
}

type rateImportReply struct {
	Preview   bool `json:"preview"`
	Rows      int  `json:"rows"`
	New       int  `json:"new"`
	Changed   int  `json:"changed"`
	Unchanged int  `json:"unchanged"`
	// Rows that say the same as an earlier row.
	Repeated int `json:"repeated"`
	// The control total: the sum of every row's price.
	Totals money.Totals `json:"totals"`
	// The first 50 changes.
	Changes        []rateChangeReply `json:"changes"`
	IgnoredColumns []string          `json:"ignored_columns"`
}

type rateChangeReply struct {
	Account   optional        `json:"account"`
	Direction event.Direction `json:"direction"`
	Channel   event.Channel   `json:"channel"`
	Prefix    string          `json:"prefix"`
	Category  optional        `json:"category"`
	Starts    *instant        `json:"starts"`
	Currency  money.Currency  `json:"currency"`
	Price     money.Amount    `json:"price"`
	// Null for a new rate.
	OldPrice *money.Amount `json:"old_price"`
}

func importRates(c *call, preview bool, file *upload.File) (rateImportReply, error) {
	var summary rates.Summary
	var err error
	if preview {
		summary, err = rates.Preview(c.ctx, c.DB, file)
	} else {
		summary, err = rates.Import(c.ctx, c.DB, c.actor, file)
	}
	return rateImportReply{
		Preview: preview, Rows: summary.Rows, New: summary.New, Changed: summary.Changed, Unchanged: summary.Unchanged,
		Repeated: summary.Repeated, Totals: summary.Totals, IgnoredColumns: all(summary.IgnoredColumns),
		Changes: each(summary.Changes, func(r rates.Change) rateChangeReply {
			return rateChangeReply{optional(r.Account), r.Direction, r.Channel, r.Prefix, optional(r.Category), (*instant)(r.Starts), r.Currency, r.Price, r.Old}
		}),
	}, err
}
