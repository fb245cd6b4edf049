package rates_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/rates"
)

func dearerPrices(hidden rates.Hidden) string {
	var prices []string
	for _, hiding := range hidden.Hidings {
		prices = append(prices, hiding.Dearer.Price.String())
	}
	return strings.Join(prices, " ")
}

func TestAPreviewNamesTheDearerRatesThatItHides(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	set(t, db, "0.20", "0.90 country=NG", "0.30 country=NG", "0.01 country=US", "0.04 country=CA", "0.06 country=GB", "0.07 category=marketing",
		"0.40 prefix=4915", "0.41 prefix=49 account=acme", "0.80 country=FR currency=EUR", "0.85 country=FR channel=mms", "0.50 country=ES starts=2099-01-01")
	for line, want := range map[string]string{
		"0.02 account=acme":                    "0.50 0.30 0.07 0.06 0.04",
		"0.35 account=acme":                    "0.50",
		"0.02 account=acme prefix=1":           "0.07 0.04",
		"0.02 account=acme country=NG":         "",
		"0.02 prefix=33":                       "0.07",
		"0.02 prefix=33 category=marketing":    "",
		"0.02 prefix=447":                      "0.06",
		"0.02 prefix=2348":                     "0.30",
		"0.02 prefix=1416":                     "0.04",
		"0.02 prefix=1202":                     "",
		"0.02 prefix=44":                       "0.07",
		"0.02 account=acme prefix=49":          "0.40 0.07",
		"0.02 account=acme prefix=2 ":          "0.30 0.07",
		"0.02 account=acme channel=rcs":        "",
		"0.02 category=marketing_lite":         "",
		"0.02 prefix=234 category=utility":     "",
		"0.02 prefix=23480 category=marketing": "0.30",
	} {
		f := form(line)
		plan, err := rates.PreviewForm(t.Context(), db, f)
		require.NoError(t, err)
		require.Equal(t, want, dearerPrices(plan.Hidden), line)

		file := fmt.Sprintf("direction,channel,prefix,country,price,currency,account,category\noutbound,%s,%s,%s,%s,USD,%s,%s",
			f.Channel, f.Prefix, f.Country, f.Price, f.Account, f.Category)
		summary, err := rates.Preview(t.Context(), db, strings.NewReader(file), rates.Options{})
		require.NoError(t, err)
		require.Equal(t, want, dearerPrices(summary.Hidden), line)
	}
}

func TestAFileCanHideItsOwnRates(t *testing.T) {
	t.Parallel()
	summary := importWith(t, withAcme(t), "account,prefix,price\nacme,,0.01\n,234,0.30\n,44,0.04\nacme,44,0.03", outboundSMS)
	require.Equal(t, "0.30", dearerPrices(summary.Hidden))
}
