package story

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// ownEvent is an event of the subject at Place, and may be applied.
type ownEvent struct {
	Unapplied
	Place           int             `db:"-"`
	Namespace       event.Namespace `db:"namespace"`
	ProviderEventID string          `db:"provider_event_id"`
	Message         ident.Message   `db:"message"`
	Payment         ident.Payment   `db:"payment"`
	// About is the provider's IDs of its subject, of what it waits for, and of the payment that it refunds.
	About postgres.JSON[[]string] `db:"about"`
}

func (s subject) has(e ownEvent) bool {
	return slices.ContainsFunc(e.About.V, func(id string) bool { return slices.Contains(s.IDs, id) }) &&
		strings.HasPrefix(string(e.Type), string(s.Kind)) &&
		(e.Namespace == s.Namespace || (s.Message != "" && e.Message == s.Message) || (s.Payment != "" && e.Payment == s.Payment))
}

// eventsOf returns the subjects' events, oldest first. Where one has too many, the applied ones are the first to be left out.
// A refund, applied or not, is part of its payment's record.
func eventsOf(ctx context.Context, q postgres.Querier, of []subject) (events []ownEvent, err error) {
	named, err := postgres.Select[ownEvent](ctx, q, `
		WITH named AS MATERIALIZED (
			SELECT id, namespace, provider_event_id, subject_id, type, state, dismissal, message, payment, facts -> 'payment' ->> 'topup' AS topup
			FROM events WHERE id = ANY (ARRAY(
				SELECT id FROM events WHERE subject_id = ANY ($1::text[]) UNION SELECT event FROM holds WHERE waits_for = ANY ($1)
				UNION SELECT id FROM events WHERE `+journal.TopUp+` = ANY ($1)))),
		ranked AS (
			SELECT id, namespace, provider_event_id, type, state, dismissal, message, payment, coalesce(reason, '') AS reason, coalesce(detail, '') AS detail,
				to_json(array_remove(ARRAY[subject_id::text, waits_for::text, topup], NULL)) AS about,
				row_number() OVER (PARTITION BY subject_id, waits_for, topup, namespace, type, message, payment ORDER BY state DESC, id) AS rank
			FROM named LEFT JOIN holds ON holds.event = id)
		SELECT id, namespace, provider_event_id, type, state, dismissal, message, payment, reason, detail, about
		FROM ranked WHERE rank <= $2 ORDER BY state DESC, id`, postgres.Array(providerIDs(of)), maxEvents)
	for place, one := range of {
		for at, kept := 0, 0; at < len(named) && kept < maxEvents; at++ {
			if own := named[at]; one.has(own) {
				own.Place = place
				events, kept = append(events, own), kept+1
			}
		}
	}
	slices.SortFunc(events, func(a, b ownEvent) int { return cmp.Compare(a.ID, b.ID) })
	return events, err
}
