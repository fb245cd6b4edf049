package migrations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
)

// The fixture's two held events get the past that release 1 would have given them.
const rulingsInRelease1 = `
	INSERT INTO audit_log (actor, action, subject, detail)
	SELECT 'operator@example.test', 'event.dismiss', event, 'a test message' FROM holds WHERE reason = 'unknown_account';
	UPDATE events SET state = 'dismissed', dismissal = 'a test message' WHERE id IN (SELECT event FROM holds WHERE reason = 'unknown_account');
	DELETE FROM holds WHERE reason = 'unknown_account';

	INSERT INTO audit_log (actor, action, subject, detail) SELECT 'operator@example.test', 'event.assign', event, 'to demo-clinic' FROM holds;
	UPDATE holds SET assigned = 'demo-clinic';
	UPDATE deliveries SET origin = 'reconciliation' WHERE provider_event_id = 'demo-ticket' AND outcome = 'accepted'`

func TestTheFirstReleasesRulingsCoverTheirMessagesAndItsLogsAmountsAreCosts(t *testing.T) {
	t.Parallel()
	databaseURL := restore(t, "testdata/release-1.sql.gz")
	released := pgtest.Open(t, databaseURL)
	released.MustExec(rulingsInRelease1)
	amount, err := postgres.Get[string](t.Context(), released, `SELECT facts ->> 'amount' FROM events WHERE provider_event_id = 'demo-ticket'`)
	require.NoError(t, err)

	app := upgrade(t, databaseURL)
	require.Equal(t, 1, app.Count("rulings JOIN events e ON subject_id = message_id WHERE rulings.dismissal = 'a test message' AND state = 'dismissed'"))
	require.Equal(t, 1, app.Count("rulings JOIN holds ON waits_for = message_id WHERE account = 'demo-clinic'"))
	require.Equal(t, 1, app.Count("events WHERE facts ->> 'cost' = $1 AND facts ->> 'cost_currency' = 'USD' AND facts -> 'amount' IS NULL", amount))
	require.Equal(t, []string{"49.8412", "23.4828"}, []string{app.Balance("demo-bakery"), app.Balance("demo-clinic")})
	app.RequireBalanced()
}
