// Package erasure removes one person's phone number and message text from every table, as for a
// GDPR request. The number is replaced by a stand-in. Amounts and deduplication keys are kept.
//
// Each step leaves the ledger consistent, so Resume, or a second request, finishes an interrupted erasure.
package erasure

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Request names the person as it was typed.
type Request struct {
	Address string
	// Account, if set, limits the erasure: rows known to belong to another account are kept.
	Account ident.Account
}

// Extent counts what an erasure removes.
type Extent struct {
	// Addresses is the one that was asked for, with the same person's others.
	Addresses []address.Address
	Account   ident.Account
	Accounts  []Share
	// HeldMessages have no inbox row yet. They stay held, and are billed when they are released.
	HeldMessages int
	Reservations int
	RawRequests  int
	// LogRows are in reconciliations and among read-back's findings, or are events of another person's message.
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
	return e.Messages()+e.HeldMessages+e.Reservations+e.RawRequests+e.LogRows+e.Notes+e.Uploads == 0
}

// Preview says what Erase would remove now, and changes nothing.
func Preview(ctx context.Context, db *sqlx.DB, request Request) (Extent, error) {
	p, err := find(ctx, db, request)
	if err != nil {
		return Extent{}, err
	}
	return p.measure(ctx, db)
}

func (p person) measure(ctx context.Context, db *sqlx.DB) (Extent, error) {
	extent := Extent{Addresses: p.addresses, Account: p.account}
	for _, count := range []func(context.Context, *sqlx.DB, *Extent) error{
		p.countMessages, p.countReservations, p.countRequests, p.countLogRows, p.countNotes, p.countUploads,
	} {
		if err := count(ctx, db, &extent); err != nil {
			return Extent{}, fault.While("looking for a person", err)
		}
	}
	return extent, nil
}

// Erase returns what it removed. Its audit row comes first, and is searched for the number like every other note.
func Erase(ctx context.Context, db *sqlx.DB, actor audit.Actor, request Request, reason string) (Extent, error) {
	p, err := find(ctx, db, request)
	if err != nil {
		return Extent{}, err
	}
	if reason, err = text.Note("reason", reason); err != nil {
		return Extent{}, err
	}
	// The erasure runs to its end even if the caller disconnects.
	ctx = context.WithoutCancel(ctx)
	extent, err := p.measure(ctx, db)
	if err == nil {
		reason, err = p.redacted(ctx, db, reason)
	}
	if err != nil {
		return Extent{}, err
	}
	detail := fmt.Sprintf("messages: %d, held: %d, raw requests: %d; %s", extent.Messages(), extent.HeldMessages, extent.RawRequests, reason)
	if err := p.begin(ctx, db, actor, detail); err != nil {
		return Extent{}, err
	}
	if err := p.erase(ctx, db, extent); err != nil {
		return Extent{}, err
	}
	return extent, nil
}

func (p person) erase(ctx context.Context, db *sqlx.DB, extent Extent) error {
	for _, erase := range []func(context.Context, *sqlx.DB, Extent) error{
		p.eraseReservations, p.eraseMessages, p.eraseLogRows, p.eraseRequests, p.eraseNotes, p.eraseUploads,
	} {
		if err := erase(ctx, db, extent); err != nil {
			return fault.While("erasing a person", err)
		}
	}
	// The contacts go last, as they are how a second try finds the other addresses.
	if err := inbox.EraseContacts(ctx, db, p.addresses, p.account); err != nil {
		return err
	}
	return p.end(ctx, db)
}
