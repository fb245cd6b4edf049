package migrations_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestNotificationsKeepTheirIDsAndOrder(t *testing.T) {
	old := openRelease(t)
	to, sent, waiting := ident.New[outbox.DestinationID](), ident.New[outbox.NotificationID](), ident.New[outbox.NotificationID]()
	old.MustExec(`
		INSERT INTO destinations (id, name, format, types, url, sealed_url, sealed_secret, disabled)
		VALUES ($1, 'CRM', 'standard', '{ledger.posted}', 'https://crm.example.com', '', '', true)`, to)
	for id, state := range map[outbox.NotificationID]destination.State{sent: destination.Sent, waiting: destination.Waiting} {
		old.MustExec(`
			INSERT INTO notifications (id, destination, type, event, occurred_at, data, has_text, state)
			SELECT $1, $2, 'ledger.posted', id, now(), '{"kind": "debit"}', false, $3 FROM events WHERE provider_event_id = 'demo-ticket'`, id.String(), to, state)
	}
	app := old.upgrade()

	listed, err := destination.ListNotifications(t.Context(), app.DB, destination.Filter{Destination: to}, query.Page{Limit: 10})
	require.NoError(t, err)
	require.Len(t, listed.Rows, 2)
	require.Equal(t, []outbox.NotificationID{waiting, sent}, []outbox.NotificationID{listed.Rows[0].ID, listed.Rows[1].ID})
	found, err := destination.GetNotification(t.Context(), app.DB, waiting)
	require.NoError(t, err)
	require.Equal(t, destination.Waiting, found.State)
	var data map[string]string
	require.NoError(t, json.Unmarshal(found.Data, &data))
	require.Subset(t, data, map[string]string{"kind": "debit", "provider_event_id": "demo-ticket"})
}
