package api

import (
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func postingRoutes() []route {
	return []route{
		post("/accounts/:id/topups", auth.MoveMoney, topUp).creates(),
		post("/accounts/:id/adjustments", auth.MoveMoney, adjust).creates(),
	}
}

type postingBody struct {
	Amount      numeral `json:"amount"`
	Reason      string  `json:"reason"`
	Reference   string  `json:"reference"`
	Description string  `json:"description"`
	Purpose     string  `json:"purpose"`
}

func (b postingBody) draft(c *call) ledger.Draft {
	return ledger.Draft{
		Account: idOf[ident.Account](c), Amount: string(b.Amount), Reason: b.Reason, Reference: b.Reference, Description: b.Description, Purpose: b.Purpose,
	}
}

type topUpBody struct {
	postingBody
	Source    ident.Source `json:"source"`
	PaymentID string       `json:"payment_id"`
}

func topUp(c *call, body topUpBody) (entryReply, error) {
	draft := body.draft(c)
	draft.Payment = intake.PaymentKey(body.Source, body.PaymentID)
	return c.posted(ledger.PostTopUp(c.ctx, c.DB, c.moneyRequest(), draft))
}

func adjust(c *call, body postingBody) (entryReply, error) {
	return c.posted(ledger.PostAdjustment(c.ctx, c.DB, c.moneyRequest(), body.draft(c)))
}

func (c *call) moneyRequest() ledger.Request {
	return ledger.Request{Actor: c.actor, Caller: c.caller.ID, Key: c.gin.GetHeader(ledger.KeyHeader)}
}

func (c *call) posted(receipt ledger.Receipt, err error) (entryReply, error) {
	c.markRepeat(receipt.Repeated)
	return presentEntry(receipt.Row), err
}
