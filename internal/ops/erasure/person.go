package erasure

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// person is the subject of an erasure.
type person struct {
	asked address.Address
	// linked are the addresses that a provider has shown to be one person's, and addresses adds their national spellings that are stored.
	linked, addresses []address.Address
	// standIns gives each address the one that takes its place.
	standIns map[address.Address]address.Address
	account  ident.Account
}

func find(ctx context.Context, q postgres.Querier, request Request) (person, error) {
	asked, err := checked(ctx, q, request)
	if err != nil {
		return person{}, err
	}
	return identify(ctx, q, asked, request.Account)
}

func identify(ctx context.Context, q postgres.Querier, asked address.Address, owner ident.Account) (p person, err error) {
	p = person{asked: asked, standIns: map[address.Address]address.Address{}, account: owner}
	if p.linked, err = linkedTo(ctx, q, asked, owner); err != nil {
		return person{}, err
	}
	var national []address.Address
	for _, known := range p.linked {
		if digits := address.Address(strings.TrimPrefix(known.Digits(), known.CallingCode())); len(digits) >= leastNational {
			national = append(national, digits, "0"+digits)
		}
	}
	if national, err = stored(ctx, q, national...); err != nil {
		return person{}, err
	}
	p.addresses = slices.Concat(p.linked, national)
	for _, known := range p.addresses {
		priced, err := rates.PricedDigits(ctx, q, known)
		if err != nil {
			return person{}, err
		}
		p.standIns[known] = known.StandIn(priced)
	}
	return p, nil
}

// checked takes a number with no country code only where a webhook was filed under it.
func checked(ctx context.Context, q postgres.Querier, request Request) (address.Address, error) {
	asked, refusal := address.ParseTyped("address", request.Address)
	if refusal != nil {
		asked, _ = address.Parse("address", request.Address)
		if found, err := stored(ctx, q, asked); asked == "" || len(found) == 0 {
			return "", cmp.Or(err, refusal)
		}
	}
	ours, err := postgres.Get[bool](ctx, q, `SELECT EXISTS (SELECT FROM numbers WHERE address = $1)`, asked)
	switch {
	case err != nil:
	case ours:
		err = fault.Invalid("address", "is one of our own numbers; give the outside person’s")
	case asked.Erased():
		err = fault.Invalid("address", "is the placeholder of a person who is already erased")
	case request.Account != "":
		_, err = account.Customer(ctx, q, "account", request.Account)
	}
	return asked, err
}

// stored returns those of the addresses that have a message, filed or not.
func stored(ctx context.Context, q postgres.Querier, addresses ...address.Address) ([]address.Address, error) {
	return postgres.Select[address.Address](ctx, q, `
		WITH filed AS MATERIALIZED (SELECT DISTINCT outside_address FROM threads WHERE outside_address = ANY ($1)),
		unapplied AS MATERIALIZED (SELECT `+statedOutside+` AS outside FROM events WHERE `+unappliedOfPerson+`)
		SELECT outside_address FROM filed UNION SELECT outside FROM unapplied`, postgres.Array(addresses))
}

// linkedTo also reads the events that are not applied, as only a filed message leaves a contact.
func linkedTo(ctx context.Context, q postgres.Querier, asked address.Address, owner ident.Account) ([]address.Address, error) {
	contacts, err := inbox.ContactsOf(ctx, q, asked, owner)
	if err != nil {
		return nil, err
	}
	stated, err := postgres.Select[inbox.Contact](ctx, q, `
		SELECT DISTINCT coalesce(`+statedOutside+`, '') AS number, facts -> 'message' ->> 'user_id' AS user_id FROM events
		WHERE state <> 'applied' AND facts -> 'message' ->> 'user_id' <> '' AND $1::text IN (`+statedOutside+`, facts -> 'message' ->> 'user_id')`, asked)
	linked := []address.Address{asked}
	for _, contact := range append(contacts, stated...) {
		linked = append(linked, contact.Number, contact.UserID)
	}
	linked = slices.DeleteFunc(linked, func(known address.Address) bool { return known == "" })
	slices.Sort(linked)
	return slices.Compact(linked), err
}

// sameAs returns the addresses that an event of a message with this one may state.
// Only those are masked in a key, or a retry of the event would not match it.
func (p person) sameAs(outside address.Address) []address.Address {
	if slices.Contains(p.linked, outside) {
		return p.linked
	}
	return []address.Address{outside}
}

func (p person) veil(key string, outside address.Address) string {
	return address.Veil(key, p.sameAs(outside)...)
}

// within is an SQL condition that a row is not known to be of another account than $2.
// It goes by the first of the accounts that exists, else by the present owner of our address.
func within(own string, accounts ...string) string {
	condition := `($2::text IS NULL OR $2 = coalesce(`
	for _, named := range accounts {
		condition += `(SELECT id FROM accounts WHERE id = ` + named + `), `
	}
	return condition + `(SELECT account FROM numbers WHERE address = ` + own + `), $2))`
}

// args are $1 and $2 of the queries that find the person's rows.
func (p person) args(more ...any) []any {
	return append([]any{postgres.Array(p.addresses), p.account}, more...)
}
