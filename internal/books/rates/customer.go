package rates

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
)

// narrowToCustomer narrows a list to what prices the filter's account: its own card, and in
// its currency what that leaves of the default card. The prices that its own replace stay unseen.
func (f Filter) narrowToCustomer(ctx context.Context, q postgres.Querier, where *postgres.Where, now time.Time) error {
	prefixes, err := postgres.Select[string](ctx, q, `
		SELECT DISTINCT usual.prefix FROM (SELECT DISTINCT prefix FROM rates WHERE account = $1 AND country <> '') own
		JOIN rates usual ON usual.account = '' AND usual.country = '' AND usual.prefix >= own.prefix AND usual.prefix < own.prefix || ':'`, f.Account)
	countries := map[string]address.Country{}
	for _, prefix := range prefixes {
		countries[prefix] = onlyCountryOf(prefix)
	}
	where.AndIf(f.State == "", "coalesce(ends > ?, true)", now)
	where.And("account IN ('', ?) AND currency = (SELECT currency FROM accounts WHERE id = ?)", f.Account, f.Account)
	where.And(`account <> '' OR NOT EXISTS (
		SELECT FROM rates own
		WHERE own.account = ? AND own.prefix = ANY (ARRAY(SELECT left(rates.prefix, n) FROM generate_series(0, length(rates.prefix)) n))
			AND own.country IN ('', rates.country, ?::jsonb ->> rates.prefix)
			AND (own.direction, own.currency, `+folded("own.channel")+`) = (rates.direction, rates.currency, `+folded("rates.channel")+`)
			AND `+folded("own.category")+` IN ('', `+folded("rates.category")+`, `+foldedBase("rates.category")+`)
			AND own.removed IS NULL AND coalesce(own.starts <= ?, true))`,
		f.Account, postgres.JSON[map[string]address.Country]{V: countries}, now)
	return err
}

// Where countries share a calling code, this many digits tell them apart.
const countryDigits = 6

// onlyCountryOf is empty unless all numbers that start so are one country's.
func onlyCountryOf(prefix string) address.Country {
	country := countryOfPrefix(prefix)
	if len(prefix) >= countryDigits || len(countriesOf(address.Address("+"+prefix).CallingCode())) < 2 {
		return country
	}
	for digit := '0'; digit <= '9' && country != ""; digit++ {
		if onlyCountryOf(prefix+string(digit)) != country {
			return ""
		}
	}
	return country
}
