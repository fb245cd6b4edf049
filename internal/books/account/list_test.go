package account_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestListFiltersAndPages(t *testing.T) {
	t.Parallel()
	db := pgtest.DB(t)
	_, err := db.ExecContext(t.Context(), `
		INSERT INTO accounts (id, name, currency, balance, low_balance, sandbox) VALUES
			('a', 'Acme 100%', 'USD', -1, 0, false), ('b', 'Bolt', 'USD', 4, 5, false), ('c', 'Cove', 'EUR', 5, 5, false), ('s', 'Smoke', 'USD', -1, 0, true)`)
	require.NoError(t, err)
	for filter, want := range map[account.Filter][]ident.Account{
		{}:                            {"c", "b", "a"},
		{Search: "BOLT"}:              {"b"},
		{Search: "%"}:                 {"a"},
		{View: account.ViewOverdrawn}: {"a"},
		{View: account.ViewLow}:       {"b", "a"},
	} {
		var got []ident.Account
		for page := query.First(1); ; {
			list, err := account.List(t.Context(), db, filter, page)
			require.NoError(t, err)
			got = append(got, list.Rows[0].ID)
			if page.Cursor = list.Next; list.Next == "" {
				break
			}
		}
		assert.Equal(t, want, got, "%+v", filter)
	}

	for _, number := range []string{"+12025550100", "+447700900123"} {
		_, err = account.AddNumber(t.Context(), db, audit.System, number, "a", time.Time{})
		require.NoError(t, err)
	}
	for _, typed := range []string{"+1 (202) 555-0100", "5550"} {
		numbers, err := account.ListNumbers(t.Context(), db, account.OwnedFilter{Search: typed}, query.First(5))
		require.NoError(t, err)
		require.Len(t, numbers.Rows, 1, typed)
		require.EqualValues(t, "+12025550100", numbers.Rows[0].Address)
	}
}

func TestEditChangesOnlyWhatIsGiven(t *testing.T) {
	t.Parallel()
	db := pgtest.DB(t)
	_, err := account.Create(t.Context(), db, audit.System, account.Draft{ID: "acme", Name: "Acme", Currency: "USD"})
	require.NoError(t, err)
	edited, err := account.Edit(t.Context(), db, audit.System, "acme", account.Changes{LowBalance: new("5")})
	require.NoError(t, err)
	require.Equal(t, "Acme 5.00", fmt.Sprint(edited.Name, " ", edited.LowBalance))
	require.True(t, edited.Low())
	_, err = account.Edit(t.Context(), db, audit.System, "acme", account.Changes{LowBalance: new("five")})
	require.ErrorContains(t, err, "low_balance")
}
