package api

import (
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func ledgerRoutes() []route {
	return append(exports("/ledger", auth.Export, ledger.ParseFilter, exportLedger),
		list("/ledger", auth.Read, ledger.ParseFilter, ledger.List, presentEntry),
		getBy("/ledger/totals", auth.Read, ledger.ParseFilter, getTotals),
		get("/ledger/:id", auth.Read, getEntry),
	)
}

type entryReply struct {
	ID              ident.Entry    `json:"id"`
	Account         ident.Account  `json:"account"`
	Kind            ledger.Kind    `json:"kind"`
	Amount          money.Amount   `json:"amount"`
	Currency        money.Currency `json:"currency"`
	BalanceAfter    money.Amount   `json:"balance_after"`
	Event           ident.Event    `json:"event"`
	ProviderEventID optional       `json:"provider_event_id"`
	Message         ident.Message  `json:"message"`
	MessageID       optional       `json:"message_id"`
	PaymentID       optional       `json:"payment_id"`
	Status          optional       `json:"status"`
	Segments        int            `json:"segments"`
	SegmentsAssumed bool           `json:"segments_assumed"`
	Rate            *money.Amount  `json:"rate"`
	NetAmount       money.Amount   `json:"net_amount"`
	NetSegments     int            `json:"net_segments"`
	OtherAmount     *money.Amount  `json:"other_amount"`
	Cost            *money.Amount  `json:"cost"`
	Linked          ident.Entry    `json:"linked"`
	RefundedBy      ident.Entry    `json:"refunded_by"`
	Reference       optional       `json:"reference"`
	Purpose         ledger.Purpose `json:"purpose"`
	Description     string         `json:"description"`
	Reason          optional       `json:"reason"`
	Actor           optional       `json:"actor"`
	PostedAt        instant        `json:"posted_at"`
}

func presentEntry(r ledger.Row) entryReply {
	return entryReply{
		ID: r.ID, Account: r.Account, Kind: r.Kind, Amount: r.Amount, Currency: r.Currency, BalanceAfter: r.BalanceAfter,
		Event: r.Event, ProviderEventID: optional(r.ProviderEventID), Message: r.Message, MessageID: optional(r.MessageID),
		PaymentID: optional(r.PaymentID), Status: optional(r.Status), Segments: r.Segments, SegmentsAssumed: r.StillAssumed,
		NetAmount: r.Net(), NetSegments: r.NetSegments, Purpose: r.Booked(), Description: r.Described(),
		Rate: r.Rate, OtherAmount: r.OtherAmount, Cost: r.Cost, Linked: r.Linked, RefundedBy: r.RefundedBy,
		Reference: optional(r.Reference), Reason: optional(r.Reason), Actor: optional(r.Actor), PostedAt: instant(r.PostedAt),
	}
}

type entryDetailReply struct {
	entryReply
	Corrections []entryReply `json:"corrections"`
	Refundable  money.Amount `json:"refundable"`
}

func getEntry(c *call) (entryDetailReply, error) {
	found, err := ledger.Describe(c.ctx, c.DB, idOf[ident.Entry](c))
	return entryDetailReply{presentEntry(found.Row), each(found.Later, presentEntry), found.Refundable}, err
}

type sumReply struct {
	Entries int          `json:"entries"`
	Amount  money.Amount `json:"amount"`
}

type totalReply struct {
	Currency money.Currency `json:"currency"`
	sumReply
	Kinds map[ledger.Kind]sumReply `json:"kinds"`
}

func presentTotal(total ledger.Total) totalReply {
	reply := totalReply{total.Currency, sumReply(total.Sum), map[ledger.Kind]sumReply{}}
	for _, kind := range ledger.Kinds {
		reply.Kinds[kind] = sumReply(total.Kinds[kind])
	}
	return reply
}

func getTotals(c *call, filter ledger.Filter) (listReply[totalReply], error) {
	totals, err := ledger.Totals(c.ctx, c.DB, filter)
	return whole(totals, presentTotal), err
}

func exportLedger(c *call, format sheet.Format, filter ledger.Filter) error {
	return ledger.Export(c.ctx, c.DB, c.out, format, filter)
}
