package api

import (
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func paymentRoutes() []route {
	return append(exports("/payments", auth.Export, payment.ParseFilter, exportPayments),
		list("/payments", auth.Read, payment.ParseFilter, payment.ListWithEntries, presentPayment),
		get("/payments/:id", auth.Read, getPayment),
		post("/payments/:id/correct", auth.MoveMoney, withReason(intake.PostDifference, getPayment)),
		post("/payments/:id/leave", auth.MoveMoney, withReason(intake.LeaveDifference, getPayment)),
	)
}

type paymentReply struct {
	ID        ident.Payment  `json:"id"`
	PaymentID string         `json:"payment_id"`
	Source    ident.Source   `json:"source"`
	Account   ident.Account  `json:"account"`
	Currency  money.Currency `json:"currency"`
	Paid      money.Amount   `json:"paid"`
	Tax       money.Amount   `json:"tax"`
	Shipping  money.Amount   `json:"shipping"`
	Refunded  money.Amount   `json:"refunded"`
	Disputed  money.Amount   `json:"disputed"`
	Worth     money.Amount   `json:"worth"`
	Credited  money.Amount   `json:"credited"`
	DueTo     ident.Account  `json:"due_to"`
	Review    optional       `json:"review"`
	PaidAt    instant        `json:"paid_at"`
	Entries   []entryReply   `json:"entries"`
}

func presentPayment(p payment.Detail) paymentReply {
	f := p.Figures.V
	return paymentReply{
		ID: p.ID, PaymentID: p.PaymentID, Source: p.Source, Account: p.Account, Currency: f.Currency,
		Paid: f.Paid, Tax: f.Tax, Shipping: f.Shipping, Refunded: f.Refunded, Disputed: f.Disputed, Worth: f.Worth,
		Credited: f.Posted.Credit, DueTo: f.DueTo, Review: optional(p.Review), PaidAt: instant(p.OccurredAt), Entries: each(p.Entries, presentEntry),
	}
}

func getPayment(c *call) (paymentReply, error) {
	found, err := payment.Describe(c.ctx, c.DB, idOf[string](c))
	if err != nil {
		return paymentReply{}, err
	}
	return presentPayment(found), nil
}

func exportPayments(c *call, format sheet.Format, filter payment.Filter) error {
	return payment.Export(c.ctx, c.DB, c.out, format, filter)
}
