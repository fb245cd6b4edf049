package web_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/browsertest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

func financeDesk(t *testing.T) (*apptest.App, *browsertest.Browser) {
	t.Parallel()
	app := apptest.Start(t)
	b := browsertest.New(t, app.URL)
	b.SignIn(app.User(auth.Finance), apptest.Password)
	return app, b
}

func TestBrowserFinanceSetsUpAnAccountAndTopsItUpOnce(t *testing.T) {
	app, b := financeDesk(t)
	for _, page := range []string{"ledger", "accounts", "numbers"} {
		b.Visit("/" + page)
		b.Audit(page + "-empty")
	}
	unnamed := apptest.Message("e1", "m1", event.Received)
	unnamed.Account = ""
	require.Equal(t, event.Held, app.Source("carrier", standard.Name).Deliver(unnamed).Outcome)

	b.Visit("/accounts?id=acme")
	b.Fill("Currency", "dollars")
	b.Click("Create account")
	b.See("is not a three-letter currency code")
	b.Fill("Currency", "usd")
	b.Click("Create account")
	b.See("Opening balance", "No spend")
	b.Audit("account-empty")
	b.Click("Edit")
	b.Fill("Name", "אקמי בע״מ")
	b.Fill("Low balance", "5")
	b.Click("Edit")
	b.See("אקמי בע״מ", "Low balance below USD 5.00")

	b.Visit("/numbers?address=%2B12025550100")
	b.Fill("Account", "acme")
	b.Click("Add number")
	app.AwaitCount(1, "entries")
	b.Audit("numbers")
	b.Visit("/payers?payer=cus_1&account=acme")
	b.Audit("payers-prefilled")
	b.Click("Add payer")
	b.Click("Remove payer")
	b.Click("Remove payer")
	b.See("Removed cus_1.", "No payers yet")
	b.Visit("/accounts?view=overdrawn")
	b.See("-0.0075")
	b.Audit("accounts")

	b.Click("acme")
	b.Click("Top up")
	form := b.Path()
	topUp := func(amount string) {
		b.Fill("amount", amount)
		b.Click("Top up")
	}
	topUp("ten")
	b.See("is not a number")
	require.Equal(t, "ten", b.Value("amount"))
	b.Audit("top-up-refused")
	b.Visit(form)
	topUp("10")
	b.Back()
	topUp("10")
	b.See("once, although the form was sent again")
	require.Equal(t, "9.9925", app.Balance(apptest.Acme))
	b.Back()
	topUp("20")
	b.See("This form has posted an entry already")
	b.Click("Open a fresh form")
	topUp("10")
	b.Click("Adjust")
	b.Fill("amount", "-17.4925")
	b.Fill("Reason", "ค่าธรรมเนียม")
	b.Click("Adjust")
	b.See("Balance USD 2.50", "Top-ups 2 20.00", "Closing balance 2.50")
	app.RequireBalanced()
}

func TestBrowserFinanceFindsRefundsAndExports(t *testing.T) {
	app, b := financeDesk(t)
	app.Account(apptest.Acme, apptest.Own)
	app.Rate(event.Outbound, event.SMS, "44", "0.04")
	carrier := app.Source("carrier", standard.Name)
	carrier.Deliver(apptest.Payment("paid", "pi_1", "0.50"))
	for i := range 52 {
		carrier.Deliver(apptest.Message(fmt.Sprint("sent-", i), fmt.Sprintf("SM%032d", i), event.Sent))
	}
	for i := range 3 {
		failed := apptest.Message(fmt.Sprint("failed-", i), fmt.Sprintf("SM%032d", 49+i), event.Failed)
		failed.Amount = new(money.Must("0"))
		carrier.Deliver(failed)
	}
	assumed := apptest.Message("sent-uk", "uk", event.Delivered)
	assumed.To, assumed.Text, assumed.Amount = "+447700900123", "", nil
	carrier.Deliver(assumed)

	b.Visit("/ledger")
	b.See("Total in USD 0.07 54 entries matching the filter", "Next page")
	require.Equal(t, http.StatusBadRequest, b.Visit("/ledger?from=yesterday"))
	require.Equal(t, "yesterday", b.Value("from"))
	b.Click("Clear filters")
	b.Fill("Event ID", "failed-0")
	b.Click("Filter")
	b.See("1 entry matching the filter")
	debits, err := ledger.List(t.Context(), app.DB, ledger.Filter{Event: "sent-49"}, query.First(1))
	require.NoError(t, err)
	b.Click(debits.Rows[0].ID.String())
	b.Click("Refund")
	b.Fill("Reason", "הלקוח התלונן")
	b.Click("Refund")
	b.See("Refunded USD 0.0075 to acme.", "This debit was refunded already")
	b.Audit("entry")

	b.Visit("/ledger?limit=8")
	b.See("55 entries")
	b.Audit("ledger")
	b.Click("Debited but failed")
	b.Click("Preview refund")
	b.See("2 debits will be refunded: USD 0.015.", "The filter matched 3 debits.")
	b.Audit("bulk-refund")
	b.Fill("Reason", "Carrier outage")
	b.Click("Refund 2 debits")
	b.See("Refunded 2 debits: USD 0.015.")

	b.Visit("/ledger?kind=refund")
	require.Regexp(t, `(?s)^id,event,.*\nent_\w+,evt_\w+,.*refund,0.0075,.*Carrier outage`, b.Fetch("Export CSV"))
	b.Visit("/accounts/acme")
	b.See("Closing balance 0.0925", "Outbound SMS +1 0.3675 0.0225 52 52", "Outbound SMS +44")
	require.Contains(t, b.Fetch("Export CSV"), "Closing balance,,,,,,,USD,0.0925")
	b.Audit("account")
	b.Click("Last month")
	b.See("Closing balance 0.00")
	app.RequireBalanced()
}

func TestBrowserFinanceImportsRates(t *testing.T) {
	app, b := financeDesk(t)
	b.Visit("/rates?direction=outbound&prefix=44&currency=USD")
	b.Audit("rates-empty")
	b.Click("Set rate")
	b.Fill("Price", "0.04")
	b.Audit("rate-form")
	b.Click("Set rate")
	b.See("+44", "USD 0.04")

	preview := func(content string) {
		path := filepath.Join(t.TempDir(), "January.csv")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		b.Upload("Rate card", path)
		b.Click("Preview")
	}
	const header = "Rates for January\r\nPrefix;Direction;Channel;Price;Currency;Country\r\n"
	b.Click("Import")
	preview(header + "+44;Outbound;SMS;0,05;USD;UK\r\n972;sideways;sms;0,1;USD;ישראל\r\n")
	b.See("sideways")
	b.Audit("rate-import-refused")
	preview(header + "+44;Outbound;SMS;0,05;USD;UK\r\n972;outbound;sms;0,1;USD;ישראל\r\n")
	b.See("2 rates: 1 new, 1 changed, 0 unchanged.", "USD 0.04 USD 0.05 +25.0%", "USD 0.15")
	b.Audit("rate-preview")
	require.Equal(t, 1, app.Count("rates WHERE price = 0.04"))
	b.Click("Confirm import")
	b.See("Imported January.csv: 1 new, 1 changed")
	b.Audit("rates")

	b.ClickIn("+972", "Delete")
	b.Click("Delete")
	b.See("Deleted the rate.")
	require.Regexp(t, `^direction,channel,prefix,price,currency,account,category,starts,country,ended\n`+
		`outbound,sms,44,0.04,USD,,,,,\S+Z\noutbound,sms,44,0.05,USD,,,\S+Z,,\n$`, b.Fetch("Export CSV"))
}
