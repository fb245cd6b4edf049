package ledger_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

func refusal[T any](_ T, err error) error { return err }

func TestSimultaneousCopiesOfATopUpCreditOnce(t *testing.T) {
	b := openBooks(t)
	request := fresh()
	receipts := make([]ledger.Receipt, 20)
	var group errgroup.Group
	for i := range receipts {
		group.Go(func() (err error) {
			receipts[i], err = ledger.PostTopUp(t.Context(), b.DB, request, ledger.Draft{Account: apptest.Acme, Amount: "10", Reason: ""})
			return err
		})
	}
	require.NoError(t, group.Wait())
	var firsts int
	for _, receipt := range receipts {
		require.Equal(t, receipts[0].ID, receipt.ID)
		if !receipt.Repeated {
			firsts++
		}
	}
	require.Equal(t, 1, firsts)
	require.Equal(t, "10.00", b.Balance(apptest.Acme))
	require.Equal(t, 1, b.Count("audit_log WHERE action = 'ledger.topup'"))
	b.RequireBalanced()
}

func TestAKeyGivesItsFirstAnswerAndNoOther(t *testing.T) {
	b := openBooks(t)
	b.Account("other")
	ctx, request, debit := t.Context(), fresh(), b.debit("m1")

	require.Error(t, refusal(ledger.PostTopUp(ctx, b.DB, request, ledger.Draft{Account: "nobody", Amount: "10", Reason: "wire"})))
	require.NoError(t, refusal(ledger.PostTopUp(ctx, b.DB, request, ledger.Draft{Account: apptest.Acme, Amount: "10", Reason: "wire"})), "a refusal leaves the key free")
	for _, err := range []error{
		refusal(ledger.PostTopUp(ctx, b.DB, request, ledger.Draft{Account: apptest.Acme, Amount: "11", Reason: "wire"})),
		refusal(ledger.PostTopUp(ctx, b.DB, request, ledger.Draft{Account: apptest.Acme, Amount: "10", Reason: "cheque"})),
		refusal(ledger.PostTopUp(ctx, b.DB, request, ledger.Draft{Account: "other", Amount: "10", Reason: "wire"})),
		refusal(ledger.PostAdjustment(ctx, b.DB, request, ledger.Draft{Account: apptest.Acme, Amount: "10", Reason: "wire"})),
		refusal(ledger.PostRefund(ctx, b.DB, request, debit.ID, "wire")),
	} {
		require.ErrorIs(t, err, ledger.ErrKeyReused)
	}
	request.Caller = "usr_2"
	require.NoError(t, refusal(ledger.PostAdjustment(ctx, b.DB, request, ledger.Draft{Account: apptest.Acme, Amount: "-3", Reason: "fee"})), "keys belong to their caller")

	request = fresh()
	answer := func() string {
		receipt, err := ledger.PostRefund(ctx, b.DB, request, debit.ID, "goodwill")
		require.NoError(t, err)
		encoded, err := json.Marshal(receipt.Row)
		require.NoError(t, err)
		return string(encoded)
	}
	first := answer()
	b.send("m1", event.Delivered)
	require.JSONEq(t, first, answer(), "the status has risen, but the answer is the first")
	require.Equal(t, "7.00", b.Balance(apptest.Acme))
	b.RequireBalanced()
}

