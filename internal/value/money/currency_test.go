package money_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/value/money"
)

func TestOnlyACurrencyThatExistsOrIsInUseIsTaken(t *testing.T) {
	t.Parallel()
	for _, code := range []string{"USD", "VES", "SLE", "ZWG", "XCG", "MRU"} {
		currency, err := money.ParseCurrency("currency", " "+strings.ToLower(code))
		require.NoError(t, err)
		require.EqualValues(t, code, currency)
	}
	for _, code := range []string{"UDS", "RMB", "DEM", "XXX"} {
		_, err := money.ParseCurrency("currency", code, "ABC")
		require.ErrorContains(t, err, `currency: there is no currency "`+code+`"`)

		kept, err := money.ParseCurrency("currency", code, money.Currency(code))
		require.NoError(t, err)
		stated, err := money.ParseAnyCurrency("currency", code)
		require.NoError(t, err)
		require.Equal(t, []string{code, code}, []string{string(kept), string(stated)})
	}
}

func TestASymbolNamesACurrencyOnlyIfItHasOneMeaning(t *testing.T) {
	t.Parallel()
	for symbol, want := range map[string]money.Currency{
		"$US": "USD", "US$": "USD", "us $": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "A$": "AUD", "R$": "BRL",
		"$": "", "¥": "", "kr": "", "": "",
	} {
		currency, known := money.CurrencyOfSymbol(symbol)
		require.Equal(t, want, currency, symbol)
		require.Equal(t, want != "", known, symbol)
	}
}
