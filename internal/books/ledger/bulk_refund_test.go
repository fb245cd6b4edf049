package ledger_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

func (b books) previewRefund(filter ledger.Filter) ledger.BulkRefund {
	id, err := ledger.PreviewBulkRefund(b.t.Context(), b.DB, apptest.Actor, filter)
	require.NoError(b.t, err)
	preview, err := ledger.GetBulkRefund(b.t.Context(), b.DB, id, 2*time.Minute)
	require.NoError(b.t, err)
	return preview
}

// runRefund confirms a refund and waits for it, as the API does.
func (b books) runRefund(id ledger.BulkRefundID, reason string) (ledger.BulkRefund, error) {
	if err := ledger.ConfirmBulkRefund(b.t.Context(), b.DB, apptest.Actor, id, reason); err != nil {
		return ledger.BulkRefund{}, err
	}
	refund, err := ledger.GetBulkRefund(b.t.Context(), b.DB, id, 2*time.Minute)
	if err == nil && refund.Problem != "" {
		err = errors.New(refund.Problem)
	}
	return refund, err
}

func TestBulkRefundRefundsWhatWasPreviewed(t *testing.T) {
	b := openBooks(t)
	ctx := t.Context()
	fail := func(message string) ledger.Row {
		debit := b.debit(message)
		b.send(message, event.Failed)
		return debit
	}
	b.debit("fails-later")
	before, meanwhile, corrected, _ := fail("before"), fail("meanwhile"), fail("corrected"), fail("plain")
	b.correct(corrected, "0.0025")
	require.NoError(t, refusal(ledger.PostRefund(ctx, b.DB, fresh(), before.ID, "by hand")))

	preview := b.previewRefund(b.filter("view=debited_but_failed"))
	require.Equal(t, "4 3 [{USD 1 3 0.02 0 0.00}]", fmt.Sprint(preview.Selected, preview.Items, preview.Totals))

	b.send("fails-later", event.Failed)
	fail("arrives-later")
	require.NoError(t, refusal(ledger.PostRefund(ctx, b.DB, fresh(), meanwhile.ID, "by hand")))
	for range 2 {
		done, err := b.runRefund(preview.ID, "outage")
		require.NoError(t, err)
		require.True(t, done.Complete())
		require.Equal(t, "[{USD 1 3 0.02 2 0.0125}]", fmt.Sprint(done.Totals))
	}
	left := b.list("refunded=false")
	require.Len(t, left, 2)
	require.Equal(t, "arrives-later fails-later", left[0].MessageID+" "+left[1].MessageID)
	require.Equal(t, 1, b.Count("audit_log WHERE action = 'ledger.bulk_refund' AND detail = '3 debits, USD 0.02: outage'"))
	b.RequireBalanced()

	b.Exec(`UPDATE bulk_actions SET ended_at = now() - interval '25 hours'`)
	require.NoError(t, ledger.BulkRefunds.Expire(ctx, b.DB))
	require.True(t, fault.Is(refusal(b.runRefund(preview.ID, "late")), fault.KindNotFound))
	require.NoError(t, refusal(ledger.PreviewBulkRefund(ctx, b.DB, apptest.Actor, b.filter("account=nobody"))))
	require.Zero(t, b.Count("bulk_items"))
}

func TestBulkRefundGoesOnAfterAFailureAndTakesTurns(t *testing.T) {
	b := openBooks(t)
	b.History("a", 400)
	b.History("b", 401)
	b.sandbox()
	preview := b.previewRefund(ledger.Filter{})
	run := func() error {
		return refusal(b.runRefund(preview.ID, "outage"))
	}

	b.Exec(`ALTER TABLE entries ADD CONSTRAINT broken CHECK (kind <> 'refund' OR account <> 'b')`)
	require.Error(t, run())
	cut, err := ledger.GetBulkRefund(t.Context(), b.DB, preview.ID, 0)
	require.NoError(t, err)
	require.True(t, cut.Confirmed() && !cut.Complete())
	require.Equal(t, cut.Done, b.Count("entries WHERE kind = 'refund'"))

	b.Exec(`ALTER TABLE entries DROP CONSTRAINT broken`)
	var group errgroup.Group
	for range 3 {
		group.Go(run)
	}
	require.NoError(t, group.Wait())
	require.Equal(t, 801, b.Count("entries WHERE kind = 'refund'"))
	require.Equal(t, "0.00 0.00", b.Balance("a")+" "+b.Balance("b"))
}

func TestAConfirmedRefundFinishesByItselfHoweverLongItWasCutOff(t *testing.T) {
	b := openBooks(t)
	b.History("a", 300)
	b.History("b", 1)
	confirmed, unconfirmed := b.previewRefund(ledger.Filter{}), b.previewRefund(ledger.Filter{})
	b.Exec(`ALTER TABLE entries ADD CONSTRAINT broken CHECK (kind <> 'refund' OR account <> 'b')`)
	require.Error(t, refusal(b.runRefund(confirmed.ID, "outage")))
	require.Equal(t, 250, b.Count("entries WHERE kind = 'refund'"))

	// A month passes with no server, and River has given the job up.
	b.Stop()
	b.Exec(`ALTER TABLE entries DROP CONSTRAINT broken; DELETE FROM river_job;
		UPDATE bulk_actions SET (created_at, previewed_at, touched_at) = (SELECT ago, ago, ago FROM (SELECT now() - interval '30 days' AS ago) a)`)
	require.EqualError(t, refusal(b.runRefund(unconfirmed.ID, "late")), "the preview is more than a day old; make a new one")
	require.NoError(t, ledger.BulkRefunds.Expire(t.Context(), b.DB))
	require.Equal(t, 1, b.Count("bulk_actions"))

	apptest.Start(t, apptest.On(b.Database.URL)).AwaitCount(1, "bulk_actions WHERE state = 'finished'")
	require.Equal(t, "0.00 0.00", b.Balance("a")+" "+b.Balance("b"))
}

func TestBulkRefundPassesOverADebitThatWasCorrectedAfterThePreview(t *testing.T) {
	b := openBooks(t)
	corrected, _ := b.debit("corrected"), b.debit("plain")
	preview := b.previewRefund(ledger.Filter{})
	b.correct(corrected, "-1")

	done, err := b.runRefund(preview.ID, "outage")
	require.NoError(t, err)
	require.Equal(t, "[{USD 1 2 0.015 1 0.0075}]", fmt.Sprint(done.Totals))
	require.Equal(t, 1, done.Report.V.Of(bulk.Changed).Items())
	require.Equal(t, "-1.0075", b.Balance(apptest.Acme))
}
