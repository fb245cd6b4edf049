package rates

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/address"
)

// place is where a row's price applies. The zero place is everywhere.
type place struct {
	prefix  string
	country address.Country
	// label is a country that a row names beside its calling code, and that may be no more than a remark.
	label address.Country
}

func inCountry(country address.Country) place {
	return place{prefix: callingCode(country), country: country}
}

// places reads where a file's rows apply.
type places struct {
	// blankIsEverywhere holds in our own cards and in lists of prefixes, and never in a list by country.
	blankIsEverywhere bool
	// remarked is set where the file may have a remarkColumn.
	remarked bool
	// named are the countries with a row of their own.
	named map[address.Country]bool
	// stored are the cards that price a country by its name already.
	stored map[countryCard]bool
}

type countryCard struct {
	Account, Direction, Channel string
	Country                     address.Country
}

// scanPlaces reads the file once for its countries, if it has any.
func scanPlaces(ctx context.Context, q postgres.Querier, reader *sheet.Reader, shape layout) (places, error) {
	byCountry := slices.ContainsFunc(placeColumns[1:], reader.Has)
	p := places{
		blankIsEverywhere: shape == ownCard || (shape == prefixList && !byCountry), remarked: shape == ownCard,
		named: map[address.Country]bool{}, stored: map[countryCard]bool{},
	}
	if !byCountry {
		return p, nil
	}
	cards, err := postgres.Select[countryCard](ctx, q, `SELECT DISTINCT account, direction, channel, country FROM rates WHERE country <> ''`)
	if err != nil {
		return p, err
	}
	for _, card := range cards {
		p.stored[card] = true
	}
	return p, reader.Each(func(row *sheet.Row) error {
		if cells := readPlaceCells(row); cells.prefix == "" || (cells.country() != "" && cells.prefix == callingCode(cells.country())) {
			p.named[cells.country()] = true
		}
		return nil
	})
}

type placeCells struct {
	prefix, code, name string
	byCode, byName     address.Country
	everywhere         bool
}

func (c placeCells) country() address.Country { return cmp.Or(c.byCode, c.byName) }

func readPlaceCells(row *sheet.Row) placeCells {
	column, written, code := "prefix", row.ID("prefix"), row.Text("country code")
	// "Country code" heads calling codes in some lists, and ISO codes in others.
	if strings.ContainsAny(code, "0123456789") {
		if written == "" {
			column, written = "country code", row.ID("country code")
		}
		code = ""
	}
	prefix, err := parsePrefix(written)
	row.Check(column, err)
	cells := placeCells{prefix: prefix, code: cmp.Or(row.Text("iso"), code), name: row.Text("country")}
	cells.byCode, cells.byName = findCountry(cells.code), findCountry(cells.name)
	cells.everywhere = written == wildcard || cmp.Or(cells.code, cells.name) == wildcard
	return cells
}

// read returns a row's places, or else why it has none.
func (p places) read(row *sheet.Row) (found []place, skipReason string) {
	cells := readPlaceCells(row)
	country, written := cells.country(), cmp.Or(cells.name, cells.code)
	switch {
	case cells.prefix != "" && country != "":
		return []place{p.labelled(row, cells.prefix, country)}, ""
	case cells.prefix != "":
		return []place{{prefix: cells.prefix}}, ""
	case cells.byName != "" && cells.byName != country:
		return nil, fmt.Sprintf("its code %.40q and its name %.60q are different countries", cells.code, cells.name)
	case country != "":
		return []place{inCountry(country)}, ""
	case cells.everywhere:
		return []place{{}}, ""
	case written == "" && p.blankIsEverywhere:
		if p.remarked && findCountry(row.Text(remarkColumn)) != "" {
			row.Fail("prefix", "is empty, so the rate is for every address or only for %.60q; give its prefix, or * for every address", row.Text(remarkColumn))
		}
		return []place{{}}, ""
	case written == "":
		return nil, "it names no country"
	case strings.EqualFold(written, "other"):
		return nil, fmt.Sprintf("%q would price every address that has no other rate; set a catch-all yourself if you want one", written)
	}
	for _, country := range regionCountries(written) {
		if !p.named[country] {
			found = append(found, inCountry(country))
		}
	}
	switch {
	case len(found) > 0:
		return found, ""
	case len(regionCountries(written)) > 0:
		return nil, fmt.Sprintf("every country of %.60q has a row of its own", written)
	default:
		return nil, fmt.Sprintf("%.60q is not a country or a region that we know", written)
	}
}

// labelled places a row that has both a prefix and a country. Countries under one calling code each get their own rate.
func (p places) labelled(row *sheet.Row, prefix string, country address.Country) place {
	code := callingCode(country)
	if !strings.HasPrefix(prefix, code) {
		row.Fail("", "the prefix %s is not in %s, whose calling code is %s; correct one, or leave it empty", prefix, country.Name(), code)
	}
	if prefix != code {
		return place{prefix: prefix}
	}
	sharing := countriesOf(code)
	if sharing[0] != string(country) || slices.ContainsFunc(sharing[1:], func(other string) bool { return p.named[address.Country(other)] }) {
		return inCountry(country)
	}
	return place{prefix: prefix, label: country}
}

// applyLabel gives a labelled row to its country's rate where the card has one, which would hide a rate for the calling code.
func (p places) applyLabel(rate Rate, at place) Rate {
	if at.label != "" && p.stored[countryCard{string(rate.Account), string(rate.Direction), string(rate.Channel), at.label}] {
		rate.Country = at.label
	}
	return rate
}
