package period_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/monthend/period"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
)

func TestAReportReadsNoEarlierEntriesForAQuietAccount(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account("new")
	app.History("quiet", 1000)
	app.History("busy", 4000)
	app.Exec(`ANALYZE entries`)
	today := query.Window{From: time.Now().Add(-time.Hour), To: time.Now().Add(time.Hour)}
	read := pgtest.RowsRead(t, app.DB, func(tx *postgres.Tx) error {
		lines, err := period.LedgerLines(t.Context(), tx, today)
		var balances []string
		for _, line := range lines {
			balances = append(balances, line.Opening.String()+" "+line.Closing.String())
		}
		assert.Equal(t, []string{"-30.00 -30.00", "0.00 0.00", "-7.50 -7.50"}, balances)
		return err
	})
	assert.Less(t, read, 100)
}
