package destination

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// providerIDs are the members that staff's data has beyond what was queued.
type providerIDs struct {
	Event           ident.Event  `db:"id" json:"-"`
	Source          ident.Source `db:"source" json:"source"`
	ProviderEventID string       `db:"provider_event_id" json:"provider_event_id"`
	MessageID       *string      `db:"message_id" json:"message_id,omitempty"`
	PaymentID       *string      `db:"payment_id" json:"payment_id,omitempty"`
}

// addProviderIDs completes staff's data as it is read, so that intake is spared the work and an erasure has one place to change.
func addProviderIDs(ctx context.Context, q postgres.Querier, all []Notification) error {
	var events []ident.Event
	for _, n := range all {
		if n.ForStaff && n.Event != "" {
			events = append(events, n.Event)
		}
	}
	if len(events) == 0 {
		return nil
	}
	known, err := postgres.SelectBy(ctx, q, func(row providerIDs) ident.Event { return row.Event }, `
		SELECT id, source, provider_event_id,
			CASE WHEN payment IS NULL THEN subject_id END AS message_id, CASE WHEN payment IS NOT NULL THEN subject_id END AS payment_id
		FROM events WHERE id = ANY ($1)`, postgres.Array(events))
	if err != nil {
		return err
	}
	for i, n := range all {
		if ids, found := known[n.Event]; found && n.ForStaff {
			more, err := json.Marshal(ids)
			if err != nil {
				return err
			}
			// Both are objects, and neither is empty.
			all[i].Data = slices.Concat(bytes.TrimSuffix(n.Data, []byte("}")), []byte(","), more[1:])
		}
	}
	return nil
}
