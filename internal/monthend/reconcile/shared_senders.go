package reconcile

import (
	"context"
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// guests lists, for each shared sender, accounts that have sent from it without owning it. A lost message
// from such a sender is held unless it names its account. Two are kept, in case one later becomes the owner.
type guests map[address.Address][]ident.Account

// These select the sender, account and time of messages that named their account.
const (
	guestsInLog = `SELECT sender, account, occurred_at FROM staged_log WHERE account IS NOT NULL AND sender IN (SELECT sender FROM staged_log WHERE account IS NULL)`

	// A message that staff assigned to an earlier owner is a late receipt, so that account is not a guest.
	guestsAmongFiled = `
		WITH m AS MATERIALIZED (SELECT message_id, own_address AS sender, account, occurred_at FROM messages WHERE id = ANY ($1) AND NOT account_inferred)
		SELECT sender, account, occurred_at FROM m
		WHERE NOT EXISTS (SELECT FROM rulings JOIN tenures USING (account) WHERE message_id = m.message_id AND address = sender)`

	guestsAmongHeld = `
		WITH held AS MATERIALIZED (
			SELECT id, facts -> 'message' ->> 'from' AS sender, facts ->> 'account' AS account, (facts ->> 'occurred_at')::timestamptz AS occurred_at
			FROM events WHERE state = 'held' AND facts -> 'message' ->> 'from' = ANY ($1)
				AND type <> 'message.received' AND facts ->> 'account' IS NOT NULL AND ` + event.OutsideSandboxes + `)
		SELECT sender, held.account, occurred_at FROM held JOIN holds ON event = id WHERE assigned IS NULL`
)

// findInBooks adds the guests of the senders whose lost messages name no account.
func (g *guests) findInBooks(ctx context.Context, tx *postgres.Tx, id ID) error {
	onlyOwners, err := postgres.Get[postgres.JSON[map[address.Address]ident.Account]](ctx, tx, `
		SELECT json_object_agg(sender, (SELECT min(account) FROM tenures WHERE address = sender HAVING count(DISTINCT account) = 1))
		FROM (
			SELECT DISTINCT subject -> 'message' ->> 'from' AS sender FROM bulk_items
			WHERE action = $1 AND subject ->> 'account' IS NULL AND subject -> 'message' ->> 'status' <> 'received'
		) senders WHERE sender IS NOT NULL`, id)
	if err != nil {
		return err
	}
	senders := postgres.Array(slices.Collect(maps.Keys(onlyOwners.V)))
	// A thread's last message is enough, because all of a guest's messages name their account.
	err = query.InBatches(ctx, tx, func(last []ident.Message) error { return g.find(ctx, tx, guestsAmongFiled, postgres.Array(last)) }, `
		SELECT last_message FROM threads
		WHERE own_address = ANY ($1) AND account IS DISTINCT FROM ($2::jsonb ->> own_address::text) AND `+account.OutsideSandboxes("account"), senders, onlyOwners)
	if err != nil {
		return err
	}
	return g.find(ctx, tx, guestsAmongHeld, senders)
}

// find adds each account that sent while another owned the sender, or from a sender that has never had an owner.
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
