package reconcile_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func (d desk) awaitCorrection(id reconcile.CorrectionID) reconcile.Correction {
	d.t.Helper()
	d.AwaitCount(1, "bulk_actions WHERE id = $1 AND state IN ('ready', 'finished')", id)
	found, err := reconcile.GetCorrection(d.t.Context(), d.DB, id)
	require.NoError(d.t, err)
	return found
}

func (d desk) previewCorrection() reconcile.Correction {
	d.t.Helper()
	id, err := reconcile.PreviewCorrection(d.t.Context(), d.DB, apptest.Actor, reconcile.Scope{Filter: ledger.Filter{Account: apptest.Acme}})
	require.NoError(d.t, err)
	return d.awaitCorrection(id)
}

// correct posts the corrections all at once, and returns how many adjustments they made.
func (d desk) correct(corrections ...reconcile.Correction) (adjusted int) {
	d.t.Helper()
	for _, correction := range corrections {
		require.NoError(d.t, reconcile.PostCorrection(d.t.Context(), d.DB, apptest.Actor, correction.ID, "wrong price"))
	}
	for _, correction := range corrections {
		adjusted += d.awaitCorrection(correction.ID).Adjusted()
	}
	return adjusted
}

func (d desk) refund(name string) {
	d.t.Helper()
	debit, err := postgres.Get[ident.Entry](d.t.Context(), d.DB, `SELECT entry FROM messages WHERE message_id = $1`, sid(name))
	require.NoError(d.t, err)
	_, err = ledger.PostRefund(d.t.Context(), d.DB, ledger.Request{Actor: apptest.Actor, Caller: "test", Key: name}, debit, "goodwill")
	require.NoError(d.t, err)
}

func TestCorrectionFollowsTheLogAndTheCardAndSparesRefunds(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for _, name := range []string{"long", "short", "refunded", "refunded meanwhile"} {
		d.twilio.Deliver(callback(name, event.Sent))
	}
	d.twilio.Deliver(callback("inbound", event.Received))
	d.Source("carrier", standard.Name).Deliver(apptest.Message("e1", "stated", event.Sent))
	d.refund("refunded")
	long := logRow(callback("long", event.Sent), 3)
	d.compare(long)
	d.Rate(event.Outbound, event.SMS, "1", "0.008")

	preview := d.previewCorrection()
	assert.Equal(t, map[rules.Skip]int{rules.AlreadyRight: 1, rules.Refunded: 1, rules.PricedByEvent: 1}, preview.Data.V.Skipped)
	assert.Equal(t, "-0.014 0.004", fmt.Sprint(preview.Money()[0].Charged, preview.Money()[0].Credited))
	d.refund("refunded meanwhile")
	assert.Equal(t, 2, d.correct(preview))
	// 3 × 0.008 + 0.008 + 0.005 + 0.0075
	assert.Equal(t, "-0.0445", d.Balance(apptest.Acme))
	assert.Equal(t, 6, d.Count("entries WHERE kind = 'debit'"))
	assert.Zero(t, d.previewCorrection().Items)
	assert.Zero(t, d.compare(long).Summary.V.Counts[reconcile.Differs])

	d.refund("long")
	assert.Equal(t, "-0.0205", d.Balance(apptest.Acme))
	d.RequireBalanced()
}

func TestCorrectingAtOnceOrFromAStalePreviewPostsOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	var webhooks []provider.Sample
	for i := range 600 {
		webhooks = append(webhooks, callback(fmt.Sprint(i), event.Sent))
	}
	d.deliverAll(webhooks)
	d.Rate(event.Outbound, event.SMS, "", "0.5")
	stale := d.previewCorrection()
	d.Rate(event.Outbound, event.SMS, "", "0.02")
	assert.Zero(t, d.correct(stale))

	assert.Equal(t, 600, d.correct(d.previewCorrection(), d.previewCorrection()))
	assert.Equal(t, "-12.00", d.Balance(apptest.Acme))
	d.RequireBalanced()
}
