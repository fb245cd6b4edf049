package movein_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider/standard"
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

// saved returns a workbook that LibreOffice wrote.
func saved(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(content)
}

// The workbook has a merged title, acme's two rows merged with the balance =1000.1-1000,
// a balance that is shown as 0.01, a SUBTOTAL named Americas, and a grand total.
func TestAWorkbookWithMergedCellsFormulasAndTotals(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	summary := mustImport(t, app, movein.Accounts, saved(t, "accounts.xlsx"))
	assert.Equal(t, []string{"0.10", "0.00795", "7.00"}, []string{app.Balance("acme"), app.Balance("Total Telecom"), app.Balance("globex")})
	assert.Equal(t, []int{3, 2}, []int{app.Count("accounts"), app.Count("numbers WHERE account = 'acme'")})
	assert.Equal(t, []string{
		`sheet "Books", row 6: Americas, USD, 0.10795`, `sheet "Books", row 8: Grand total, USD, 7.10795`,
	}, summary.PassedOver)

	// Here a balance and an amount are each merged over the rows of acme and globex.
	merged := saved(t, "merged-amount.xlsx")
	const readings = "is merged with row 2, so it could be the amount of each row or of all of them together"
	assert.Contains(t, refusal(t, app, movein.Accounts, merged), `row 3, column "balance": "0.1" `+readings)
	assert.Contains(t, refusal(t, app, movein.Adjustments, merged), `row 3, column "amount": "-5" `+readings)
	assert.Equal(t, 3, app.Count("entries"))
}

func TestEveryImportPassesOverATotal(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Source("carrier", standard.Name)
	for _, test := range []struct {
		kind       movein.Kind
		file, want string
	}{
		{movein.Accounts, "account,name,currency,opening_balance\nacme,,USD,5\ntotal,Oil Company,USD,6\nTotal,,USD,11\n", "row 4: Total, USD, 11"},
		{movein.Adjustments, "account,amount,reference\nacme,-1,r1\ntotal,-1,r2\nTotal,-2,2 rows\n", "row 4: Total, -2, 2 rows"},
		{movein.Settled, "source,message_id\ncarrier,m1\ncarrier,m2\nTotal,2\n", "row 4: Total, 2"},
	} {
		summary := mustImport(t, app, test.kind, test.file)
		assert.Equal(t, []int{2, 2}, []int{summary.Rows, summary.New}, test.kind)
		assert.Equal(t, []string{test.want}, summary.PassedOver)
	}
	assert.Equal(t, []string{"4.00", "5.00"}, []string{app.Balance("acme"), app.Balance("total")})
	assert.Equal(t, 2, app.Count("accounts"))
}
