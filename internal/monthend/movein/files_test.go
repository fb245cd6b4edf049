package movein_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/monthend/movein"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
)

func refusal(t *testing.T, app *apptest.App, kind movein.Kind, file string) string {
	t.Helper()
	_, err := movein.Import(t.Context(), app.DB, apptest.Actor, kind, strings.NewReader(file))
	require.Error(t, err)
	return err.Error()
}

func TestACurrencyThatDoesNotExistOpensNoAccountButKeepsItsOwn(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	const header, cause = "account,currency,opening_balance\n", `row 2, column "currency": there is no currency "UDS"`
	assert.Contains(t, refusal(t, app, movein.Accounts, header+"new,UDS,5\n"), cause)

	_, err := app.DB.ExecContext(t.Context(), `INSERT INTO accounts (id, name, currency) VALUES ('old', 'Old', 'UDS')`)
	require.NoError(t, err)
	assert.Contains(t, refusal(t, app, movein.Accounts, header+"new,UDS,5\n"), cause)
	mustImport(t, app, movein.Accounts, header+"old,UDS,5\nmeta,$US,$US 2\ncaracas,VES,3 VES\n")
	mustImport(t, app, movein.Adjustments, "account,amount,currency,reference\nold,-1,uds,r\nmeta,US$1,US$,r\n")
	assert.Equal(t, []string{"4.00", "3.00", "3.00"}, []string{app.Balance("old"), app.Balance("meta"), app.Balance("caracas")})
	assert.Equal(t, 1, app.Count("accounts WHERE id = 'meta' AND currency = 'USD'"))
}
