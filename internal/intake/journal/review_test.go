package journal_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

func TestReviewingAConflictCoversItsRetriesOnly(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	from, sample := app.Source("main", "standard"), apptest.Message("e1", "m1", event.Sent)
	accepted := from.Deliver(sample)
	sample.Text = "Second"
	conflict := from.Deliver(sample)
	from.Deliver(sample)
	sample.Text = "Third"
	other := from.Deliver(sample)

	marked, err := journal.Review(t.Context(), app.DB, apptest.Actor, conflict.Delivery, "a template changed")
	require.NoError(t, err)
	require.Equal(t, 2, marked)
	open, err := journal.ListConflicts(t.Context(), app.DB, journal.ConflictFilter{State: journal.Unreviewed}, query.First(10))
	require.NoError(t, err)
	require.Len(t, open.Rows, 1)
	require.Equal(t, other.Delivery, open.Rows[0].ID)

	_, err = journal.Review(t.Context(), app.DB, apptest.Actor, conflict.Delivery, "")
	require.ErrorContains(t, err, "reviewed already")
	_, err = journal.Review(t.Context(), app.DB, apptest.Actor, accepted.Delivery, "")
	require.True(t, fault.Is(err, fault.KindConflict), "%v", err)
	require.Equal(t, 1, app.Count(`audit_log WHERE action = 'conflict.review' AND detail = 'a template changed'`))
}

func TestAReviewedFlawStaysReviewed(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	from, sample := app.Source("main", "standard"), apptest.Message("e1", "m1", event.Sent)
	sample.To = ""
	_, err := journal.Review(t.Context(), app.DB, apptest.Actor, from.Deliver(sample).Delivery, "they know")
	require.NoError(t, err)
	from.Deliver(sample)
	sample.EventID = "e2"
	from.Deliver(sample)
	require.Equal(t, 2, app.Count(`deliveries WHERE outcome = 'rejected_malformed' AND review_note = 'they know'`))
	require.Equal(t, 1, app.Count(`deliveries WHERE reviewed_at IS NULL`))
}
