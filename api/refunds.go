package api

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func refundRoutes() []route {
	return []route{
		post("/ledger/:id/refund", auth.MoveMoney, refund).creates(),
		postBy("/refunds", auth.MoveMoney, ledger.ParseFilter, previewBulkRefund).creates(),
		get("/refunds/:id", auth.MoveMoney, getBulkRefund),
		post("/refunds/:id/confirm", auth.MoveMoney, withReason(ledger.ConfirmBulkRefund, func(c *call) (bulkRefundReply, error) {
			return awaitBulkRefund(c, idOf[ledger.BulkRefundID](c))
		})),
	}
}

func refund(c *call, body reasonBody) (entryReply, error) {
	return c.posted(ledger.PostRefund(c.ctx, c.DB, c.moneyRequest(), idOf[ident.Entry](c), body.Reason))
}

type bulkRefundReply struct {
	ID          ledger.BulkRefundID    `json:"id"`
	Matched     int                    `json:"matched"`
	Debits      int                    `json:"debits"`
	Done        int                    `json:"done"`
	PassedOver  int                    `json:"passed_over"`
	Confirmed   bool                   `json:"confirmed"`
	Reason      optional               `json:"reason"`
	Totals      []bulkRefundTotalReply `json:"totals"`
	PreviewedAt instant                `json:"previewed_at"`
	Problem     optional               `json:"problem"`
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
	reply := bulkRefundReply{
		ID: b.ID, Matched: b.Selected, Debits: b.Items, Problem: optional(b.Problem), PassedOver: b.Report.V.Of(bulk.Changed).Items(),
		Confirmed: b.Confirmed(), Reason: optional(b.Reason), Totals: totals, PreviewedAt: instant(*cmp.Or(b.PreviewedAt, &b.CreatedAt)),
	}
	if b.Confirmed() {
		reply.Done = b.Done
	}
	return reply
}

func previewBulkRefund(c *call, filter ledger.Filter, _ none) (bulkRefundReply, error) {
	id, err := ledger.PreviewBulkRefund(c.ctx, c.DB, c.actor, filter)
	if err != nil {
		return bulkRefundReply{}, err
	}
	return awaitBulkRefund(c, id)
}

func getBulkRefund(c *call) (bulkRefundReply, error) {
	found, err := ledger.GetBulkRefund(c.ctx, c.DB, idOf[ledger.BulkRefundID](c), 0)
	return presentBulkRefund(found), err
}

// awaitBulkRefund succeeds only once the stage has ended. The work goes on if its caller gives up.
func awaitBulkRefund(c *call, id ledger.BulkRefundID) (bulkRefundReply, error) {
	// Many times what the largest refund takes.
	found, err := ledger.GetBulkRefund(c.ctx, c.DB, id, 10*time.Minute)
	if err == nil && found.State.Working() {
		err = fmt.Errorf("bulk refund %s is still %s after %d debits", id, found.State, found.Done)
	}
	return presentBulkRefund(found), err
}
