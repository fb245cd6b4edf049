package smoke

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

const currency money.Currency = "USD"

// The prices are both stated in the events and set as the sandbox's rates, so either way of pricing gives the same balance.
var (
	funding       = money.Must("20")
	outboundPrice = money.Must("0.0075")
	inboundPrice  = money.Must("0.005")
	paymentAmount = money.Must("5")
)

// openSandbox makes the funded account, its rates and its key.
func (t *trial) openSandbox(ctx context.Context) error {
	// The ID is also the token that marks the run's refused requests, so it must not be guessable.
	id := ident.Account("smoke-" + strings.ToLower(rand.Text()))
	key := t.source.Format().NewKey()
	err := postgres.InTx(ctx, t.DB, "opening a sandbox for source "+t.source.Name.String(), func(tx *postgres.Tx) error {
		sandbox := account.Account{ID: id, Name: "Smoke test of " + t.source.Name.String(), Currency: currency, Sandbox: true}
		if _, err := account.Insert(ctx, tx, sandbox); err != nil {
			return err
		}
		topUp := &ledger.Entry{Account: id, Kind: ledger.TopUp, Amount: funding, Reason: "Smoke test " + t.run.ID.String(), Actor: t.run.Actor}
		if err := ledger.LockAndPost(ctx, tx, topUp); err != nil {
			return err
		}
		shown, err := clock.Look(ctx, tx)
		if err != nil {
			return err
		}
		return source.AddSmokeKey(ctx, tx, t.Box, t.source.Name, key.Verifying, id, shown.Now.Add(keyLife))
	})
	if err != nil {
		return err
	}
	t.run.Sandbox, t.sender = id, sender.Sender{Source: t.source, PublicURL: t.PublicURL, Key: key.Signing}
	// Apart from the account: both wake held events, and together they could deadlock with an import that does too.
	return rates.AddSandboxCard(ctx, t.DB, id, t.channels(), currency, outboundPrice, inboundPrice)
}

// closeSandbox dismisses the sandbox's held events, which a pause in mid-run leaves, and removes its rates.
// The rates go last, because CloseAbandoned finds an open sandbox by them.
func closeSandbox(ctx context.Context, db *sqlx.DB, sandbox ident.Account, reason string) error {
	held, err := postgres.Select[ident.Event](ctx, db,
		`SELECT id FROM events WHERE state = 'held' AND namespace = $1`, event.SandboxNamespace(sandbox))
	if err != nil {
		return err
	}
	if err := journal.EndHolds(ctx, db, held, reason); err != nil {
		return err
	}
	return rates.RemoveSandboxCard(ctx, db, sandbox)
}

const abandonedAfter = 5 * runWithin

// CloseAbandoned closes the sandboxes of runs that a crash interrupted. Their keys expire by themselves.
func CloseAbandoned(ctx context.Context, db *sqlx.DB) error {
	abandoned, err := postgres.Select[ident.Account](ctx, db, `
		SELECT id FROM accounts WHERE sandbox AND abs(extract(epoch FROM now() - created_at)) > $1
			AND EXISTS (SELECT FROM rates WHERE account = accounts.id)`, abandonedAfter.Seconds())
	for i := 0; i < len(abandoned) && err == nil; i++ {
		err = closeSandbox(ctx, db, abandoned[i], "Its smoke test was cut off.")
	}
	return err
}
