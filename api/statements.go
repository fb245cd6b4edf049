package api

import (
	"slices"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func statementRoutes() []route {
	return append(exports("/accounts/:id/statement", auth.Export, parseStatementFile, exportStatement),
		getBy("/accounts/:id/statement", auth.Read, (*query.Reader).Window, getStatement),
		getBy("/accounts/:id/balances", auth.Read, (*query.Reader).Window, getBalances),
		getBy("/accounts/:id/spend", auth.Read, (*query.Reader).Window, getSpend),
	)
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
	Returned  money.Amount    `json:"returned"`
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
