package journal_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestOnlyWhatAReplayMayRecoverIsCounted(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t), t.Context()
	app.Account(apptest.Acme)
	from := app.Source("main", "standard")
	pass := func(id string) { from.Deliver(apptest.Message(id, id, event.Sent)) }
	forge := func(id string) ident.Delivery {
		return app.Post(sender.Tamper(from.Signed(apptest.Message(id, id, event.Sent)))).Delivery
	}
	counted := func(want int, why string) {
		t.Helper()
		got, err := journal.Recoverable(ctx, app.DB, from.Name(), app.PublicURL)
		require.NoError(t, err)
		require.Equal(t, want, got, why)
	}
	first := forge("a")
	counted(1, "nothing has passed since")
	pass("b")
	counted(0, "one stray among requests that pass")
	_, err := source.AddSecret(ctx, app.DB, app.Box, apptest.Actor, from.Name(), source.Rotation{})
	require.NoError(t, err)
	counted(1, "the new secret may fit it")
	_, err = app.Intake.ReplayDelivery(ctx, apptest.Actor, first, "trying")
	require.NoError(t, err)
	counted(0, "it does not")

	var last ident.Delivery
	for i := range 7 {
		last = forge(fmt.Sprint(i))
	}
	pass("0")
	_, err = journal.Review(ctx, app.DB, apptest.Actor, last, "a stranger's")
	require.NoError(t, err)
	counted(5, "one was sent again, and one is reviewed")
}
