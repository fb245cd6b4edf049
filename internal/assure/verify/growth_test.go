package verify_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestFourTimesTheBooksTakeAboutFourTimesTheReading(t *testing.T) {
	app, hook := trading(t)
	rowsReadWith := func(first, last int) (read int) {
		var samples []provider.Sample
		for n := first; n < last; n++ {
			id := fmt.Sprint("more", n)
			samples = append(samples, apptest.Payment("paid-"+id, id, "5"), apptest.Message("sent-"+id, id, event.Sent))
		}
		hook.DeliverAll(samples)
		app.Exec(`ANALYZE entries`)
		const rowsRead = `SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::integer FROM pg_stat_xact_user_tables`
		require.NoError(t, postgres.InScratchSnapshot(t.Context(), app.DB, "counting", func(tx *postgres.Tx) error {
			before, err := postgres.Get[int](t.Context(), tx, rowsRead)
			require.NoError(t, err)
			require.NoError(t, verify.Examine(t.Context(), app.DB, tx))
			after, err := postgres.Get[int](t.Context(), tx, rowsRead)
			read = after - before
			return err
		}))
		return read
	}
	few := rowsReadWith(0, 50)
	require.Positive(t, few)
	require.Less(t, rowsReadWith(50, 200), 6*few)
}
