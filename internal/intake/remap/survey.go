package remap

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// survey is what the new mapping makes of the source's stored requests.
type survey struct {
	deliveries int
	// expired is set where a request is gone, and unread is a delivery that has no message ID now.
	expired   bool
	unread    ident.Delivery
	elsewhere bool
	// otherIDs is set where the two mappings give a stored event different message IDs.
	otherIDs bool
	// read is the other deliveries, oldest first.
	read     []reading
	restated []restatement
	// added are the events that requests prove to hold beyond those that were read.
	added []journal.Place
}

// reading is a delivery that has an event.
type reading struct {
	Delivery ident.Delivery `json:"delivery"`
	journal.Place
	Event ident.Event `json:"event"`
	// Superseded is set where the event has given its key up.
	Superseded bool `json:"superseded"`
	// Key is the message's ID. Elsewhere is set where its row has another, or is another source's.
	Key       string `json:"key"`
	Elsewhere bool   `json:"elsewhere"`
	// Filed is set where its message has a row, and Gave lists what that row has as this event stated it.
	Filed bool     `json:"filed"`
	Gave  []string `json:"gave"`
	// Party distinguishes the message from another person's. It is empty where nothing names the person.
	Party string `json:"party"`
	// Own is set on the event that its message's row goes by, Priced where that row has its price, and Counted where it has a stated count.
	Own     bool `json:"own"`
	Priced  bool `json:"priced"`
	Counted bool `json:"counted"`
	// Held is set where this delivery made an event that is still held.
	Held *event.Facts `json:"held"`

	now custom.Keys
	// underbilled is set where it now makes its filed message billable, or gives it a count.
	underbilled bool
}

type storedRequest struct {
	Target     *string
	Headers    postgres.JSON[journal.Headers]
	Body       []byte
	ReceivedAt time.Time `db:"received_at"`
	Readings   postgres.JSON[[]reading]
}

// Their bodies pass between nodes together, and each may be large.
const stepRequests = 200

// readingsOf gives the requests $2, each with its deliveries among $1.
const readingsOf = `
	WITH d AS MATERIALIZED (SELECT id, event, request, item, received_at FROM deliveries WHERE id = ANY ($1)),
	e AS MATERIALIZED (
		SELECT id, provider_event_id, subject_id, namespace, state, facts, message, received_at FROM events WHERE id = ANY (ARRAY(SELECT event FROM d))),
	m AS MATERIALIZED (
		SELECT id, message_id, namespace, outside_address, account, reservation, segments, channel, terms, direction, event, billing
		FROM messages WHERE id = ANY (ARRAY(SELECT message FROM e))),
	r AS MATERIALIZED (SELECT id, target, headers, body, received_at FROM requests WHERE id = ANY ($2))
	SELECT r.target, r.headers, r.body, coalesce(r.received_at, now()) AS received_at, found.readings FROM (
		SELECT d.request, json_agg(json_build_object(
			'delivery', d.id, 'request', d.request, 'item', d.item, 'event', e.id, 'key', e.subject_id, 'superseded', e.provider_event_id = '` + journal.SupersededMark + `' || shown_id('evt', e.id),
			'elsewhere', (m.message_id, m.namespace) <> (e.subject_id, e.namespace),
			'filed', m.id IS NOT NULL, 'gave', array_remove(ARRAY[
				CASE WHEN m.outside_address IN (stated ->> 'to', stated ->> 'from') THEN 'address' END,
				CASE WHEN m.account = e.facts ->> 'account' OR m.reservation = stated ->> 'reservation' THEN 'account' END,
				CASE WHEN m.segments::text = stated ->> 'segments' THEN 'count' END,
				CASE WHEN m.channel = stated ->> 'channel' THEN 'channel' END,
				CASE WHEN m.terms ->> 'category' = stated -> 'terms' ->> 'category' THEN 'category' END], NULL),
			'party', m.direction || ' ' || nullif(m.outside_address, ''), 'own', m.event = e.id, 'priced', m.billing <> 'unpriced', 'counted', m.segments > 0,
			'held', CASE WHEN e.state = 'held' AND d.received_at = e.received_at THEN e.facts END)) AS readings
		FROM d JOIN e ON e.id = d.event LEFT JOIN m ON m.id = e.message, LATERAL (SELECT e.facts -> 'message' AS stated) facts
		GROUP BY d.request) found
	LEFT JOIN r ON r.id = found.request`

