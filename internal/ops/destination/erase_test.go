package destination_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/ops/erasure"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestAnErasedNotificationNamesItsMessagesNewThread(t *testing.T) {
	t.Parallel()
	app, gateway := start(t)
	staff := listen(t, app, destination.Draft{Types: []string{"message.received"}})
	gateway.Deliver(apptest.Message("carrier-event", "carrier-message", event.Received))
	before := staff.await(1)[0]
	_, err := erasure.Erase(t.Context(), app.DB, apptest.Actor, erasure.Request{Address: string(apptest.Outside)}, "asked")
	require.NoError(t, err)

	thread, err := postgres.Get[ident.Thread](t.Context(), app.DB, `SELECT thread FROM messages`)
	require.NoError(t, err)
	require.NotEqual(t, thread.String(), before.Data["thread"])
	erased, err := destination.GetNotification(t.Context(), app.DB, outbox.NotificationID(before.id))
	require.NoError(t, err)
	var data map[string]any
	require.NoError(t, json.Unmarshal(erased.Data, &data))
	require.Subset(t, data, map[string]any{"id": before.Data["id"], "thread": thread.String(), "text": "", "text_erased": true, "source": "gateway"})
	require.Contains(t, data["from"], "erased-")
}
