package smoke_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
)

func TestARunThatIsCutOffIsTidiedLater(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	name := app.Source("hook", "standard").Name()
	doomed := tester(app, "")
	doomed.DB = pgtest.Open(t, app.DatabaseURL)
	var requests atomic.Int32
	doomed.PublicURL = proxy(t, app, func(r *http.Request) {
		if requests.Add(1) == 1 {
			assert.NoError(t, source.Pause(r.Context(), app.DB, apptest.Actor, name, "maintenance"))
			assert.NoError(t, doomed.DB.Close())
		}
	})
	_, err := doomed.Run(t.Context(), apptest.Actor, name)
	require.Error(t, err)

	require.NoError(t, smoke.CloseAbandoned(t.Context(), app.DB))
	require.NotZero(t, app.Count(`rates`), "a run this young may be under way")
	require.Equal(t, 1, app.Count(`holds`))

	app.Exec(`UPDATE accounts SET created_at = now() - interval '6 minutes'`)
	require.NoError(t, smoke.CloseAbandoned(t.Context(), app.DB))
	require.Zero(t, app.Count(`rates`))
	require.Zero(t, app.Count(`events WHERE state = 'held'`))
}

func TestAHeldEventThatIsNotInTheEvidenceIsDismissedToo(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	name := app.Source("hook", "standard").Name()
	red := run(t, app, proxy(t, app, func(r *http.Request) {
		r.Header.Del(intake.SmokeHeader)
		assert.NoError(t, source.Pause(r.Context(), app.DB, apptest.Actor, name, "maintenance"))
	}), name)

	require.Equal(t, smoke.Red, red.Result)
	require.Empty(t, red.Evidence.V)
	assert.Equal(t, 1, app.Count(`events WHERE state = 'dismissed'`))
	assert.Zero(t, app.Count(`holds`))
}
