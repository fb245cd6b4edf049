package rates_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const london, toronto, washington, kingston = "+442079460000", "+14165550123", "+12025550123", "+18765550123"

// form reads a line such as "0.04 prefix=44 retroactive". It is for outbound SMS in USD unless it says otherwise.
func form(line string) rates.Form {
	words := strings.Fields(line)
	f := rates.Form{Direction: "outbound", Channel: "sms", Currency: "USD", Price: words[0]}
	fields := map[string]*string{
		"account": &f.Account, "channel": &f.Channel, "prefix": &f.Prefix, "country": &f.Country,
		"category": &f.Category, "currency": &f.Currency, "starts": &f.Starts, "replaces": &f.Replaces,
	}
	for _, word := range words[1:] {
		if name, value, named := strings.Cut(word, "="); named {
			*fields[name] = value
		} else {
			f.Retroactive = true
		}
	}
	return f
}

// set returns the last line's rate. Changes are timed to the millisecond, so it lets one pass around each.
func set(t *testing.T, db *sqlx.DB, lines ...string) (last rates.Change) {
	t.Helper()
	for _, line := range lines {
		var err error
		time.Sleep(2 * time.Millisecond)
		last, err = rates.Set(t.Context(), db, finance, form(line))
		require.NoError(t, err, line)
	}
	time.Sleep(2 * time.Millisecond)
	return last
}

func sms(to address.Address, at time.Time) rates.Usage {
	return rates.Usage{Account: "acme", Currency: "USD", Direction: event.Outbound, Channel: event.SMS, Outside: to, At: at}
}

// priceOf is what intake would charge, or why it would hold the message.
func priceOf(t *testing.T, db *sqlx.DB, usage rates.Usage) string {
	t.Helper()
	card, err := rates.LoadCard(t.Context(), db, []ident.Account{usage.Account}, []address.Address{usage.Outside})
	require.NoError(t, err)
	rate, missing := card.Find(usage)
	if missing != "" {
		return string(missing)
	}
	return rate.Price.String()
}

func TestTheMostExactPlaceWins(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	set(t, db, "0.50", "0.01 prefix=1", "0.02 country=Canada", "0.03 country=usa", "0.04 prefix=1303", "0.05 country=GB", "0.06 prefix=44",
		"0.07 country=NG", "0.08 prefix=2 account=acme", "0.09 country=FR currency=EUR")
	for to, want := range map[address.Address]string{
		toronto: "0.02", washington: "0.03", kingston: "0.01", "+13035550123": "0.04", london: "0.05",
		"+441534888888": "0.06", "+2348031234567": "0.08", "+33612345678": "0.50", "12025": "0.50",
	} {
		require.Equal(t, want, priceOf(t, db, sms(to, time.Now())), to)
	}
}

func TestTheCategoryThenItsBaseThenNone(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	set(t, db, "0.01", "0.02 category=marketing", "0.03 category=authentication", "0.04 category=Authentication-International", "0.05 category=utility prefix=44")
	for category, want := range map[string]string{
		"": "0.01", "utility": "0.01", "MARKETING": "0.02", "group_marketing": "0.02", "marketing_lite": "0.02", "telemarketing": "0.01",
		"authentication": "0.03", "authentication_international": "0.04", "Authentication International": "0.04",
	} {
		usage := sms(washington, time.Now())
		usage.Category = category
		require.Equal(t, want, priceOf(t, db, usage), category)
	}
}

func TestStoredSpellingsKeepTheirPrices(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	db.MustExec(`INSERT INTO rates (account, prefix, direction, channel, category, currency, price) VALUES
		('', '', 'outbound', 's-m-s', 'one-time', 'USD', 0.01), ('', '', 'outbound', 's-m-s', 'one_time', 'USD', 0.02),
		('', '', 'outbound', 'sms', 'marketing-lite', 'USD', 0.03)`)
	require.Equal(t, "0.03", set(t, db, "0.04 category=Marketing_Lite").Old.String())
	for category, want := range map[string]string{"one-time": "0.01", "one_time": "0.02", "marketing-lite": "0.04", "marketing_lite": "0.04"} {
		usage := sms(london, time.Now())
		usage.Category = category
		require.Equal(t, want, priceOf(t, db, usage), category)
	}
}

func TestAChangedPriceStartsNow(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	require.Nil(t, set(t, db, "0.01").Starts)
	before := time.Now()
	rise := set(t, db, "0.02")
	require.Equal(t, rates.FromNow, rise.Timing)
	again := set(t, db, "0.020")
	require.Equal(t, []any{rates.Never, rise.ID}, []any{again.Timing, again.ID})
	require.Len(t, auditDetails(t, db), 2)
	require.Equal(t, "0.01", priceOf(t, db, sms(london, before)))
	require.Equal(t, "0.02", priceOf(t, db, sms(london, time.Now())))

	set(t, db, "0.09 starts=2099-01-01", "0.02 retroactive")
	require.Equal(t, "0.02", priceOf(t, db, sms(london, before)))
	require.Equal(t, "0.09", priceOf(t, db, sms(london, before.AddDate(100, 0, 0))))
}
