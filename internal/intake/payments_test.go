package intake_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/movein"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	st "github.com/hookledger/hookledger/internal/testkit/stripetest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func openShop(t *testing.T) (*apptest.App, *apptest.Source) {
	app := apptest.Start(t)
	app.Account("acme")
	app.Account("globex")
	app.Payer("cus_acme", "acme")
	return app, app.Source("shop", "stripe")
}

func heldEvent(t *testing.T, app *apptest.App) ident.Event {
	id, err := postgres.Get[ident.Event](t.Context(), app.DB, `SELECT min(event) FROM holds`)
	require.NoError(t, err)
	return id
}

func TestPaymentsEventsRacingOverTwoServersGiveOneBalance(t *testing.T) {
	t.Parallel()
	app, stripe := openShop(t)
	other := apptest.Start(t, apptest.On(app.Server.URL))
	var events []st.Event
	for i := range 30 {
		id := func(prefix string) string { return fmt.Sprint(prefix, i) }
		for _, sent := range []st.Event{
			st.Intent(12000), st.Checkout(10000, 2000, 0).Naming("globex"), st.Refund(id("re_a"), 3000), st.Refund(id("re_b"), 1200), st.FailedRefund(id("re_b"), 1200),
			st.Withdrawn(id("dp_"), 6000), st.Reinstated(id("dp_"), 6000, 6000, "won"),
		} {
			events = append(events, sent.Of(id("pi_")), sent.Of(id("pi_")))
		}
	}
	rand.New(rand.NewPCG(1, 3)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	var senders errgroup.Group
	senders.SetLimit(16)
	for i, sent := range events {
		senders.Go(func() error {
			reply, err := sender.Post(t.Context(), sent.Signed(stripe.Source.Endpoint([]string{app.URL, other.URL}[i%2]), stripe.Key))
			if err == nil && (reply.Status != 200 || reply.Outcome == event.Conflict) {
				err = fmt.Errorf("%s got %d %s", sent.Type, reply.Status, reply.Outcome)
			}
			return err
		})
	}
	require.NoError(t, senders.Wait())
	app.AwaitCount(0, "holds")
	assert.Equal(t, []string{"0.00", "2250.00"}, []string{app.Balance("acme"), app.Balance("globex")})
	assert.Equal(t, 1, app.Count("(SELECT sum(tax) FROM payment_entries) collected WHERE sum = 450"))
	app.RequireVerified()
}

func TestAnInvoicesPaymentWaitsForFinance(t *testing.T) {
	t.Parallel()
	app, stripe := openShop(t)
	assert.Equal(t, []event.Outcome{event.Accepted, event.Held, event.Accepted}, stripe.Pay(st.Intent(5000), st.InvoicePayment(5000), st.Refund("re_1", 1000)))
	assert.Equal(t, "0.00", app.Balance("acme"), "the credit is taken back once the invoice is known")
	app.RequireVerified()
	require.NoError(t, journal.Assign(t.Context(), app.DB, apptest.Actor, heldEvent(t, app), "globex"))
	app.AwaitCount(0, "holds")
	assert.Equal(t, "40.00", app.Balance("globex"))

	renewal := st.Intent(900).Of("pi_2").With(st.Fields{"description": "Subscription update"})
	stripe.Pay(renewal)
	require.NoError(t, journal.Dismiss(t.Context(), app.DB, apptest.Actor, heldEvent(t, app), "a plan, not credit"))
	assert.Equal(t, []event.Outcome{event.Duplicate}, stripe.Pay(st.InvoicePayment(900).With(st.Fields{"payment": st.Fields{"payment_intent": "pi_2"}})))
	assert.Equal(t, "0.00", app.Balance("acme"))
	app.RequireVerified()
}

func TestAPaymentGoesToTheAccountThatItNamesOnceThatExists(t *testing.T) {
	t.Parallel()
	app, stripe := openShop(t)
	stripe.Pay(st.Intent(6000), st.Checkout(5000, 1000, 0).Naming("initech"))
	assert.Equal(t, "0.00", app.Balance("acme"))
	app.Account("initech")
	app.AwaitCount(0, "holds")
	assert.Equal(t, "50.00", app.Balance("initech"))
	app.RequireVerified()
}

func TestOnlyWhatAnEarlierSystemDidNotSettleOfAPaymentMoves(t *testing.T) {
	t.Parallel()
	app, stripe := openShop(t)
	_, err := movein.Import(t.Context(), app.DB, apptest.Actor, movein.Settled, strings.NewReader("source,payment_id\nshop,pi_1\nshop,re_old\n"))
	require.NoError(t, err)
	stripe.Pay(st.Refund("re_new", 1200))
	require.NoError(t, journal.Assign(t.Context(), app.DB, apptest.Actor, heldEvent(t, app), "globex"))
	app.AwaitCount(0, "holds")
	assert.Equal(t, "-12.00", app.Balance("globex"))
	stripe.Pay(st.Refund("re_old", 600), st.Checkout(5000, 1000, 0))
	assert.Equal(t, []string{"0.00", "-10.00"}, []string{app.Balance("acme"), app.Balance("globex")}, "the new refund's share of tax was never credit")
	app.RequireVerified()
}

func TestAnInvoiceThatNamesNoPaymentWaitsForTheEventThatDoes(t *testing.T) {
	t.Parallel()
	app, stripe := openShop(t)
	assert.Equal(t, []event.Outcome{event.Held, event.Held}, stripe.Pay(st.Invoice(5000, 1000, "globex"), st.InvoicePayment(6000)))
	app.AwaitCount(0, "holds")
	assert.Equal(t, []event.Outcome{event.Duplicate, event.Duplicate}, stripe.Pay(st.Intent(6000), st.Invoice(5000, 1000, "globex")))
	assert.Equal(t, []string{"0.00", "50.00"}, []string{app.Balance("acme"), app.Balance("globex")})
	app.RequireVerified()
}

func TestADismissedPaymentIsNotCreditedByALaterEvent(t *testing.T) {
	t.Parallel()
	app, stripe := openShop(t)
	stranger := st.Fields{"customer": "cus_new"}
	stripe.Pay(st.Intent(5000).With(stranger))
	require.NoError(t, journal.Dismiss(t.Context(), app.DB, apptest.Actor, heldEvent(t, app), "credited by hand"))
	app.Payer("cus_new", "acme")
	assert.Equal(t, []event.Outcome{event.Duplicate}, stripe.Pay(st.Checkout(5000, 0, 0).With(stranger)))
	assert.Equal(t, "0.00", app.Balance("acme"))
	app.RequireVerified()
}

func TestAPaymentThatWasSettledTooIsTakenBackAtItsWorth(t *testing.T) {
	t.Parallel()
	app, stripe := openShop(t)
	stripe.Pay(st.Intent(6000), st.Checkout(5000, 1000, 0))
	_, err := movein.Import(t.Context(), app.DB, apptest.Actor, movein.Settled, strings.NewReader("source,payment_id\nshop,pi_1\n"))
	require.NoError(t, err)
	id, err := postgres.Get[incident.ID](t.Context(), app.DB, `SELECT id FROM incidents`)
	require.NoError(t, err)
	closed, err := incident.Refund(t.Context(), app.DB, apptest.Actor, id, "the old system credited it")
	require.NoError(t, err)
	assert.Equal(t, incident.Closed, closed.State)
	assert.Equal(t, "0.00", app.Balance("acme"))

	require.NoError(t, source.Resume(t.Context(), app.DB, apptest.Actor, "shop", "mended"))
	stripe.Pay(st.Intent(6000).Naming("globex"))
	assert.Equal(t, []string{"0.00", "0.00"}, []string{app.Balance("acme"), app.Balance("globex")})
	app.RequireVerified()
}

// enter tops acme up by hand.
func enter(t *testing.T, app *apptest.App, amount, reference string, from ident.Source, paymentID string) (ledger.Receipt, error) {
	return ledger.PostTopUp(t.Context(), app.DB, ledger.Request{Actor: apptest.Actor, Caller: "finance"},
		ledger.Draft{Account: "acme", Amount: amount, Reference: reference, Payment: intake.PaymentKey(from, paymentID)})
}

func TestAReferenceAndAPaymentKeyAreOneTopUp(t *testing.T) {
	t.Parallel()
	app, stripe := openShop(t)
	stripe.Pay(st.Intent(6000), st.Checkout(5000, 1000, 0))
	for _, paymentID := range []string{"pi_1", "", "pi_1"} {
		receipt, err := enter(t, app, "50", "R1", map[string]ident.Source{"pi_1": "shop"}[paymentID], paymentID)
		require.NoError(t, err)
		assert.True(t, receipt.Repeated)
	}
	_, err := enter(t, app, "50", "R1", "shop", "pi_2")
	require.ErrorContains(t, err, "does not have this payment's key")
	assert.Equal(t, "50.00", app.Balance("acme"))
	app.RequireVerified()
}

func TestATopUpByHandWithoutItsTaxStillBooksIt(t *testing.T) {
	t.Parallel()
	app, stripe := openShop(t)
	app.Source("other", "stripe", func(draft *source.Draft) { draft.Namespace = "other" })
	_, err := enter(t, app, "50", "", "other", "pi_1")
	require.NoError(t, err)
	stripe.Pay(st.Checkout(5000, 1000, 0), st.Intent(6000))
	assert.Equal(t, "50.00", app.Balance("acme"))
	assert.Equal(t, 1, app.Count("(SELECT sum(tax) FROM payment_entries) collected WHERE sum = 10"))
	app.RequireVerified()
}
