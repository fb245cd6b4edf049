package rates

import (
	"regexp"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Options say how to read a file of rates. The first four are defaults for columns that it lacks.
type Options struct {
	Direction event.Direction
	Channel   event.Channel
	Currency  money.Currency
	Starts    *time.Time
	// Markup is added to every price, in percent.
	Markup decimal.Decimal
	// Highest takes the highest of a corridor's prices, where they would otherwise be refused.
	Highest     bool
	Retroactive bool
}

// OptionNames are what ParseOptions reads.
var OptionNames = []string{"direction", "channel", "currency", "starts", "markup", "several", "retroactive"}

// ParseOptions reads OptionNames.
func ParseOptions(r *query.Reader) Options {
	options := Options{
		Starts:      startsAt(r.Time("starts")),
		Highest:     query.OneOf(r, "several", []string{"highest"}) != "",
		Retroactive: ParseRetroactive(r),
	}
	options.Direction = optional(r, "direction", parseDirection)
	options.Channel = optional(r, "channel", ParseChannel)
	options.Currency = optional(r, "currency", parseAnyCurrency)
	options.Markup = optional(r, "markup", parseMarkup)
	return options
}

// ParseRetroactive reads whether a change is for all time.
func ParseRetroactive(r *query.Reader) bool {
	return query.OneOf(r, "retroactive", []string{"true", "false"}) == "true"
}

// A comma is left out, as 1,000 has two readings.
var markupShape = regexp.MustCompile(`^([+-]?\d{1,4}(?:\.\d{1,6})?) ?%?$`)

func parseMarkup(text string) (decimal.Decimal, error) {
	if match := markupShape.FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		if percent := decimal.RequireFromString(match[1]); percent.GreaterThan(decimal.NewFromInt(-100)) {
			return percent, nil
		}
	}
	return decimal.Zero, fault.Invalid("markup", "%.40q is not a percentage above -100 and below 10000, such as 20 or 12.5", text)
}

// markUp is exact, and then rounded to the places that an amount has, halves up.
func (o Options) markUp(price money.Amount) (money.Amount, error) {
	if o.Markup.IsZero() {
		return price, nil
	}
	exact := price.Decimal().Add(price.Decimal().Mul(o.Markup).Shift(-2))
	return money.Parse("price", exact.Round(money.MaxPlaces).String())
}
