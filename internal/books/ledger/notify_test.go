package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	st "github.com/hookledger/hookledger/internal/testkit/stripetest"
)

func TestACustomersNotificationLinksToNoOtherAccountsEntry(t *testing.T) {
	app := apptest.Start(t)
	app.Account("acme")
	app.Account("globex")
	app.Payer("cus_acme", "acme")
	for name, owner := range map[string]string{"acme": "acme", "globex": "globex", "staff": ""} {
		_, _, err := destination.Create(t.Context(), app.DB, app.Box, apptest.Actor, destination.Draft{
			Name: name, URL: app.URL + "/nowhere", Account: owner, Types: []string{string(outbox.LedgerPosted)}, AllowPrivate: true,
		})
		require.NoError(t, err)
	}

	// The payer's account is credited first. The Checkout then moves the payment, and a refund follows it.
	app.Source("shop", "stripe").Pay(st.Intent(5000), st.Checkout(5000, 0, 0).Naming("globex"), st.Refund("re_1", 1000))

	sentTo := func(name string) []string {
		sent, err := postgres.Select[string](t.Context(), app.DB, `
			SELECT concat_ws(' ', data ->> 'account', data ->> 'amount', CASE WHEN data ->> 'linked' IS NOT NULL THEN 'linked' END)
			FROM notifications n JOIN destinations d ON d.id = n.destination WHERE d.name = $1 ORDER BY n.id`, name)
		require.NoError(t, err)
		return sent
	}
	require.Equal(t, []string{"acme 50.00", "acme -50.00 linked", "globex 50.00 linked", "globex -10.00 linked"}, sentTo("staff"))
	require.Equal(t, []string{"acme 50.00", "acme -50.00 linked"}, sentTo("acme"))
	require.Equal(t, []string{"globex 50.00", "globex -10.00"}, sentTo("globex"))
}
