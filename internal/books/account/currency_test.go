package account_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/review"
	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestAnAccountThatWasStoredInAnUnlistedCurrencyStillWorks(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	_, err := account.Create(t.Context(), app.DB, apptest.Actor, account.Draft{ID: "acme", Currency: "UDS"})
	require.ErrorContains(t, err, `there is no currency "UDS"`)

	_, err = app.DB.ExecContext(t.Context(), `INSERT INTO accounts (id, name, currency) VALUES ('acme', 'Acme', 'UDS')`)
	require.NoError(t, err)
	edited, err := account.Edit(t.Context(), app.DB, apptest.Actor, apptest.Acme, account.Changes{Name: new("Acme Ltd")})
	require.NoError(t, err)
	require.Equal(t, "Acme Ltd", edited.Name)
	_, err = review.SetThreshold(t.Context(), app.DB, apptest.Actor, review.ThresholdForm{Currency: "UDS", Amount: "100"})
	require.NoError(t, err)

	payment := apptest.Payment("e1", "p1", "10")
	payment.Currency = "UDS"
	require.Equal(t, event.Accepted, app.Source("carrier", standard.Name).Deliver(payment).Outcome)
	require.Equal(t, "10.00", app.Balance(apptest.Acme))
}
