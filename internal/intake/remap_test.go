package intake_test

import (
	"bytes"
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
	for why, cause := range map[string]func(rig){
		"the source failover shares their IDs": func(r rig) {
			r.Mapped("failover", keyedOn("id"), func(d *source.Draft) { d.Namespace = "mapped" })
		},
		"requests are no longer stored": func(r rig) { r.Exec("DELETE FROM requests") },
		"more than the 10,000 deliveries": func(r rig) {
			r.Exec(`INSERT INTO delivery_rows (`+postgres.Columns[journal.Delivery]()+`)
				WITH d AS MATERIALIZED (SELECT * FROM deliveries)
				SELECT `+postgres.ColumnsOf[journal.Delivery]("copied")+` FROM d, generate_series(1, $1) n,
					json_populate_record(NULL::delivery_rows, (to_jsonb(d) || jsonb_build_object('id', md5(d.id::text || n)))::json) copied`, remap.MaxDeliveries)
		},
		"it is not found in delivery dlv_": func(r rig) {
			request := r.reports("S", 2)
			request.Body = bytes.Replace(request.Body, []byte(`"ref"`), []byte(`"none"`), 1)
			r.Post(request)
		},
		"posted from a log": func(r rig) {
			_, err := r.asOneGroup([]provider.Sample{message("", "logged", event.Sent)})
			require.NoError(r.t, err)
		},
		"moved in as settled": func(r rig) {
			r.Exec("INSERT INTO settled (subject_id, namespace, kind) VALUES ('old', 'mapped', 'message')")
		},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			r := startMapped(t, keyedOn("id"))
			r.Post(r.reports("S", 1))
			cause(r)
			assert.ErrorContains(t, r.hooks.Remap(keyedOn("ref")), why)
			if !strings.Contains(why, "not found") {
				assert.ErrorContains(t, r.hooks.Remap(keyedOn("id", `"id"`, `["ref", "id"]`)), why)
			}
			require.NoError(t, r.hooks.Remap(keyedOn("id", `"id"`, `["id", "ref"]`, `"D"`, `"DONE"`)))
			assert.Equal(t, 1, r.Count("messages WHERE message_id = 'm1'"))
		})
	}
}

func TestEventsThatWereTakenForAnotherMessagesAreBilledByAReplay(t *testing.T) {
	t.Parallel()
	ownEventIDs := []string{`"status":`, `"event_id": "{ref}/{state}", "status":`}
	r := startMapped(t, keyedOn("batch", ownEventIDs...))
	r.Post(r.reports("S", 1, 2))
	r.Post(r.reports("D", 3))
	r.requireBooks(1, 1, "-0.0075")

	require.NoError(t, r.hooks.Remap(keyedOn("{batch}:{to}", ownEventIDs...)))
	assert.Equal(t, 1, r.Count("mapping_revisions WHERE missed = 2"))
	r.replayEverything()
	r.requireBooks(3, 3, "-0.0225")
	assert.Zero(t, r.Count("deliveries WHERE outcome = 'conflict'"))
	for _, id := range []string{"id", "{batch}:{to}"} {
		require.NoError(t, r.hooks.Remap(keyedOn(id, ownEventIDs...)))
		assert.Zero(t, r.Count("missed_events"), "a replay has made up for them")
	}

	r.TopUp(acme, "1")
	platform := r.Platform()
	assert.EqualValues(t, "settled", platform.Link(platform.Reserve(acme, "a", `"to": "+12025000001"`).ID, "mapped", "b").State, "a group's bare ID finds a renamed message")
	r.RequireVerified()
}

