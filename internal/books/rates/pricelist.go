package rates

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/money"
)

// priceList turns the rows of a file into rates.
type priceList struct {
	*sheet.Reader
	layout  layout
	options Options
	summary *Summary
	places  places
	// currencies are those of accounts, which may be ones that ISO 4217 no longer lists.
	currencies []money.Currency
}

// each visits every rate that the file asks for, and sums its rows up.
func (l *priceList) each(visit func(sheet.Position, Rate) error) error {
	return l.Each(func(row *sheet.Row) error {
		l.summary.Rows++
		places, skipReason := l.places.read(row)
		if skipReason != "" {
			l.summary.passOver(row.Position, skipReason)
			return nil
		}
		if l.layout == marketGrid {
			places = l.places.withTerritories(places)
		}
		rate := l.readTerms(row)
		prices := l.readPrices(row, rate.Currency)
		if row.Err() != nil {
			return row.Err()
		}
		if len(prices) == 0 {
			l.summary.passOver(row.Position, "it has no price")
		}
		for _, priced := range prices {
			rate.Category, rate.Price = priced.category, priced.price
			for _, place := range places {
				rate.Prefix, rate.Country = place.prefix, place.country
				if err := visit(row.Position, l.places.applyLabel(rate, place)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// prepare loads what the rows are checked against. The connection is busy once they stream.
func (l *priceList) prepare(ctx context.Context, q postgres.Querier) (err error) {
	if err := l.options.checkDefaults(l.Reader); err != nil {
		return err
	}
	if l.currencies, err = account.Currencies(ctx, q); err != nil {
		return err
	}
	if l.options.Currency != "" {
		if _, err := money.ParseCurrency("currency", string(l.options.Currency), l.currencies...); err != nil {
			return err
		}
	}
	l.places, err = scanPlaces(ctx, q, l.Reader, l.layout)
	return err
}

// readTerms reads all of a row but its place, category and price.
func (l *priceList) readTerms(row *sheet.Row) Rate {
	rate := Rate{
		Corridor: Corridor{
			Direction: cellOr(row, "direction", l.options.Direction, parseDirection),
			Channel:   cellOr(row, "channel", l.options.Channel, ParseChannel),
		},
		Currency: cmp.Or(row.Currency("currency", l.currencies...), l.options.Currency),
		Account:  parseAccount(row.ID("account")),
		Starts:   startsAt(row.Time("starts")),
		Removed:  startsAt(row.Time("ended")),
	}
	if !l.Has("starts") {
		rate.Starts = l.options.Starts
	}
	if rate.Currency == "" {
		row.Fail("currency", emptyCell)
	}
	if rate.Removed != nil && rate.Removed.After(time.Now().Add(time.Second)) {
		row.Fail("ended", "is in the future; a price ends when the next one starts, so give that one a row of its own")
	}
	return rate
}

const emptyCell = "is empty; fill it in, or remove the row"

func cellOr[Word ~string](row *sheet.Row, column string, fallback Word, parse func(string) (Word, error)) Word {
	if row.Empty(column) {
		if fallback == "" {
			row.Fail(column, emptyCell)
		}
		return fallback
	}
	word, err := parse(row.Text(column))
	row.Check(column, err)
	return word
}

type categoryPrice struct {
	category string
	price    money.Amount
}

// noPrice is what providers write where they sell nothing.
var noPrice = []string{"", "n/a", "na", "n.a.", "-", "--", "–", "—"}

func (l *priceList) readPrices(row *sheet.Row, currency money.Currency) []categoryPrice {
	var prices []categoryPrice
	read := func(column, category string) {
		if l.layout != ownCard && slices.Contains(noPrice, strings.ToLower(row.Text(column))) {
			return
		}
		price := row.AmountIn(column, currency)
		row.Check(column, checkPrice(price))
		l.summary.Totals.Add(currency, price)
		price, err := l.options.markUp(price)
		row.Check(column, err)
		prices = append(prices, categoryPrice{category, price})
	}
	if l.layout == marketGrid {
		for _, category := range categoryColumns {
			read(category, category)
		}
		return prices
	}
	category, err := ParseCategory(row.Text("category"))
	row.Check("category", err)
	read("price", category)
	return prices
}
