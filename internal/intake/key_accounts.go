package intake

import (
	"context"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// accountsQuery pairs each of the group's keys with its accounts. Like read, it has only the parts that the group needs.
func (w keySet) accountsQuery() (query string, args []any) {
	parts := []string{`SELECT NULL::text AS key, NULL::text AS account WHERE false`}
	var parameters postgres.Where
	ask := func(keys pq.StringArray, queries ...string) {
		if len(keys) > 0 {
			parts = append(parts, strings.ReplaceAll(strings.Join(queries, " UNION ALL "), "?", parameters.Arg(keys)))
		}
	}
	ask(postgres.Array(w.own), `SELECT address, account FROM tenures WHERE address = ANY (?)`)
	ask(w.payers, `SELECT payer, account FROM payers WHERE payer = ANY (?)`)
	ask(w.messageIDs,
		`SELECT message_id, account FROM rulings WHERE message_id = ANY (?)`,
		`SELECT message_id, account FROM messages WHERE message_id = ANY (?)`,
		`SELECT message_id, (SELECT account FROM reservations WHERE id = reservation) FROM reservation_links WHERE message_id = ANY (?)`,
		`(WITH waiting AS MATERIALIZED (SELECT event, waits_for FROM holds WHERE waits_for = ANY (?)),
			named AS MATERIALIZED (SELECT id, facts ->> 'account' AS account FROM events WHERE id = ANY (ARRAY(SELECT event FROM waiting)))
		SELECT (SELECT waits_for FROM holds WHERE event = named.id), account FROM named)`)
	ask(w.paymentIDs,
		`SELECT payment_id, unnest(ARRAY[account, story ->> 'account']) FROM payments WHERE payment_id = ANY (?)`,
		`SELECT subject_id, facts ->> 'account' FROM events WHERE subject_id = ANY (?) AND state <> 'applied'`)
	ask(w.retriedIDs, `(
		WITH retried AS MATERIALIZED (SELECT id, provider_event_id, facts -> 'message' ->> 'reservation' AS reservation FROM events WHERE provider_event_id = ANY (?))
		SELECT provider_event_id, unnest(ARRAY[
			(SELECT assigned FROM holds WHERE event = retried.id), (SELECT account FROM reservations WHERE id = reservation COLLATE "C")]) FROM retried)`)
	ask(postgres.Array(w.reservations), `SELECT id, account FROM reservations WHERE id = ANY (?)`)
	ask(w.groups, `SELECT split_part(message_id, ':', 1), account FROM messages WHERE `+messagesInGroups, `SELECT bare, account FROM `+rulingsInGroups)
	return strings.Join(parts, " UNION ALL "), parameters.Args
}

// accounts returns those to lock.
func (w keySet) accounts(ctx context.Context, q postgres.Querier) ([]ident.Account, error) {
	if !w.searchAccounts {
		return distinct(slices.Clone(w.named)), nil
	}
	query, args := w.accountsQuery()
	found, err := postgres.Select[ident.Account](ctx, q, `SELECT account FROM (`+query+`) leads`, args...)
	return distinct(append(found, w.named...)), err
}

// keyAccounts maps a key, such as a message ID or a number, to its accounts.
// Keys of different kinds may be spelled alike, which at worst causes a needless wait.
type keyAccounts map[string][]ident.Account

func (w keySet) accountsByKey(ctx context.Context, q postgres.Querier) (keyAccounts, error) {
	w, err := w.withInvoices(ctx, q)
	if err != nil {
		return nil, err
	}
	query, args := w.accountsQuery()
	rows, err := postgres.Select[struct {
		Key     string
		Account ident.Account
	}](ctx, q, query, args...)
	found := keyAccounts{}
	for _, row := range rows {
		found.add(row.Key, row.Account)
	}
	for _, named := range w.named {
		found.add(named.String(), named)
	}
	for _, link := range w.links {
		found.add(link.Invoice, found[link.PaymentID]...)
	}
	return found, err
}

func (l keyAccounts) add(key string, accounts ...ident.Account) {
	for _, id := range accounts {
		if id != "" && !slices.Contains(l[key], id) {
			l[key] = append(l[key], id)
		}
	}
}

// keep forgets all other accounts.
func (l keyAccounts) keep(kept map[ident.Account]bool) {
	for key, accounts := range l {
		if l[key] = slices.DeleteFunc(accounts, func(id ident.Account) bool { return !kept[id] }); len(l[key]) == 0 {
			delete(l, key)
		}
	}
}

func (l keyAccounts) accounts() (all []ident.Account) {
	for _, accounts := range l {
		all = append(all, accounts...)
	}
	return distinct(all)
}
