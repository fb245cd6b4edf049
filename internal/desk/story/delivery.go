package story

import (
	"context"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Enough for any one event, and little enough to show without slowing the page.
const (
	excerptBytes      = 64 << 10
	shortExcerptBytes = 8 << 10
)

// Excerpt is a stored request with only the start of a long body.
type Excerpt struct {
	journal.Request
	// BodyBytes is the length of the whole body.
	BodyBytes int `db:"body_bytes"`
}

// URL is the one that the signature was checked against on arrival.
func (e Excerpt) URL() string { return strings.TrimRight(e.PublicURL, "/") + e.Target }

// Excerpts returns the start of each of the deliveries' requests that is still stored.
func Excerpts(ctx context.Context, q postgres.Querier, deliveries []journal.Delivery) (map[ident.Request]Excerpt, error) {
	return excerpts(ctx, q, shortExcerptBytes, deliveries...)
}

func excerpts(ctx context.Context, q postgres.Querier, limit int, deliveries ...journal.Delivery) (map[ident.Request]Excerpt, error) {
	ids := make([]ident.Request, len(deliveries))
	for i, delivery := range deliveries {
		ids[i] = delivery.Request
	}
	return postgres.SelectBy(ctx, q, func(e Excerpt) ident.Request { return e.ID }, `
		SELECT id, source, received_at, public_url, target, headers, refused, substring(body FOR $2::integer) AS body, length(body) AS body_bytes
		FROM requests WHERE id = ANY ($1)`, postgres.Array(ids), limit)
}

// Delivery is the story of one delivery.
type Delivery struct {
	Delivery journal.Delivery
	// Request is nil where the delivery had none, or it has expired.
	Request *Excerpt
	// Replay is set where a forced replay made the delivery.
	Replay *journal.Replay
	// Keyed is the event that has the ID which a refused or dropped delivery states, if one has.
	Keyed *journal.Event
	// Standing is the request of the version that was kept, in a conflict and while it is stored.
	Standing *Excerpt
	// Mapped is set where a mapping read it, so that the flaw may be ours.
	Mapped bool
}

// OfDelivery loads a delivery's story.
func OfDelivery(ctx context.Context, db *sqlx.DB, id ident.Delivery) (found Delivery, err error) {
	err = postgres.InSnapshot(ctx, db, "reading delivery "+id.String(), func(tx *postgres.Tx) error {
		delivery, err := journal.GetDelivery(ctx, tx, id)
		if err != nil {
			return err
		}
		from, err := source.Get(ctx, tx, delivery.Source)
		if err != nil {
			return err
		}
		found.Delivery, found.Mapped = delivery, from.IsCustom()
		var standing journal.Delivery
		switch {
		case delivery.Outcome == event.Conflict && delivery.Event != "":
			if standing, err = journal.ReplayableDelivery(ctx, tx, delivery.Event); fault.As(err) != nil {
				err = nil
			}
		case delivery.Event == "":
			found.Keyed, err = first[journal.Event](ctx, tx, postgres.SelectFrom[journal.Event]("events")+`
				WHERE provider_event_id = $1 AND namespace = (SELECT namespace FROM sources WHERE name = $2)`,
				delivery.ProviderEventID, delivery.Source)
		}
		if err != nil {
			return err
		}
		stored, err := excerpts(ctx, tx, excerptBytes, delivery, standing)
		if err != nil {
			return err
		}
		if request, ok := stored[delivery.Request]; ok {
			found.Request = &request
		}
		if request, ok := stored[standing.Request]; ok {
			found.Standing = &request
		}
		found.Replay, err = first[journal.Replay](ctx, tx, postgres.SelectFrom[journal.Replay]("replays")+`WHERE delivery = $1`, id)
		return err
	})
	return found, err
}