func TestBadMoneyActionsMoveNothing(t *testing.T) {
	b := openBooks(t)
	ctx, inSandbox := t.Context(), b.sandbox()
	topUp, err := ledger.PostTopUp(ctx, b.DB, fresh(), ledger.Draft{Account: apptest.Acme, Amount: "1", Reason: ""})
	require.NoError(t, err)
	for _, test := range []struct {
		err  error
		kind fault.Kind
		says string
	}{
		{refusal(ledger.PostTopUp(ctx, b.DB, fresh(), ledger.Draft{Account: apptest.Acme, Amount: "0", Reason: ""})), fault.KindInvalid, "amount: must be more than zero"},
		{refusal(ledger.PostTopUp(ctx, b.DB, fresh(), ledger.Draft{Account: apptest.Acme, Amount: "-5", Reason: ""})), fault.KindInvalid, "amount: must be more than zero"},
		{refusal(ledger.PostTopUp(ctx, b.DB, fresh(), ledger.Draft{Account: apptest.Acme, Amount: "1,000", Reason: ""})), fault.KindInvalid, "not a number"},
		{refusal(ledger.PostTopUp(ctx, b.DB, fresh(), ledger.Draft{Account: apptest.Acme, Amount: "0.000000001", Reason: ""})), fault.KindInvalid, "decimal places"},
		{refusal(ledger.PostTopUp(ctx, b.DB, fresh(), ledger.Draft{Account: apptest.Acme, Amount: "1", Reason: strings.Repeat("x", 1001)})), fault.KindInvalid, "reason"},
		{refusal(ledger.PostTopUp(ctx, b.DB, ledger.Request{}, ledger.Draft{Account: apptest.Acme, Amount: "1", Reason: ""})), fault.KindInvalid, "Idempotency-Key: is required"},
		{refusal(ledger.PostTopUp(ctx, b.DB, fresh(), ledger.Draft{Account: "no\x00body", Amount: "1", Reason: ""})), fault.KindNotFound, "no account"},
		{refusal(ledger.PostTopUp(ctx, b.DB, fresh(), ledger.Draft{Account: inSandbox.Account, Amount: "1", Reason: ""})), fault.KindConflict, "sandbox"},
		{refusal(ledger.PostAdjustment(ctx, b.DB, fresh(), ledger.Draft{Account: apptest.Acme, Amount: "0.00", Reason: "why"})), fault.KindInvalid, "cannot be zero"},
		{refusal(ledger.PostAdjustment(ctx, b.DB, fresh(), ledger.Draft{Account: apptest.Acme, Amount: "1", Reason: " "})), fault.KindInvalid, "reason: is required"},
		{refusal(ledger.PostRefund(ctx, b.DB, fresh(), topUp.ID, "why")), fault.KindInvalid, "only a debit"},
		{refusal(ledger.PostRefund(ctx, b.DB, fresh(), inSandbox.ID, "why")), fault.KindConflict, "sandbox"},
		{refusal(ledger.PostRefund(ctx, b.DB, fresh(), "ent_none", "why")), fault.KindNotFound, "no entry"},
	} {
		assert.ErrorContains(t, test.err, test.says)
		assert.True(t, fault.Is(test.err, test.kind), "%v", test.err)
	}
	require.Equal(t, 2, b.Count("entries"))
}

func TestADebitIsRefundedOnceAndNetOfCorrections(t *testing.T) {
	b := openBooks(t)
	debit, corrected := b.debit("m1"), b.debit("m2")
	b.correct(debit, "0.0025")
	b.correct(corrected, "0.0075")

	var conflicts atomic.Int32
	var group errgroup.Group
	for range 10 {
		group.Go(func() error {
			_, err := ledger.PostRefund(t.Context(), b.DB, fresh(), debit.ID, "goodwill")
			if fault.Is(err, fault.KindConflict) {
				conflicts.Add(1)
				return nil
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	require.EqualValues(t, 9, conflicts.Load())
	refund := b.list("kind=refund")[0]
	require.Equal(t, fmt.Sprint("0.005 ", debit.ID, debit.Event, debit.Message), fmt.Sprint(refund.Amount, " ", refund.Linked, refund.Event, refund.Message))
	require.ErrorContains(t, refusal(ledger.PostRefund(t.Context(), b.DB, fresh(), corrected.ID, "goodwill")), "corrections have returned all")
	require.Equal(t, "0.00", b.Balance(apptest.Acme))
	b.RequireBalanced()
}
