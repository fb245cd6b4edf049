package ledger

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// A campaign at the end of its funds runs out again with every failed message that gives some back.
const renotifyAfter = time.Hour

// exhaustion is the data of account.exhausted.
type exhaustion struct {
	Account     ident.Account  `json:"account"`
	Currency    money.Currency `json:"currency"`
	Balance     money.Amount   `json:"balance"`
	CreditLimit money.Amount   `json:"credit_limit"`
	Reserved    money.Amount   `json:"reserved"`
	Available   money.Amount   `json:"available"`
}

// NoteSpending records that the account had funds to spend, that it has run out, or both. The next posting sends the notification.
func (a *LockedAccount) NoteSpending(spent, exhausted bool) {
	if notified := a.ExhaustedNotifiedAt; spent && notified != nil && a.PostsAt.Sub(*notified) > renotifyAfter {
		a.setExhaustedNotified(nil)
	}
	if exhausted && a.ExhaustedNotifiedAt == nil {
		a.setExhaustedNotified(new(a.PostsAt))
	}
}

func (a *LockedAccount) setExhaustedNotified(at *time.Time) {
	a.ExhaustedNotifiedAt, a.exhaustionChanged = at, true
}

// noteFunds runs after each entry. It ignores what is reserved, which the next reservation checks.
func (a *LockedAccount) noteFunds(entry *Entry) {
	left := a.Balance.Add(a.CreditLimit)
	switch {
	case entry.Amount.Sign() < 0:
		hadFunds := left.Cmp(entry.Amount) > 0
		a.NoteSpending(hadFunds, hadFunds && left.Sign() <= 0)
	case entry.Message == "" && left.Sign() > 0 && a.ExhaustedNotifiedAt != nil:
		a.setExhaustedNotified(nil)
	}
}

// notifyExhausted comes after the transaction's other writes, as it reads the figures from them.
func (a *LockedAccount) notifyExhausted(ctx context.Context, tx *postgres.Tx) error {
	if !a.exhaustionChanged {
		return nil
	}
	a.exhaustionChanged = false
	_, err := tx.ExecContext(ctx, `UPDATE accounts SET told_exhausted_at = $2 WHERE id = $1`, a.ID, a.ExhaustedNotifiedAt)
	if err != nil || a.ExhaustedNotifiedAt == nil || len(a.Subscribers.V) == 0 {
		return err
	}
	now, err := account.Get(ctx, tx, a.ID)
	if err != nil {
		return err
	}
	form := func() exhaustion {
		return exhaustion{now.ID, now.Currency, now.Balance, now.CreditLimit, now.Reserved, now.Available()}
	}
	var news outbox.Batch
	outbox.Add(&news, a.Subscribers.V, outbox.Notice[exhaustion, exhaustion]{Type: outbox.Exhausted, At: *a.ExhaustedNotifiedAt, Customer: form, Staff: form})
	return news.Queue(ctx, tx)
}
