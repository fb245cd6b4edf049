package api

import (
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func refundRoutes() []route {
	return []route{
		post("/ledger/:id/refund", auth.MoveMoney, refund).creates(),
		postBy("/refunds", auth.MoveMoney, ledger.ParseFilter, previewBulkRefund).creates(),
		get("/refunds/:id", auth.MoveMoney, getBulkRefund),
		post("/refunds/:id/confirm", auth.MoveMoney, runBulkRefund),
	}
}

func refund(c *call, body reasonBody) (entryReply, error) {
	return c.posted(ledger.PostRefund(c.ctx, c.DB, c.moneyRequest(), idOf[ident.Entry](c), body.Reason))
}

type bulkRefundReply struct {
	ID ledger.BulkRefundID `json:"id"`
	// The debits that the filter matched.
	Matched int `json:"matched"`
	// Those of them that had something to refund.
	Debits      int                    `json:"debits"`
	Done        int                    `json:"done"`
	Confirmed   bool                   `json:"confirmed"`
	Reason      optional               `json:"reason"`
	Totals      []bulkRefundTotalReply `json:"totals"`
	PreviewedAt instant                `json:"previewed_at"`
}

type bulkRefundTotalReply struct {
	Currency  money.Currency `json:"currency"`
	Accounts  int            `json:"accounts"`
	Debits    int            `json:"debits"`
	Previewed money.Amount   `json:"previewed"`
	Refunds   int            `json:"refunds"`
	Refunded  money.Amount   `json:"refunded"`
}

func presentBulkRefund(b ledger.BulkRefund) bulkRefundReply {
	totals := each(b.Totals, func(total ledger.BulkRefundTotal) bulkRefundTotalReply { return bulkRefundTotalReply(total) })
	return bulkRefundReply{b.ID, b.Matched, b.Debits, b.Done, b.Confirmed(), optional(b.Reason), totals, instant(b.PreviewedAt)}
}

func previewBulkRefund(c *call, filter ledger.Filter, _ none) (bulkRefundReply, error) {
	previewed, err := ledger.PreviewBulkRefund(c.ctx, c.DB, filter)
	return presentBulkRefund(previewed), err
}

func getBulkRefund(c *call) (bulkRefundReply, error) {
	found, err := ledger.GetBulkRefund(c.ctx, c.DB, idOf[ledger.BulkRefundID](c))
	return presentBulkRefund(found), err
}

func runBulkRefund(c *call, body reasonBody) (bulkRefundReply, error) {
	done, err := ledger.RunBulkRefund(c.ctx, c.DB, c.actor, idOf[ledger.BulkRefundID](c), body.Reason)
	return presentBulkRefund(done), err
}
