package intake_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestAFirstDeliveryHasNoRowAndReadsLikeAnyOther(t *testing.T) {
	t.Parallel()
	r := start(t)
	sample := message("e1", "m", event.Sent)
	first := r.expect("accepted", sample)
	again := r.expect("duplicate event_id", sample)
	require.Equal(t, 1, r.Count("delivery_rows"))

	listed, err := journal.ListDeliveries(t.Context(), r.DB, journal.DeliveryFilter{Event: first.Event}, query.First(5))
	require.NoError(t, err)
	require.Len(t, listed.Rows, 2)
	stored, folded := listed.Rows[0], listed.Rows[1]
	require.Equal(t, again.Delivery, stored.ID)
	request, err := journal.RequestOf(t.Context(), r.DB, folded)
	require.NoError(t, err)
	stored.ID, stored.Outcome, stored.Signal, stored.Request, stored.ReceivedAt = first.Delivery, event.Accepted, "", request.ID, request.ReceivedAt
	require.Equal(t, stored, folded)
}
