package rates

import (
	"cmp"
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// ParseUsage reads account, number, direction, channel, category and at. By default it is an outbound SMS, now.
func ParseUsage(r *query.Reader) Usage {
	usage := Usage{
		Account:   ident.Account(r.Text("account")),
		Outside:   optional(r, "number", func(text string) (address.Address, error) { return address.ParseTyped("number", text) }),
		Direction: cmp.Or(optional(r, "direction", parseDirection), event.Outbound),
		Channel:   cmp.Or(optional(r, "channel", ParseChannel), event.SMS),
		Category:  optional(r, "category", ParseCategory),
		At:        cmp.Or(r.Time("at"), time.Now()),
	}
	if usage.Account == "" {
		r.Fail(fault.Invalid("account", "is required; give the ID of the customer who would pay"))
	}
	if usage.Outside == "" {
		r.Fail(fault.Invalid("number", "is required; give the outside number, such as +12025550100"))
	}
	return usage
}

// Verdict is how the cards price a usage.
type Verdict struct {
	Usage
	// Fitting has the rate that wins, and then those that it beats.
	Fitting []Rate
	// Foreign would fit, but are not in the account's currency.
	Foreign []Rate
}

// Check prices a usage as intake would, in its account's currency.
func Check(ctx context.Context, q postgres.Querier, usage Usage) (verdict Verdict, err error) {
	if usage.Currency, err = accountCurrency(ctx, q, usage.Account); err != nil {
		return verdict, err
	}
	if usage.Currency == "" {
		return verdict, fault.Invalid("account", "there is no account %.80q; give its ID as the Accounts page shows it", usage.Account)
	}
	card, err := LoadCard(ctx, q, []ident.Account{usage.Account}, []address.Address{usage.Outside})
	verdict.Usage = usage
	for _, rate := range card.ranked(usage, usage.Outside.Leading(), usage.Outside.Country) {
		if rate.Currency == usage.Currency {
			verdict.Fitting = append(verdict.Fitting, rate)
		} else {
			verdict.Foreign = append(verdict.Foreign, rate)
		}
	}
	return verdict, err
}
