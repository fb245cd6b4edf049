// Package erasure takes one outside person out of every table. Money and keys stay.
//
// It works in steps that each leave the books whole, so one that was cut off is finished by asking again.
package erasure

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Request names the person as it was typed.
type Request struct {
	Address string
	// Account spares what is known to be another account's.
	Account ident.Account
}

// Extent is what an erasure takes.
type Extent struct {
	// Addresses is the one that was asked for, and any number or user ID that is known to be the same person's.
	Addresses []address.Address
	Account   ident.Account
	Accounts  []Share
	// HeldMessages have no inbox row yet. They stay held, and are billed when they are released.
	HeldMessages int
	RawRequests  int
	// LogRows are in reconciliations, and among read-back's findings.
	LogRows int
	Notes   int
	Uploads int

	loose   []ident.Request
	uploads []upload.ID
}

// Share is the person's messages with one account.
type Share struct {
	Account  ident.Account `db:"account" json:"account"`
	Threads  int           `db:"threads" json:"threads"`
	Messages int           `db:"messages" json:"messages"`
}

// Messages counts those of all accounts.
func (e Extent) Messages() (count int) {
	for _, share := range e.Accounts {
		count += share.Messages
	}
	return count
}

// Empty reports that nothing is stored of the person.
func (e Extent) Empty() bool {
	return e.Messages()+e.HeldMessages+e.RawRequests+e.LogRows+e.Notes+e.Uploads == 0
}

// person is whom an erasure is of.
type person struct {
	// standIns gives each of their addresses the one that takes its place.
	standIns  map[address.Address]address.Address
	addresses []address.Address
	account   ident.Account
}

func find(ctx context.Context, q postgres.Querier, request Request) (person, error) {
	asked, err := address.ParseTyped("address", request.Address)
	if err != nil {
		return person{}, err
	}
	ours, err := postgres.Get[bool](ctx, q, `SELECT EXISTS (SELECT FROM numbers WHERE address = $1)`, asked)
	switch {
	case err != nil:
		return person{}, err
	case ours:
		return person{}, fault.Invalid("address", "is one of our own numbers; give the outside person’s")
	case asked.Erased():
		return person{}, fault.Invalid("address", "stands for a person who is erased already")
	case request.Account != "":
		if _, err := account.Customer(ctx, q, "account", request.Account); err != nil {
			return person{}, err
		}
	}
	contacts, err := inbox.ContactsOf(ctx, q, asked, request.Account)
	p := person{standIns: map[address.Address]address.Address{asked: asked.StandIn()}, account: request.Account}
	for _, contact := range contacts {
		for _, known := range []address.Address{contact.Number, contact.UserID} {
			p.standIns[known] = known.StandIn()
		}
	}
	p.addresses = slices.Sorted(maps.Keys(p.standIns))
	return p, err
}

// Preview says what Erase would take now, and changes nothing.
func Preview(ctx context.Context, db *sqlx.DB, request Request) (Extent, error) {
	p, err := find(ctx, db, request)
	if err != nil {
		return Extent{}, err
	}
	return p.measure(ctx, db)
}

func (p person) measure(ctx context.Context, db *sqlx.DB) (Extent, error) {
	extent := Extent{Addresses: p.addresses, Account: p.account}
	for _, count := range []func(context.Context, *sqlx.DB, *Extent) error{p.countMessages, p.countRequests, p.countLogRows, p.countNotes, p.countUploads} {
		if err := count(ctx, db, &extent); err != nil {
			return Extent{}, fault.While("looking for a person", err)
		}
	}
	return extent, nil
}

// Erase returns what it took. Its audit row comes first, and is searched for the number like every other note.
func Erase(ctx context.Context, db *sqlx.DB, actor audit.Actor, request Request, reason string) (Extent, error) {
	p, err := find(ctx, db, request)
	if err != nil {
		return Extent{}, err
	}
	if reason, err = text.Note("reason", reason); err != nil {
		return Extent{}, err
	}
	// What has begun is finished, even if its asker has gone.
	ctx = context.WithoutCancel(ctx)
	extent, err := p.measure(ctx, db)
	if err == nil {
		reason, err = p.redacted(ctx, db, reason)
	}
	if err != nil {
		return Extent{}, err
	}
	detail := fmt.Sprintf("messages: %d, held: %d, raw requests: %d; %s", extent.Messages(), extent.HeldMessages, extent.RawRequests, reason)
	if err := audit.Record(ctx, db, actor, "person.erase", p.account.String(), detail); err != nil {
		return Extent{}, err
	}
	for _, erase := range []func(context.Context, *sqlx.DB, Extent) error{p.eraseMessages, p.eraseLogRows, p.eraseRequests, p.eraseNotes, p.eraseUploads} {
		if err := erase(ctx, db, extent); err != nil {
			return Extent{}, fault.While("erasing a person", err)
		}
	}
	// The contacts go last, as they are how a second try finds the other addresses.
	return extent, inbox.EraseContacts(ctx, db, p.addresses, p.account)
}

// ruling erases the later events of a message of theirs.
func (p person) ruling(key messageKey) journal.Ruling {
	return journal.Ruling{MessageID: p.veil(key.MessageID), Namespace: key.Namespace, ErasedAs: p.standIns[key.Outside], Mark: key.Outside.Mark()}
}

func (p person) veil(key string) string { return address.Veil(key, p.addresses...) }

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
