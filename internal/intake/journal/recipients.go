package journal

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Recipient is the key that an event has stated for one recipient of a group's message.
type Recipient struct {
	event.Key
	Bare string `db:"bare"`
}

// Recipients returns those, in any namespace, of the messages with these bare IDs.
func Recipients(ctx context.Context, q postgres.Querier, bare []string) ([]Recipient, error) {
	if len(bare) == 0 {
		return nil, nil
	}
	// With any further condition on events, the planner would read them all for it.
	return postgres.Select[Recipient](ctx, q, `
		SELECT DISTINCT bare, namespace, subject_id AS id FROM unnest($1::text[]) bare
		JOIN events ON subject_id > bare || ':' AND subject_id < bare || ';'`, postgres.Array(bare))
}
