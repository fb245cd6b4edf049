package reconcile

import (
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// guests has, for each shared sender, accounts that have sent from it without owning it.
// Two are enough to show a guest beside whoever comes to own it.
type guests map[address.Address][]ident.Account

// These select the sender, account and time of messages that named their account.
var (
	guestsInLog = `SELECT sender, account, occurred_at FROM staged_log WHERE account IS NOT NULL AND sender IN (SELECT sender FROM staged_log WHERE account IS NULL)`

	// A thread's last message speaks for the thread, as a guest's are all named.
	// One that staff assigned to an earlier owner is a late receipt, and shows no guest.
	guestsInBooks = `
		WITH unnamed AS MATERIALIZED (
			SELECT sender, (SELECT min(account) FROM tenures WHERE address = sender HAVING count(DISTINCT account) = 1) AS only_owner
			FROM (
				SELECT DISTINCT subject -> 'message' ->> 'from' AS sender FROM bulk_items
				WHERE action = $1 AND subject ->> 'account' IS NULL AND subject -> 'message' ->> 'status' <> 'received'
			) senders
		)
		SELECT sender, t.account, m.occurred_at FROM unnamed
		JOIN threads t ON t.own_address = sender AND t.account IS DISTINCT FROM only_owner
		JOIN messages m ON m.id = t.last_message
		WHERE NOT m.account_inferred AND ` + account.OutsideSandboxes("t.account") + ` AND NOT EXISTS (
			SELECT FROM rulings JOIN tenures USING (account) WHERE message_id = m.message_id AND address = sender)
		UNION ALL
		SELECT sender, facts ->> 'account', (facts ->> 'occurred_at')::timestamptz
		FROM holds JOIN events ON id = event JOIN unnamed ON sender = facts -> 'message' ->> 'from'
		WHERE type <> 'message.received' AND assigned IS NULL AND facts ->> 'account' IS NOT NULL AND ` + event.OutsideSandboxes
)

// find adds those of the named accounts that did not own the sender then, and all where it has never had an owner.
func (g *guests) find(ctx context.Context, q postgres.Querier, named string, args ...any) error {
	found, err := postgres.Select[struct {
		Sender  address.Address
		Account ident.Account
	}](ctx, q, `
		SELECT DISTINCT sender, named.account FROM (`+named+`) named LEFT JOIN tenures owner ON owner.address = sender
		WHERE owner.account IS NULL OR (owner.account <> named.account AND tstzrange(owner.since, owner.until) @> occurred_at)`, args...)
	if *g == nil {
		*g = guests{}
	}
	for _, guest := range found {
		if known := (*g)[guest.Sender]; len(known) < 2 && !slices.Contains(known, guest.Account) {
			(*g)[guest.Sender] = append(known, guest.Account)
		}
	}
	return err
}

func (g guests) mark(row *event.Facts) {
	if row.Account == "" && row.Message != nil && row.Message.Status.Direction() == event.Outbound {
		row.Message.Guests = g[row.Message.From]
	}
}
