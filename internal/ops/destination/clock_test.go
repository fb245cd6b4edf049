package destination_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
)

// Each time here is what a clock that was ahead would have left behind.
func TestNothingWaitsForAClockThatHasComeBack(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	app.Stop()
	for _, ahead := range []string{
		`UPDATE notifications SET due_at = now() + interval '40 days' WHERE destination = $1`,
		`UPDATE notifications SET due_at = now() + interval '6 minutes' WHERE destination = $1`,
		`UPDATE notifications SET due_at = now() + interval '41 days', tries = 17 WHERE destination = $1`,
		`UPDATE destinations SET paused_until = now() + interval '40 days' WHERE id = $1`,
		`UPDATE destinations SET free_at = now() + interval '40 days', lease = 'lost' WHERE id = $1`,
	} {
		crm := listen(t, app, destination.Draft{})
		backlog(app, crm, 2)
		app.Exec(ahead, crm.ID)
	}
	backingOff := listen(t, app, destination.Draft{})
	failedForHours(app, backingOff, 2)
	apptest.Start(t, apptest.On(app.Database.URL))
	app.AwaitCount(10, `notifications WHERE state = 'sent'`)
	require.Empty(t, backingOff.heard())
}

func TestOnlyAWeekOfCountedHoursGivesUp(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	app.Stop()
	crm, staff := listen(t, app, destination.Draft{}), listen(t, app, destination.Draft{Types: []string{"destination.gave_up"}})
	backlog(app, crm, 2)
	givenUpAfter := func(passed string) int {
		app.Exec(`UPDATE destinations SET checked_at = checked_at - $1::interval`, passed)
		app.Exec(`UPDATE notifications SET due_at = due_at - $1::interval`, passed)
		require.NoError(t, destination.GiveUpOverdue(t.Context(), app.DB))
		return app.Count(`notifications WHERE state = 'failed'`)
	}
	app.Exec(`UPDATE destinations SET failures = 40 WHERE id = $1`, crm.ID)
	require.Zero(t, givenUpAfter("40 days"), "the clock has stepped, or the server was off")
	require.Zero(t, givenUpAfter("1 hour"))

	app.Exec(`UPDATE destinations SET stalled_hours = 7 * 24 WHERE id = $1`, crm.ID)
	app.Exec(`UPDATE notifications SET due_at = now() WHERE id = (SELECT id FROM notifications ORDER BY id DESC LIMIT 1)`)
	require.Equal(t, 1, givenUpAfter("40 days"), "the one that was overdue before the step")
	require.Equal(t, 1, givenUpAfter("3 seconds"))
	require.Equal(t, 2, givenUpAfter("1 hour"))
	require.Equal(t, []outbox.Type{outbox.DestinationGaveUp}, queued(t, app, staff))
	require.Equal(t, 1, app.Count(`audit_log WHERE action = 'destination.give_up'`))
}
