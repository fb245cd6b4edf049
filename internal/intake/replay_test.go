package intake_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func (r rig) replay(id ident.Event) journal.Replay {
	r.t.Helper()
	replayed, err := r.Intake.ReplayEvent(r.t.Context(), apptest.Actor, id, "a ticket")
	require.NoError(r.t, err)
	return replayed.Record
}

func (r rig) replayDelivery(id ident.Delivery) journal.Replay {
	r.t.Helper()
	replayed, err := r.Intake.ReplayDelivery(r.t.Context(), apptest.Actor, id, "a ticket")
	require.NoError(r.t, err)
	return replayed.Record
}

// counts is "outcome debits/rows before, then after".
func counts(replay journal.Replay) string {
	return fmt.Sprintf("%s %d/%d %d/%d", replay.Outcome, replay.DebitsBefore, replay.InboxRowsBefore, replay.DebitsAfter, replay.InboxRowsAfter)
}

func TestEachReplayIsRecordedAndTwoPathsBillOnce(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.Rate(event.Outbound, event.SMS, "1", "0.01")
	sent := r.expect("accepted", unpriced(message("e1", "m", event.Sent)))
	r.Rate(event.Outbound, event.SMS, "1", "0.05")
	delivered := r.expect("accepted", unpriced(message("e2", "m", event.Delivered)))

	for _, id := range []ident.Event{sent.Event, delivered.Event, sent.Event} {
		require.Equal(t, "duplicate 1/1 1/1", counts(r.replay(id)))
	}
	r.requireBooks(1, 1, "-0.01")
	require.Equal(t, 3, r.Count("replays WHERE actor = 'test' AND reason = 'a ticket'"))
	require.Equal(t, 3, r.counted(event.OriginReplay, event.Duplicate))
	require.Zero(t, r.counted(event.OriginProvider, event.Duplicate))

	_, err := r.Intake.ReplayEvent(t.Context(), apptest.Actor, sent.Event, " ")
	require.EqualError(t, err, "reason: is required")
}

func TestYesterdaysEventReplaysAndItsKeyOutlivesItsRequest(t *testing.T) {
	t.Parallel()
	r := start(t)
	sample := message("e1", "m", event.Sent)
	first := r.expect("accepted", sample)
	yesterday := time.Now().Add(-24 * time.Hour)
	header := r.hooks.Signed(with(sample, func(s *provider.Sample) { s.SignedAt = yesterday })).Header
	r.Exec(`UPDATE requests SET received_at = $1, headers = json_build_object(
		'Webhook-Id', ARRAY['e1'], 'Webhook-Timestamp', ARRAY[$2], 'Webhook-Signature', ARRAY[$3])`,
		yesterday, header.Get("Webhook-Timestamp"), header.Get("Webhook-Signature"))
	require.Equal(t, "duplicate 1/1 1/1", counts(r.replay(first.Event)))

	r.Exec(`DELETE FROM requests; UPDATE events SET received_at = now() - interval '31 days'`)
	_, err := r.Intake.ReplayEvent(t.Context(), apptest.Actor, first.Event, "a ticket")
	require.True(t, fault.Is(err, fault.KindGone), err)
	r.expect("duplicate event_id", sample)
	r.requireBooks(1, 1, "-0.0075")
}

func TestAReplayReallyChecksTheSignature(t *testing.T) {
	t.Parallel()
	r := start(t)
	applied := r.expect("accepted", message("e1", "m1", event.Sent))
	forged := r.Post(sender.Tamper(r.hooks.Signed(message("e2", "m2", event.Sent))))
	stale := r.hooks.Deliver(with(message("e3", "m3", event.Sent), func(s *provider.Sample) { s.SignedAt = time.Now().Add(-time.Hour) }))
	require.Equal(t, "rejected_signature 0/0 0/0", counts(r.replayDelivery(forged.Delivery)))
	_, err := source.Update(t.Context(), r.DB, r.Box, apptest.Actor, "hooks", source.Options{WindowSeconds: new(86400)})
	require.NoError(t, err)
	require.Equal(t, "rejected_window 0/0 0/0", counts(r.replayDelivery(stale.Delivery)))

	secrets, err := source.Secrets(t.Context(), r.DB, "hooks")
	require.NoError(t, err)
	_, err = source.AddSecret(t.Context(), r.DB, r.Box, apptest.Actor, "hooks", source.Rotation{Overlap: new(time.Duration(0))})
	require.NoError(t, err)
	require.Equal(t, "duplicate 1/1 1/1", counts(r.replay(applied.Event)), "the secret was valid at first arrival")

	require.NoError(t, source.RevokeSecret(t.Context(), r.DB, apptest.Actor, "hooks", secrets[0].ID))
	require.Equal(t, "rejected_signature 1/1 1/1", counts(r.replay(applied.Event)), "but never a revoked one")
	r.requireBooks(1, 1, "-0.0075")
}

