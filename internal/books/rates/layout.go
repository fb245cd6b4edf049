package rates

import (
	"context"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// layout is a shape that files of rates come in.
type layout int

// The layouts, in the order in which a file is tried.
const (
	// ownCard is what an export has: every row says all about itself.
	ownCard layout = iota
	prefixList
	// countryList is Twilio's, with a row for each of a country's carriers.
	countryList
	// marketGrid is Meta's, with a column for each category.
	marketGrid
)

// remarkColumn of a card places no rate, but a country in it shows that an empty prefix is a mistake.
const remarkColumn = "destination"

var (
	placeColumns    = []string{"prefix", "iso", "country code", "country"}
	categoryColumns = []string{"marketing", "marketing_lite", "utility", "authentication", "authentication_international", "service"}
)

func (l layout) columns() []sheet.Column {
	stated, priced, prefixed := sheet.Optional, sheet.Present, sheet.Optional
	switch l {
	case ownCard:
		stated, priced, prefixed = sheet.Required, sheet.Required, sheet.Present
	case prefixList:
		prefixed = sheet.Present
	case countryList, marketGrid:
	}
	iso, country := sheet.Column{Name: "iso"}, sheet.Column{Name: "country"}
	// A card may have any columns of remarks, so there only the plain names count.
	if l != ownCard {
		iso.Aliases = []string{"iso code", "iso2", "country iso", "iso country", "iso country code"}
		country.Aliases = []string{"market", "country name", "destination"}
	}
	columns := []sheet.Column{
		{Name: "direction", Need: stated},
		{Name: "channel", Need: stated},
		{Name: "prefix", Need: prefixed, Aliases: []string{"dial code", "dialing code", "dialling code", "calling code"}},
		{Name: "currency", Need: stated, Aliases: []string{"currency code", "ccy"}},
		{Name: "account", Aliases: []string{"account id", "customer", "customer id"}},
		{Name: "starts", Aliases: []string{"start", "starts at", "start date", "valid from", "effective", "effective from", "effective date"}},
		{Name: "ended"},
		{Name: "country code"},
		iso,
	}
	if l == ownCard {
		columns = append(columns, sheet.Column{Name: remarkColumn, Aliases: []string{"country name"}})
	}
	if l != marketGrid {
		price := sheet.Column{Name: "price", Need: priced, Aliases: []string{"rate", "unit price", "price per segment"}}
		if l != ownCard {
			price.Aliases = append(price.Aliases, "price / msg", "price per message", "price per sms", "price / sms")
		}
		return append(columns, country, price, sheet.Column{Name: "category"})
	}
	country.Need = sheet.Present
	columns = append(columns, country)
	for _, category := range categoryColumns {
		columns = append(columns, sheet.Column{Name: category})
	}
	return columns
}

// openLayout finds a file's layout by its header. If none fits, the error says what the nearest one needs.
func openLayout(ctx context.Context, file sheet.File) (*sheet.Reader, layout, error) {
	var lacks error
	for l := ownCard; l <= marketGrid; l++ {
		reader, err := sheet.Open(ctx, file, l.columns())
		if err != nil && !fault.Is(err, fault.KindInvalid) {
			return nil, l, err
		}
		if err == nil {
			needed := placeColumns
			if l == marketGrid {
				needed = categoryColumns
			}
			if slices.ContainsFunc(needed, reader.Has) {
				return reader, l, nil
			}
			reader.Close()
			err = fault.Invalid("file", "the header lacks prefix or country; its other columns are %.200q", strings.Join(reader.Ignored(), ", "))
		}
		if l == countryList || (l == marketGrid && namesCategories(ctx, file)) {
			lacks = err
		}
	}
	return nil, 0, lacks
}

func namesCategories(ctx context.Context, file sheet.File) bool {
	top, err := sheet.Peek(ctx, file)
	return err == nil && top.Guess(sheet.Column{Name: categoryColumns[0], Aliases: categoryColumns[1:]}) != ""
}

// checkDefaults refuses a file whose direction, channel or currency is in neither a column nor an option.
func (o Options) checkDefaults(reader *sheet.Reader) error {
	var absent, examples []string
	for _, fallback := range []struct{ name, given, example string }{
		{"direction", string(o.Direction), "outbound"}, {"channel", string(o.Channel), "sms"}, {"currency", string(o.Currency), "USD"},
	} {
		if fallback.given == "" && !reader.Has(fallback.name) {
			absent, examples = append(absent, fallback.name), append(examples, fallback.name+"="+fallback.example)
		}
	}
	if len(absent) == 0 {
		return nil
	}
	return fault.Invalid(absent[0], "the header lacks %s; add the column, or give a value for the whole file, such as %s",
		strings.Join(absent, ", "), strings.Join(examples, " and "))
}
