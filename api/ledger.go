package api

import (
	"slices"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func ledgerRoutes() []route {
	return slices.Concat(
		[]route{
			list("/ledger", auth.Read, ledger.ParseFilter, ledger.List, presentEntry),
			getBy("/ledger/totals", auth.Read, ledger.ParseFilter, getTotals),
			get("/ledger/:id", auth.Read, getEntry),
			post("/accounts/:id/topups", auth.MoveMoney, topUp).creates(),
			post("/accounts/:id/adjustments", auth.MoveMoney, adjust).creates(),
			getBy("/accounts/:id/statement", auth.Read, (*query.Reader).Window, getStatement),
			getBy("/accounts/:id/balances", auth.Read, (*query.Reader).Window, getBalances),
			getBy("/accounts/:id/spend", auth.Read, (*query.Reader).Window, getSpend),
		},
		exports("/ledger", auth.Export, ledger.ParseFilter, exportLedger),
		exports("/accounts/:id/statement", auth.Export, parseStatementFile, exportStatement),
	)
}

type entryReply struct {
	ID      ident.Entry   `json:"id"`
	Account ident.Account `json:"account"`
	Kind    ledger.Kind   `json:"kind"`
	// Signed: a debit is negative.
	Amount          money.Amount   `json:"amount"`
	Currency        money.Currency `json:"currency"`
	BalanceAfter    money.Amount   `json:"balance_after"`
	Event           ident.Event    `json:"event"`
	ProviderEventID optional       `json:"provider_event_id"`
	Message         ident.Message  `json:"message"`
	MessageID       optional       `json:"message_id"`
	PaymentID       optional       `json:"payment_id"`
	// Where the message stands now.
	Status          optional      `json:"status"`
	Segments        int           `json:"segments"`
	SegmentsAssumed bool          `json:"segments_assumed"`
	Rate            *money.Amount `json:"rate"`
	// A debit's amount and count after its corrections.
	NetAmount   money.Amount `json:"net_amount"`
	NetSegments int          `json:"net_segments"`
	// An amount that a later event stated, and that moved nothing.
	OtherAmount *money.Amount `json:"other_amount"`
	// What its message cost us, where that is known in the entry's currency.
	Cost *money.Amount `json:"cost"`
	// The entry that this one refunds, reverses or corrects.
	Linked      ident.Entry    `json:"linked"`
	RefundedBy  ident.Entry    `json:"refunded_by"`
	Reference   optional       `json:"reference"`
	Purpose     ledger.Purpose `json:"purpose"`
	Description string         `json:"description"`
	Reason      optional       `json:"reason"`
	Actor       optional       `json:"actor"`
	PostedAt    instant        `json:"posted_at"`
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
	// The entries that refund, reverse or correct it, oldest first.
	Corrections []entryReply `json:"corrections"`
	// What a refund would return now.
	Refundable money.Amount `json:"refundable"`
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

type postingBody struct {
	Amount numeral `json:"amount"`
	Reason string  `json:"reason"`
	// An account takes each reference once, whoever sends it.
	Reference string `json:"reference"`
	// The customer sees it.
	Description string `json:"description"`
	Purpose     string `json:"purpose"`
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

// posted tells a repeat by a header alone, so that its status and body are the first answer's.
func (c *call) posted(receipt ledger.Receipt, err error) (entryReply, error) {
	if receipt.Repeated {
		c.gin.Header("Idempotent-Replayed", "true")
	}
	return presentEntry(receipt.Row), err
}

type statementReply struct {
	Account ident.Account `json:"account"`
	From    *instant      `json:"from"`
	To      *instant      `json:"to"`
	Opening money.Amount  `json:"opening"`
	totalReply
	Closing money.Amount `json:"closing"`
}

func getStatement(c *call, window query.Window) (statementReply, error) {
	s, err := ledger.GetStatement(c.ctx, c.DB, idOf[ident.Account](c), window)
	return statementReply{s.Account, unlessZero(s.Window.From), unlessZero(s.Window.To), s.Opening, presentTotal(s.Total), s.Closing}, err
}

type statementFile struct {
	window query.Window
	reader ledger.Reader
}

func parseStatementFile(r *query.Reader) statementFile {
	return statementFile{r.Window(), ledger.ParseReader(r)}
}

func exportStatement(c *call, format sheet.Format, file statementFile) error {
	return ledger.ExportStatement(c.ctx, c.DB, c.out, format, idOf[ident.Account](c), file.window, file.reader)
}

type balanceReply struct {
	At      instant      `json:"at"`
	Balance money.Amount `json:"balance"`
}

func getBalances(c *call, window query.Window) (listReply[balanceReply], error) {
	owner, err := getAccount(c)
	if err != nil {
		return listReply[balanceReply]{}, err
	}
	history, err := ledger.BalanceHistory(c.ctx, c.DB, owner.ID, window)
	slices.Reverse(history)
	return whole(history, func(b ledger.BalanceAt) balanceReply { return balanceReply{instant(b.At), b.Amount} }), err
}

type spendReply struct {
	Direction event.Direction `json:"direction"`
	Channel   event.Channel   `json:"channel"`
	Prefix    string          `json:"prefix"`
	Messages  int             `json:"messages"`
	Segments  int             `json:"segments"`
	Debited   money.Amount    `json:"debited"`
	// Refunds and corrections posted in the same period.
	Returned money.Amount `json:"returned"`
}

func getSpend(c *call, window query.Window) (listReply[spendReply], error) {
	owner, err := getAccount(c)
	if err != nil {
		return listReply[spendReply]{}, err
	}
	corridors, err := ledger.SpendByCorridor(c.ctx, c.DB, owner.ID, window)
	return whole(corridors, func(s ledger.Spend) spendReply {
		return spendReply{s.Direction, s.Channel, s.Prefix, s.Messages, s.Segments, s.Debited, s.Returned}
	}), err
}
