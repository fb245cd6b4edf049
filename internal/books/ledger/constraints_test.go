package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func TestTheDatabaseItselfRefusesAWrongRefundOrCurrency(t *testing.T) {
	b := openBooks(t)
	b.Account("other")
	debit := b.debit("m")
	b.correct(debit, "0.0025")
	insert := func(owner ident.Account, kind ledger.Kind, amount string, currency money.Currency) error {
		_, err := b.DB.ExecContext(t.Context(), `
			INSERT INTO entries (id, account, kind, amount, currency, balance_after, posted_at, linked, reference, reason, actor, segments, segments_assumed, rate_prefix)
			VALUES (gen_random_uuid(), $1, $2, $3, $4, 0, now(), $5, '', '', '', 0, false, '')`, owner, kind, amount, currency, debit.ID)
		return err
	}
	assert.True(t, postgres.Violates(insert(apptest.Acme, ledger.Refund, "0.0075", "USD"), "entries_refund_within_debit"), "the debit before its correction")
	assert.True(t, postgres.Violates(insert("other", ledger.Refund, "0.005", "USD"), "entries_refund_within_debit"), "to another account")
	assert.True(t, postgres.Violates(insert(apptest.Acme, ledger.TopUp, "1", "EUR"), "entries_in_account_currency"))
	_, err := b.DB.ExecContext(t.Context(), `UPDATE accounts SET currency = 'EUR' WHERE id = $1`, apptest.Acme)
	assert.True(t, postgres.Violates(err, "accounts_keep_their_currency"))
	assert.NoError(t, insert(apptest.Acme, ledger.Refund, "0.005", "USD"))
}
