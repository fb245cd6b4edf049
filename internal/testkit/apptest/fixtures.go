package apptest

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// The actor, account, numbers and password that most tests use.
const (
	Actor    audit.Actor     = "test"
	Acme     ident.Account   = "acme"
	Own      address.Address = "+12025550100"
	Outside  address.Address = "+12025550101"
	Password                 = "correct horse battery"
)

// Account opens an account in USD that owns the given numbers.
func (a *App) Account(id ident.Account, numbers ...address.Address) {
	a.t.Helper()
	_, err := account.Create(a.t.Context(), a.DB, Actor, account.Draft{ID: id.String(), Currency: "USD"})
	require.NoError(a.t, err)
	for _, number := range numbers {
		_, err := account.AddNumber(a.t.Context(), a.DB, Actor, string(number), id, time.Time{})
		require.NoError(a.t, err)
	}
}

// History gives a new account many debits of 0.0075 from yesterday, far faster than intake could.
func (a *App) History(id ident.Account, debits int) {
	a.Account(id)
	a.Exec(`
		INSERT INTO entries (id, account, kind, amount, currency, balance_after, posted_at, message, reference, reason, actor, segments, segments_assumed, rate_prefix)
		SELECT stored_id('ent_' || $1::text || n), $1::text, 'debit', -0.0075, 'USD', -0.0075 * n, now() - interval '1 day' + n * interval '1 ms',
			stored_id('msg_' || $1::text || n), '', '', '', 1, false, ''
		FROM generate_series(1, $2) n`, id, debits)
	a.Exec(`UPDATE accounts SET balance = -0.0075 * $2::int WHERE id = $1`, id, debits)
}

// Balance returns an account's balance, as the API formats it.
func (a *App) Balance(id ident.Account) string {
	a.t.Helper()
	found, err := account.Get(a.t.Context(), a.DB, id)
	require.NoError(a.t, err)
	return found.Balance.String()
}

// Rate sets a price in USD on the default card.
func (a *App) Rate(direction event.Direction, channel event.Channel, prefix, price string) {
	a.t.Helper()
	_, err := rates.Set(a.t.Context(), a.DB, Actor,
		rates.Form{Direction: string(direction), Channel: string(channel), Prefix: prefix, Price: price, Currency: "USD"})
	require.NoError(a.t, err)
}

// User adds a user whose password is Password, and returns the email.
func (a *App) User(roles ...auth.Role) string {
	a.t.Helper()
	email := strings.NewReplacer(" ", "", ",", "-").Replace(auth.Roles(roles).String()) + "@example.test"
	_, err := auth.CreateUser(a.t.Context(), a.DB, Actor, email, Password, roles)
	require.NoError(a.t, err)
	return email
}

// Key makes an API key. A customer's needs its account.
func (a *App) Key(role auth.Role, owner ...ident.Account) string {
	a.t.Helper()
	draft := auth.NewKey{Name: string(role), Roles: auth.Roles{role}}
	if len(owner) > 0 {
		draft.Account = owner[0]
	}
	_, key, err := auth.CreateKey(a.t.Context(), a.DB, Actor, draft)
	require.NoError(a.t, err)
	return key.Reveal()
}

// Payer maps a payment provider's customer to an account.
func (a *App) Payer(payer string, owner ident.Account) {
	a.t.Helper()
	_, err := account.AddPayer(a.t.Context(), a.DB, Actor, payer, owner)
	require.NoError(a.t, err)
}

// TopUp credits an account by hand.
func (a *App) TopUp(id ident.Account, amount string) {
	a.t.Helper()
	_, err := ledger.PostTopUp(a.t.Context(), a.DB, ledger.Request{Actor: Actor},
		ledger.Draft{Account: id, Amount: amount, Reference: ident.New[ident.Entry]().String()})
	require.NoError(a.t, err)
}

// Funds describes an account's funds: "balance 1.00, reserved 0.25, available 0.75".
func (a *App) Funds(id ident.Account) string {
	a.t.Helper()
	found, err := account.Get(a.t.Context(), a.DB, id)
	require.NoError(a.t, err)
	return fmt.Sprintf("balance %s, reserved %s, available %s", found.Balance, found.Reserved, found.Available())
}