func TestAStatusOrACountThatWasMisreadIsBilledByAReplay(t *testing.T) {
	t.Parallel()
	r := startMapped(t, keyedOn("id", `"S": "sent"`, `"S": "queued"`))
	counted := r.reports("D", 2)
	counted.Body = bytes.Replace(counted.Body, []byte(`"batch": "b"`), []byte(`"parts": 3`), 1)
	for _, request := range []provider.Request{r.reports("S", 1), counted, r.reports("D", 3)} {
		r.Post(request)
	}
	r.requireBooks(2, 3, "-0.015")

	require.NoError(t, r.hooks.Remap(keyedOn("id", `"status":`, `"segments": "parts", "status":`)))
	assert.Equal(t, 1, r.Count("mapping_revisions WHERE missed = 2"))
	r.requireBooks(2, 3, "-0.015")
	r.replayEverything()
	r.replayEverything()
	r.requireBooks(3, 3, "-0.0375")
	require.NoError(t, r.hooks.Remap(keyedOn("ref", `"status":`, `"segments": "parts", "status":`)))
	assert.Zero(t, r.Count("missed_events"))
	r.replayEverything()
	r.requireBooks(3, 3, "-0.0375")
	assert.Zero(t, r.Count("deliveries WHERE outcome = 'conflict'"))
	r.RequireVerified()
}

func TestNewIDsMayBeOldOnesOrMakeSeveralMessagesOne(t *testing.T) {
	t.Parallel()
	r := startMapped(t, keyedOn("seq"))
	report := func(id, seq int, state string) event.Outcome {
		return r.Post(r.hooks.Raw("", fmt.Sprintf(`{"reports": {"id": %d, "seq": %d, "state": %q, "from": %q, "to": %q}}`, id, seq, state, apptest.Own, apptest.Outside))).Outcome
	}
	report(1, 2, "S")
	report(2, 3, "S")
	report(2, 9, "D")
	require.NoError(t, r.hooks.Remap(keyedOn("id")))
	again := func() []event.Outcome {
		return []event.Outcome{report(1, 2, "S"), report(2, 3, "S"), report(2, 9, "D")}
	}
	assert.Equal(t, []event.Outcome{event.Duplicate, event.Duplicate, event.Accepted}, again())
	assert.Equal(t, []event.Outcome{event.Accepted, event.Accepted}, []event.Outcome{report(1, 4, "D"), report(3, 5, "S")})
	r.requireBooks(4, 4, "-0.03")

	require.NoError(t, r.hooks.Remap(keyedOn("seq")), "it can be undone")
	assert.Equal(t, []event.Outcome{event.Duplicate, event.Duplicate, event.Duplicate}, again())
	r.requireBooks(4, 4, "-0.03")
	r.RequireVerified()
}

func TestAChangeOfIDThatWouldMixMessagesUpIsRefused(t *testing.T) {
	t.Parallel()
	t.Run("billed by another person's event", func(t *testing.T) {
		queued := []string{`"S": "sent"`, `"S": "queued"`}
		r := startMapped(t, keyedOn("batch", queued...))
		r.Post(r.reports("S", 1))
		r.Post(r.reports("D", 2))
		assert.ErrorContains(t, r.hooks.Remap(keyedOn("id", queued...)), `"b" would become "m2" and keep the address of "m1"`)
	})
	t.Run("counted by another person's event", func(t *testing.T) {
		counted := []string{`"status":`, `"segments": "parts", "status":`}
		r := startMapped(t, keyedOn("batch", counted...))
		r.Post(r.reports("S", 1))
		long := r.reports("D", 2)
		long.Body = bytes.Replace(long.Body, []byte(`"ref": "r2"`), []byte(`"parts": 3`), 1)
		r.Post(long)
		assert.ErrorContains(t, r.hooks.Remap(keyedOn("id", counted...)), `"b" would become "m1" and keep the count of "m2"`)
	})
	t.Run("held", func(t *testing.T) {
		r := startMapped(t, keyedOn("id", `"to": "to"`, `"to": "recipient"`))
		r.Post(r.reports("S", 1, 2))
		assert.ErrorContains(t, r.hooks.Remap(keyedOn("batch")), `is not unique: it reads as "b"`)
	})
	t.Run("in another list", func(t *testing.T) {
		r := startMapped(t, keyedOn("id"))
		both := r.reports("S", 1)
		both.Body = bytes.Replace(both.Body, []byte(`{"reports"`), []byte(`{"others": [{"id": "m2", "state": "S"}], "reports"`), 1)
		r.Post(both)
		assert.ErrorContains(t, r.hooks.Remap(keyedOn("id", `"reports"`, `"others"`)), "events changes too")
	})
}

