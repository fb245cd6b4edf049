package web_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/value/event"
)

func TestBrowserFinancePostponesAndRemovesRates(t *testing.T) {
	app, b := financeDesk(t)
	app.Rate(event.Outbound, event.SMS, "44", "0.03")
	b.Visit("/rates")
	b.Click("Change")
	b.Fill("Price", "0.04")
	b.Click("Set rate")
	b.See("Set the rate to USD 0.04, from now.")
	b.ClickIn("USD 0.04", "Change")
	b.Fill("Price", "0.05")
	b.Fill("Starts (UTC)", "2099-02-01T00:00")
	b.Click("Set rate")
	b.ClickIn("USD 0.05", "Change")
	b.Fill("Starts (UTC)", "2099-03-01T00:00")
	b.Fill("Country", "Atlantis")
	b.Click("Set rate")
	b.See("is not one country")
	b.Fill("Country", "")
	b.Click("Preview")
	b.See("would be USD 0.05 from 2099-03-01 00:00:00 UTC, in place of 0.04 (+25.0%)")
	b.Audit("rate-change")
	b.Click("Set rate")
	b.See("Upcoming 2099-03-01", "In force", "Ended")
	b.NotSee("2099-02-01")
	b.Audit("rates-history")

	b.ClickIn("USD 0.04", "Delete")
	b.Tick("It was a mistake: remove it for past messages too", true)
	b.Audit("rate-delete")
	b.Click("Delete")
	b.See("In force The beginning")
	require.Equal(t, 2, app.Count("rates"))
}

func TestBrowserFinanceMendsAGapAndChecksAPrice(t *testing.T) {
	app, b := financeDesk(t)
	app.Account("acme", "+14165550123")
	app.Rate(event.Outbound, event.SMS, "1", "0.01")
	app.Rate(event.Outbound, event.SMS, "234", "0.30")
	b.Visit("/accounts/acme")
	b.See("No rate in USD covers inbound SMS on +14165550123 (Canada).")
	b.Audit("account-no-rate")
	b.Click("Set the inbound rate")
	b.Fill("Price", "0.005")
	b.Click("Set rate")
	b.Visit("/accounts/acme")
	b.NotSee("no rate for it")

	b.Visit("/rates/new?account=acme&currency=USD&price=0.02")
	b.Click("Set rate")
	b.See("acme’s own rate for any address (USD 0.02) overrides the default card’s rate for +234 (USD 0.30)")
	b.Audit("rate-hides")
	require.Zero(t, app.Count("rates WHERE account = 'acme'"))
	b.Click("Set rate")

	b.Fill("Outside number", "+234 803 123 4567")
	b.Click("Check price")
	b.See("An outbound SMS message to +2348031234567 (Nigeria) costs acme USD 0.02 a segment, by acme’s own rate for any address.",
		"Overridden by the account’s own card Default Outbound SMS +234")
	b.Audit("rate-check")
	b.Fill("Channel", "mms")
	b.Click("Check price")
	b.See("No rate in USD matches an outbound MMS message to +2348031234567 (Nigeria) for acme.")
	b.Audit("rate-check-none")
	b.Fill("Customer’s account", "acne")
	b.Click("Check price")
	b.See("no account")
}

func TestBrowserFinanceImportsAProvidersList(t *testing.T) {
	app, b := financeDesk(t)
	path := filepath.Join(t.TempDir(), "prices.csv")
	preview := func(several, price string) {
		list := "ISO,Country,Description,Price / msg\n,Unknown,Ships,0.9\nCA,Canada,One,0.01\nNG,Nigeria,One,0.2\nNG,Nigeria,Two," + price + "\n"
		require.NoError(t, os.WriteFile(path, []byte(list), 0o600))
		b.Upload("Rate card", path)
		b.Fill("Direction", "Outbound")
		b.Fill("Channel", "sms")
		b.Fill("Currency", "USD")
		b.Fill("Markup (%)", "10")
		b.Fill("Several prices for one corridor", several)
		b.Click("Preview")
	}
	b.Visit("/rates/import")
	preview("Refuse the file", "0.3")
	b.See("several=highest")
	b.Audit("rate-list-refused")
	preview("Take the highest", "0.3")
	b.Click("Confirm import")
	b.See("2 new, 0 changed, 0 unchanged. 1 row skipped.", "USD 0.33")

	b.Click("Import")
	preview("Take the highest", "3")
	b.See(`Row 2 "Unknown" is not a country`, "On import USD 0.33 USD 3.30 +900.0% Large change")
	b.Audit("rate-list-preview")
	require.Equal(t, 2, app.Count("rates"))
}
