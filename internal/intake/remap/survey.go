package remap

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// survey is what the new mapping makes of the source's stored requests.
type survey struct {
	events int
	// expired is set where an event's request is gone.
	expired  bool
	renames  []inbox.Renaming
	restated []journal.Restated
}

// known is an event that the source has keyed.
type known struct {
	Event ident.Event `json:"event"`
	Item  int         `json:"item"`
	// Key is that of its message's row, if it has one. Party tells that message from another person's.
	Key   string `json:"key"`
	Party string `json:"party"`
	// Bills is set on the event that priced its message.
	Bills bool         `json:"bills"`
	Held  *event.Facts `json:"held"`

	newKey string
}

type storedRequest struct {
	Target     *string
	Headers    postgres.JSON[http.Header]
	Body       []byte
	ReceivedAt time.Time `db:"received_at"`
	Events     postgres.JSON[[]known]
}

// Held events are selected apart, so that a busy source's accepted ones do not crowd them out.
const newestEvents = `
	SELECT r.target, r.headers, r.body, coalesce(r.received_at, now()) AS received_at, found.events FROM (
		SELECT d.request, json_agg(json_build_object(
			'event', e.id, 'item', d.item, 'key', coalesce(m.message_id, e.subject_id), 'party', m.direction || ' ' || m.outside_address,
			'bills', m.event = e.id AND m.price IS NOT NULL, 'held', CASE e.state WHEN 'held' THEN e.facts END)) AS events
		FROM unnest('{accepted,held}'::text[]) each_outcome, unnest('{provider,replay}'::text[]) each_origin, LATERAL (
			SELECT event, request, item FROM deliveries WHERE source = ANY (ARRAY[$1::text]) AND outcome = each_outcome AND origin = each_origin
			ORDER BY source DESC, id DESC LIMIT $2) d
		JOIN events e ON e.id = d.event LEFT JOIN messages m ON m.id = e.message
		GROUP BY d.request) found
	LEFT JOIN requests r ON r.id = found.request`

func (c Change) survey(ctx context.Context, q postgres.Querier) (found survey, err error) {
	var all []known
	err = query.Each(ctx, q, func(stored storedRequest) error {
		if found.events += len(stored.Events.V); stored.Target == nil {
			found.expired = true
			return nil
		}
		request := provider.Request{URL: *stored.Target, Header: stored.Headers.V, Body: stored.Body}
		keys := c.To.MessageIDs(request)
		var items []event.Item
		for _, one := range stored.Events.V {
			if one.Item >= len(keys) || keys[one.Item] == "" {
				continue
			}
			if one.Held != nil && items == nil {
				items = c.To.Parse(request, provider.Settings{})
			}
			if one.Held != nil && restates(one.Held, items[one.Item].Facts, stored.ReceivedAt) {
				found.restated = append(found.restated, journal.Restated{Event: one.Event, Facts: items[one.Item].Facts})
			}
			one.newKey, one.Held = keys[one.Item], nil
			all = append(all, one)
		}
		return nil
	}, newestEvents, c.Source, MaxEvents+1)
	if err == nil {
		found.renames, err = renames(all)
	}
	if err == nil {
		err = c.checkReach(ctx, q, found)
	}
	return found, err
}

// restates reports that a held event now reads otherwise. What was erased from it must not come back.
func restates(was, now *event.Facts, receivedAt time.Time) bool {
	if now == nil || was.Message.TextErased {
		return false
	}
	now.OccurredAt = cmp.Or(now.OccurredAt, receivedAt.UTC())
	now.FitStorage()
	before, _ := json.Marshal(was)
	after, _ := json.Marshal(now)
	return !bytes.Equal(before, after)
}

// renames gives each key the new one of the event that billed it, or else of its first. Its other events may
// prove to be of other messages, which were never billed. Of several keys that become one, the first that billed takes it.
func renames(all []known) (renamed []inbox.Renaming, _ error) {
	rank := map[bool]int{true: 0, false: 1}
	slices.SortFunc(all, func(a, b known) int {
		return cmp.Or(rank[a.Bills]-rank[b.Bills], rank[a.Party != ""]-rank[b.Party != ""], cmp.Compare(a.Event, b.Event))
	})
	decided, takers := map[string]bool{}, map[string]known{}
	for _, one := range all {
		if decided[one.Key] {
			continue
		}
		decided[one.Key] = true
		taker, taken := takers[one.newKey]
		switch {
		case taken && one.Party != "" && one.Party != taker.Party:
			return nil, refuse("is not unique: it reads as %.60q for two of the source's messages, with different people", one.newKey)
		case taken:
		case one.Key != one.newKey:
			renamed = append(renamed, inbox.Renaming{From: one.Key, To: one.newKey})
			fallthrough
		default:
			takers[one.newKey] = one
		}
	}
	return renamed, nil
}
