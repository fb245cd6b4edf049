package rates_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/rates"
)

func TestCheckRanksTheRatesInForce(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	set(t, db, "0.50", "0.01 prefix=1", "0.02 country=CA", "0.03 country=CA starts=2020-01-01", "0.04 country=US", "0.05 prefix=1416 currency=EUR")
	for parameters, want := range map[string]string{"": "0.03 0.01 0.50 ", "&at=2019-01-01": "0.02 0.01 0.50 ", "&direction=inbound": ""} {
		verdict, err := rates.Check(t.Context(), db, readQuery(t, "account=acme&number=%2B1+416+555+0123"+parameters, rates.ParseUsage))
		require.NoError(t, err)
		var got string
		for _, rate := range verdict.Fitting {
			got += rate.Price.String() + " "
		}
		require.Equal(t, want, got)
		require.Equal(t, want != "", len(verdict.Foreign) == 1)
	}
	_, err := rates.Check(t.Context(), db, readQuery(t, "account=acne&number=12345", rates.ParseUsage))
	require.ErrorContains(t, err, `there is no account "acne"`)
}

func TestGapsFollowAnAccountsNumbers(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	gaps := func() string {
		found, err := rates.Gaps(t.Context(), db, "acme", "USD")
		require.NoError(t, err)
		return fmt.Sprint(found)
	}
	require.Equal(t, "[]", gaps())
	db.MustExec(`INSERT INTO tenures (address, account) SELECT unnest(ARRAY[$1, $2, '+13035550123', '55555']), 'acme'`, washington, london)
	set(t, db, "0.01 country=US", "0.02 country=GB channel=whatsapp category=utility", "0.03 country=GB currency=EUR")
	require.Equal(t, "[{"+washington+" inbound sms} {55555 inbound sms}]", gaps())
	importWith(t, db, "prefix,price\n1,0", "direction=inbound&channel=sms&currency=USD")
	require.Equal(t, "[]", gaps())
}