// newestDeliveries gives them under their requests. Each outcome has its own limit, so that a busy source's accepted events do not crowd out its held ones.
func (c Change) newestDeliveries(ctx context.Context, q postgres.Querier) (map[ident.Request][]ident.Delivery, error) {
	byRequest := map[ident.Request][]ident.Delivery{}
	for _, outcome := range []event.Outcome{event.Accepted, event.Held, event.Duplicate} {
		for _, origin := range []event.Origin{event.OriginProvider, event.OriginReplay} {
			err := query.Each(ctx, q, func(d journal.Delivery) error {
				byRequest[d.Request] = append(byRequest[d.Request], d.ID)
				return nil
			}, `SELECT id, request FROM deliveries WHERE source = ANY (ARRAY[$1::text]) AND outcome = $2 AND origin = $3 ORDER BY source DESC, id DESC LIMIT $4`,
				c.Source, outcome, origin, MaxDeliveries+1)
			if err != nil {
				return nil, err
			}
		}
	}
	return byRequest, nil
}

func (c Change) survey(ctx context.Context, q postgres.Querier) (found survey, err error) {
	byRequest, err := c.newestDeliveries(ctx, q)
	if err != nil {
		return survey{}, err
	}
	for requests := range slices.Chunk(slices.Sorted(maps.Keys(byRequest)), stepRequests) {
		var deliveries []ident.Delivery
		for _, request := range requests {
			deliveries = append(deliveries, byRequest[request]...)
		}
		err := query.Each(ctx, q, func(stored storedRequest) error {
			if found.deliveries += len(stored.Readings.V); stored.Target == nil {
				found.expired = true
				return nil
			}
			return c.reread(stored, &found)
		}, readingsOf, postgres.Array(deliveries), postgres.Array(requests))
		if err != nil {
			return survey{}, err
		}
	}
	slices.SortFunc(found.read, func(a, b reading) int { return cmp.Compare(a.Delivery, b.Delivery) })
	return found, nil
}

func (c Change) reread(stored storedRequest, found *survey) error {
	request := provider.Request{URL: *stored.Target, Header: http.Header(stored.Headers.V), Body: stored.Body}
	keys, were := c.To.KeysOf(request), c.From.KeysOf(request)
	items := c.To.Parse(request, provider.Settings{})
	known := len(were)
	for _, one := range stored.Readings.V {
		known = max(known, one.Item+1)
		if one.Item >= len(keys) || keys[one.Item].Message == "" {
			found.unread = one.Delivery
			continue
		}
		found.otherIDs = found.otherIDs || one.Item >= len(were) || were[one.Item].Message != keys[one.Item].Message
		item := items[one.Item]
		one.compare(item.Facts)
		if one.Held != nil {
			switch {
			case item.Dropped != "":
				return &fault.Error{Kind: fault.KindConflict, Field: "mapping.statuses", Message: "would drop the event " + one.Event.String() +
					", which is held and would still be billed. Map its status to one that does not bill, or dismiss it first"}
			case restates(one.Held, item.Facts, stored.ReceivedAt):
				found.restated = append(found.restated, restatement{one.Place, one.Event})
			}
			// Only that it is held matters from here on, and there may be thousands.
			one.Held = &event.Facts{}
		}
		one.now, found.elsewhere = keys[one.Item], found.elsewhere || one.Elsewhere
		found.read = append(found.read, one)
	}
	for item := known; item < len(keys); item++ {
		found.added = append(found.added, journal.Place{Request: stored.Readings.V[0].Request, Item: item})
	}
	return nil
}

// compare sets what the event, as it now reads, adds to its message's row.
func (r *reading) compare(now *event.Facts) {
	if now == nil {
		return
	}
	stated := now.Message
	if _, outside := stated.Addresses(); r.Party == "" && outside != "" {
		r.Party = string(stated.Status.Direction()) + " " + string(outside)
	}
	r.underbilled = r.Filed && ((!r.Priced && stated.Charge != event.ChargeNone) || (r.Priced && !r.Counted && stated.Segments > 1))
}