func TestAMissedEventIsCountedOnceUntilAReplayReadsIt(t *testing.T) {
	t.Parallel()
	first := []string{`"events": "reports",`, "", `": "id"`, `": "reports.0.id"`, `"state"`, `"reports.0.state"`, `": "from"`, `": "reports.0.from"`, `": "to"`, `": "reports.0.to"`}
	r := startMapped(t, keyedOn("id", first...))
	r.Post(r.reports("S", 1, 2, 3))
	r.replayEverything()
	requireMissed := func(want int) {
		t.Helper()
		missed, err := journal.CountMissed(t.Context(), r.DB, r.hooks.Name())
		require.NoError(t, err)
		require.Equal(t, want, missed)
	}
	require.NoError(t, r.hooks.Remap(keyedOn("id", `"key"`, `"elsewhere"`)))
	r.replayEverything()
	requireMissed(2)
	require.NoError(t, r.hooks.Remap(keyedOn("id")))
	r.replayEverything()
	requireMissed(0)
	r.requireBooks(3, 3, "-0.0225")
}

func TestAGroupsBareIDThatWasMovedInSettlesEachRecipient(t *testing.T) {
	t.Parallel()
	r := startWith(t, "sinch")
	r.Exec("INSERT INTO settled (subject_id, namespace, kind) VALUES ('batch', 'carrier', 'message')")
	r.expect("accepted", message("", "batch", event.Delivered))
	r.requireBooks(0, 1, "0.00")
}

func TestHeldEventsAreReadAgainAndADismissalFollowsItsMessage(t *testing.T) {
	t.Parallel()
	r := startMapped(t, keyedOn("id", `"to": "to"`, `"to": "recipient"`))
	held := r.Post(r.reports("S", 1, 2, 3)).Events
	require.Equal(t, "held unknown_message", verdict(held[0]))
	require.NoError(t, journal.Dismiss(t.Context(), r.DB, apptest.Actor, held[2].Event, "a test of ours"))

	assert.ErrorContains(t, r.hooks.Remap(keyedOn("id", `"S": "sent", `, "")), "which is held and would still be billed")
	require.NoError(t, r.hooks.Remap(keyedOn("ref")))
	r.AwaitCount(0, "holds")
	r.Post(r.reports("D", 1, 2, 3))
	r.requireBooks(2, 2, "-0.015")
	assert.Equal(t, 1, r.Count("audit_log WHERE starts_with(detail, 'revision 2; messages given a new ID: 3; held events read again: 2;')"))
}

func TestARequestThatWasReadAsOneEventIsReplayedAsAllOfThem(t *testing.T) {
	t.Parallel()
	r := startMapped(t, keyedOn("id", `"events": "reports",`, ""))
	refused := r.Post(r.reports("S", 1, 2, 3))
	require.Equal(t, "400 id (message_id): is required", fmt.Sprint(refused.Status, " ", refused.Detail))
	r.requireBooks(0, 0, "0.00")

	require.NoError(t, r.hooks.Remap(keyedOn("id")))
	isOpen := func() bool {
		delivery, err := journal.GetDelivery(t.Context(), r.DB, refused.Delivery)
		require.NoError(t, err)
		open, err := journal.OpenRefusals(t.Context(), r.DB, []journal.Delivery{delivery})
		require.NoError(t, err)
		return len(open) > 0
	}
	require.True(t, isOpen())
	assert.Equal(t, "accepted 0/0 3/3", counts(r.replayDelivery(refused.Delivery)))
	assert.False(t, isOpen())
	assert.Equal(t, 3, r.counted(event.OriginReplay, event.Accepted))
}
