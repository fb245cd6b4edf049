package money_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/value/money"
)

func TestAmountsHaveTwoDecimalsAndNoZerosBeyond(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"2.5": "2.50", "-0.00750": "-0.0075", "10": "10.00", "0": "0.00", "-0": "0.00", " +.5 ": "0.50",
		"7.5e-3": "0.0075", "1E2": "100.00", "0.00000001": "0.00000001", "1.0000000000": "1.00",
		"999999999999999.99999999": "999999999999999.99999999",
	} {
		amount, err := money.Parse("amount", typed)
		require.NoError(t, err)
		require.Equal(t, want, amount.String())
	}
}

func TestAnAmountIsRefusedRatherThanRounded(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"": "is required", "0.123456789": "more than 8 decimal places", "1e-9": "more than 8 decimal places", "1e15": "too large",
		"1,50": "not a number", "NaN": "not a number", "1e999999999": "not a number", strings.Repeat("9", 1000): "not a number",
	} {
		_, err := money.Parse("amount", typed)
		require.ErrorContains(t, err, "amount: ")
		require.ErrorContains(t, err, want)
	}
}