func TestAReplayRecoversWhatAMistypedSecretRefused(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.hooks.Key = standard.Provider{}.NewKey().Signing
	refused := r.expect("rejected_signature", message("e1", "m", event.Sent))
	_, err := source.AddSecret(t.Context(), r.DB, r.Box, apptest.Actor, "hooks", source.Rotation{Secret: r.hooks.Key})
	require.NoError(t, err)

	preview, err := r.Intake.PreviewReplay(t.Context(), []ident.Delivery{refused.Delivery})
	require.NoError(t, err)
	require.Equal(t, "-0.0075", preview[0].Results[0].Posted.Amount.String())
	r.requireBooks(0, 0, "0.00")

	require.Equal(t, "accepted 0/0 1/1", counts(r.replayDelivery(refused.Delivery)))
	require.Equal(t, "duplicate 1/1 1/1", counts(r.replayDelivery(refused.Delivery)))
	require.Zero(t, r.Count("requests WHERE refused"))
	r.requireBooks(1, 1, "-0.0075")
}

func TestTwoOperatorsTheWorkerAndTheProviderRaceForAHeldEvent(t *testing.T) {
	t.Parallel()
	r := start(t)
	other := apptest.Start(t, apptest.On(r.DatabaseURL))
	const rounds = 10
	for round := range rounds {
		id := "late-" + strconv.Itoa(round)
		sample := naming(ident.Account(id), message(id, id, event.Sent))
		held := r.expect("held unknown_account", sample)
		r.Account(sample.Account)
		var racers sync.WaitGroup
		for operator, server := range map[audit.Actor]*apptest.App{"first": r.App, "second": other} {
			racers.Go(func() {
				_, err := server.Intake.ReplayEvent(t.Context(), operator, held.Event, "a ticket")
				assert.NoError(t, err)
			})
			racers.Go(func() {
				reply, err := r.hooks.Via(server.URL).Send(t.Context(), sample)
				assert.NoError(t, err)
				assert.Equal(t, "duplicate event_id", verdict(reply))
			})
		}
		racers.Wait()
		require.Equal(t, 1, r.Count("deliveries WHERE event = $1 AND outcome = 'accepted'", held.Event))
		require.Equal(t, 2, r.Count("audit_log WHERE action = 'event.replay' AND subject = $1", held.Event.String()))
	}
	r.requireBooks(rounds, rounds, "0.00")
}

func TestAReplayCommitsWithItsAuditRowAndItsRecordOrNotAtAll(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.hooks.Key = standard.Provider{}.NewKey().Signing
	refused := r.expect("rejected_signature", message("e1", "m", event.Sent))
	_, err := source.AddSecret(t.Context(), r.DB, r.Box, apptest.Actor, "hooks", source.Rotation{Secret: r.hooks.Key})
	require.NoError(t, err)
	traces := func() []int {
		return []int{r.Count("audit_log WHERE action = 'delivery.replay'"), r.Count("replays"), r.Count(debits), r.Count("requests WHERE NOT refused")}
	}

	for _, table := range []string{"audit_log", "replays", "delivery_rows"} {
		r.Exec(`ALTER TABLE ` + table + ` ADD CONSTRAINT broken CHECK (false) NOT VALID`)
		_, err := r.Intake.ReplayDelivery(t.Context(), apptest.Actor, refused.Delivery, "a ticket")
		require.ErrorContains(t, err, "broken", table)
		require.Equal(t, []int{0, 0, 0, 0}, traces(), table)
		r.Exec(`ALTER TABLE ` + table + ` DROP CONSTRAINT broken`)
	}
	r.replayDelivery(refused.Delivery)
	require.Equal(t, []int{1, 1, 1, 1}, traces())
}
