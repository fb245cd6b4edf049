package verify_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestFourTimesTheBooksTakeAboutFourTimesTheReading(t *testing.T) {
	app, hook := trading(t)
	rowsReadWith := func(first, last int) int {
		var samples []provider.Sample
		for n := first; n < last; n++ {
			id := fmt.Sprint("more", n)
			samples = append(samples, apptest.Payment("paid-"+id, id, "5"), apptest.Message("sent-"+id, id, event.Sent))
		}
		hook.DeliverAll(samples)
		app.Exec(`ANALYZE entries`)
		return pgtest.RowsRead(t, app.DB, func(tx *postgres.Tx) error { return verify.Examine(t.Context(), app.DB, tx) })
	}
	few := rowsReadWith(0, 50)
	require.Positive(t, few)
	require.Less(t, rowsReadWith(50, 200), 6*few)
}
