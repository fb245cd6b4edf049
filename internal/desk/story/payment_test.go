package story_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/desk/search"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/stripetest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestAPaymentAndItsEventAnswerForItsRefunds(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t), t.Context()
	app.Account(apptest.Acme)
	stripe := app.Source("stripe", "stripe")
	refund := func(id string, cents int) stripetest.Event { return stripetest.Refund("re_"+id, cents).Of("pi_" + id) }
	for _, each := range []struct {
		id    string
		then  func(id string)
		state story.State
		badge string
	}{
		{"refunded", func(id string) { stripe.Pay(refund(id, 1000)) }, story.Fine, "Refunded"},
		{"disputed", func(id string) { stripe.Pay(stripetest.Withdrawn("dp_1", 5000).Of("pi_" + id)) }, story.Fine, "Disputed"},
		{"conflict", func(id string) { stripe.Pay(refund(id, 1000), refund(id, 2000)) }, story.Waiting, "Conflict"},
		{"euros", func(id string) { stripe.Pay(refund(id, 1000).With(stripetest.Fields{"currency": "eur"})) }, story.Waiting, "Held"},
		{"forged", func(id string) {
			app.Post(sender.Tamper(refund(id, 1000).Signed(stripe.Source.Endpoint(app.URL), stripe.Key)))
		}, story.Waiting, "Refused"},
		{"paused", func(id string) {
			require.NoError(t, source.Pause(ctx, app.DB, apptest.Actor, stripe.Name(), "a test"))
			stripe.Pay(refund(id, 1000))
		}, story.Waiting, "Held"},
	} {
		require.Equal(t, []event.Outcome{event.Accepted}, stripe.Pay(stripetest.Intent(5000).Naming("acme").Of("pi_"+each.id)), each.id)
		each.then(each.id)
		paid, err := payment.Describe(ctx, app.DB, "pi_"+each.id)
		require.NoError(t, err)
		answer, err := story.OfPayment(ctx, app.DB, paid.Payment)
		require.NoError(t, err)
		require.Equal(t, each.state, answer.State(), each.id)
		require.Equal(t, each.badge, answer.Findings[0].Badge, each.id)
		told, err := story.OfEvent(ctx, app.DB, paid.Event, query.First(10))
		require.NoError(t, err)
		require.Equal(t, answer.Findings, told.Answer().Findings, each.id)
	}

	stripe.Pay(refund("unheard", 1000))
	found, err := search.Find(ctx, app.DB, "pi_unheard")
	require.NoError(t, err)
	require.NotEmpty(t, found.Exact.Event, "a held refund is found by its payment")
}
