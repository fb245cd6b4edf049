package intake_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/intake/remap"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// keyedOn is a mapping of reports, with any of its text replaced.
func keyedOn(messageID string, replacements ...string) custom.Document {
	return custom.Document(strings.NewReplacer(replacements...).Replace(`{"auth": {"kind": "token", "query": "key"}, "events": "reports",
		"fields": {"message_id": "` + messageID + `", "status": "state", "from": "from", "to": "to"}, "statuses": {"S": "sent", "D": "delivered"}}`))
}

func startMapped(t *testing.T, mapping custom.Document) rig {
	r := startWith(t, "standard")
	r.hooks = r.Mapped("mapped", mapping)
	return r
}

// reports is one batch, with a message to each of the people.
func (r rig) reports(state string, people ...int) provider.Request {
	var listed []string
	for _, n := range people {
		listed = append(listed, fmt.Sprintf(`{"id": "m%d", "ref": "r%[1]d", "batch": "b", "state": %q, "from": %q, "to": "+12025%06[1]d"}`, n, state, apptest.Own))
	}
	return r.hooks.Raw("", `{"reports": [`+strings.Join(listed, ",")+`]}`)
}

func (r rig) replayEverything() {
	r.t.Helper()
	ids, err := postgres.Select[ident.Delivery](r.t.Context(), r.DB, "SELECT id FROM deliveries WHERE origin = 'provider' ORDER BY id")
	require.NoError(r.t, err)
	for _, id := range ids {
		r.replayDelivery(id)
	}
}

func TestAnotherMessageIDBillsNoKnownMessageAgain(t *testing.T) {
	t.Parallel()
	r := startMapped(t, keyedOn("batch"))
	r.Post(r.reports("S", 1, 2, 3))
	r.requireBooks(1, 1, "-0.0075")

	for _, next := range []custom.Document{keyedOn("{batch}:{to}"), keyedOn("ref", `"S": "sent", `, ""), keyedOn("id"), keyedOn("ref")} {
		require.NoError(t, r.hooks.Remap(next))
		r.Post(r.reports("D", 1))
		r.replayEverything()
		r.Post(r.reports("S", 3, 2, 1))
		r.requireBooks(3, 3, "-0.0225")
	}
	assert.Equal(t, 3, r.Count("messages WHERE message_id IN ('r1', 'r2', 'r3')"))
	assert.Zero(t, r.Count("deliveries WHERE outcome = 'conflict' AND reviewed_at IS NULL"))
	assert.ErrorContains(t, r.hooks.Remap(keyedOn("batch")), `mapping.fields.message_id: is not unique: it reads as "b"`)
	r.RequireVerified()
}

func TestAnIDThatChangesUnderLoadBillsEachMessageOnce(t *testing.T) {
	t.Parallel()
	r := startMapped(t, keyedOn("id"))
	const lanes, each = 8, 40
	var requests []provider.Request
	for n := range lanes * each {
		requests = append(requests, r.reports("S", n))
	}
	var senders sync.WaitGroup
	for lane := range lanes {
		senders.Go(func() {
			for _, request := range requests[lane*each:][:each] {
				_, err := sender.Post(t.Context(), request)
				assert.NoError(t, err)
			}
		})
	}
	apptest.Eventually(t, "the first debits", func() bool { return r.Count(debits) > 0 })
	apptest.Eventually(t, "the change", func() bool { return r.hooks.Remap(keyedOn("ref")) == nil })
	senders.Wait()
	for _, request := range requests {
		r.Post(request)
	}
	r.requireBooks(lanes*each, lanes*each, "-2.40")
}

func TestAChangeOfIDThatCannotReachEveryMessageIsRefused(t *testing.T) {
	t.Parallel()
	r := startMapped(t, keyedOn("id"))
	r.Post(r.reports("S", 1))
	r.Post(r.reports("S", 2))
	sameIDs := func() {
		t.Helper()
		require.NoError(t, r.hooks.Remap(keyedOn("id", `"id"`, `["uuid", "id"]`)))
		require.NoError(t, r.hooks.Remap(keyedOn("id", `"id"`, `["uuid", "id"]`, `"S"`, `"SENT"`)))
	}
	r.Mapped("failover", keyedOn("id"), func(d *source.Draft) { d.Namespace = "mapped" })
	assert.ErrorContains(t, r.hooks.Remap(keyedOn("ref")), "the source failover shares their IDs")
	r.Exec("DELETE FROM requests WHERE id = (SELECT min(id) FROM requests)")
	assert.ErrorContains(t, r.hooks.Remap(keyedOn("ref")), "some of the source's requests are no longer stored")
	r.Exec(`INSERT INTO deliveries SELECT (json_populate_record(d, json_build_object('id', id || n))).* FROM deliveries d, generate_series(1, $1) n`, remap.MaxEvents/2)
	assert.ErrorContains(t, r.hooks.Remap(keyedOn("ref")), "more than the 10,000 events")
	sameIDs()
	assert.Equal(t, 2, r.Count("messages WHERE message_id IN ('m1', 'm2')"))
}

func TestHeldEventsAreReadAgainAndADismissalFollowsItsMessage(t *testing.T) {
	t.Parallel()
	r := startMapped(t, keyedOn("id", `"to": "to"`, `"to": "recipient"`))
	held := r.Post(r.reports("S", 1, 2, 3)).Events
	require.Equal(t, "held unknown_message", verdict(held[0]))
	require.NoError(t, journal.Dismiss(t.Context(), r.DB, apptest.Actor, held[2].Event, "a test of ours"))

	require.NoError(t, r.hooks.Remap(keyedOn("ref")))
	r.AwaitCount(0, "holds")
	r.Post(r.reports("D", 1, 2, 3))
	r.requireBooks(2, 2, "-0.015")
	assert.Equal(t, 1, r.Count("audit_log WHERE detail = 'revision 2; messages given a new ID: 3; held events read again: 2'"))
}

func TestARequestThatWasReadAsOneEventIsReplayedAsAllOfThem(t *testing.T) {
	t.Parallel()
	r := startMapped(t, keyedOn("id", `"events": "reports",`, ""))
	refused := r.Post(r.reports("S", 1, 2, 3))
	require.Equal(t, "400 id (message_id): is required", fmt.Sprint(refused.Status, " ", refused.Detail))
	r.requireBooks(0, 0, "0.00")

	require.NoError(t, r.hooks.Remap(keyedOn("id")))
	require.Equal(t, 1, r.Count("deliveries d WHERE "+journal.OpenRefusal))
	assert.Equal(t, "accepted 0/0 3/3", counts(r.replayDelivery(refused.Delivery)))
	assert.Zero(t, r.Count("deliveries d WHERE "+journal.OpenRefusal))
	assert.Equal(t, 3, r.counted(event.OriginReplay, event.Accepted))
}
