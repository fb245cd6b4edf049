package api

import (
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func inboxRoutes() []route {
	return append(exports("/inbox", auth.Export, inbox.ParseFilter, exportMessages),
		list("/inbox", auth.Read, inbox.ParseFilter, inbox.List, presentMessage),
		get("/inbox/:id", auth.Read, getMessage),
		list("/threads", auth.Read, inbox.ParseThreadFilter, inbox.ListThreads, presentThread),
		get("/threads/:id", auth.Read, getThread),
	)
}

func exportMessages(c *call, format sheet.Format, filter inbox.Filter) error {
	return inbox.Export(c.ctx, c.DB, c.out, format, filter)
}

type messageReply struct {
	ID            ident.Message      `json:"id"`
	MessageID     string             `json:"message_id"`
	Source        ident.Source       `json:"source"`
	Account       ident.Account      `json:"account"`
	Thread        ident.Thread       `json:"thread"`
	Event         ident.Event        `json:"event"`
	Direction     event.Direction    `json:"direction"`
	Channel       event.Channel      `json:"channel"`
	From          optional           `json:"from"`
	To            optional           `json:"to"`
	Text          string             `json:"text"`
	TextErased    bool               `json:"text_erased"`
	Attachments   []event.Attachment `json:"attachments"`
	Status        event.Status       `json:"status"`
	Statuses      []event.Status     `json:"statuses"`
	ErrorCode     optional           `json:"error_code"`
	FailureReason optional           `json:"failure_reason"`
	Reservation   ident.Reservation  `json:"reservation"`
	Reference     optional           `json:"reference"`
	Billing       inbox.Billing      `json:"billing"`
	Price         *money.Amount      `json:"price"`
	Cost          *money.Amount      `json:"cost"`
	CostCurrency  optional           `json:"cost_currency"`
	OccurredAt    instant            `json:"occurred_at"`
	FiledAt       instant            `json:"filed_at"`
}

func presentMessage(m inbox.Message) messageReply {
	return messageReply{
		ID: m.ID, MessageID: m.MessageID, Source: m.Source, Account: m.Account, Thread: m.Thread, Event: m.Event,
		Direction: m.Direction, Channel: m.Channel, From: optional(m.From()), To: optional(m.To()), Text: m.Text, TextErased: m.TextErased,
		Attachments: all(m.Attachments.V),
		Status:      m.Status, Statuses: all(m.Statuses.V), ErrorCode: optional(m.ErrorCode), FailureReason: optional(m.FailureReason()),
		Reservation: m.Reservation, Reference: optional(m.Reference),
		Billing: m.Billing, Price: m.Paid(), Cost: m.Cost, CostCurrency: optional(m.CostCurrency),
		OccurredAt: instant(m.OccurredAt), FiledAt: instant(m.FiledAt),
	}
}

type messageStoryReply struct {
	messageReply
	Events []eventHeadReply `json:"events"`
	trailReply
}

func getMessage(c *call) (messageStoryReply, error) {
	found, err := story.OfMessage(c.ctx, c.DB, idOf[ident.Message](c), query.First(query.MaxLimit))
	if err != nil {
		return messageStoryReply{}, err
	}
	trail, err := c.presentTrail(found.Answer(), found.Ticket(), found.Story)
	return messageStoryReply{presentMessage(*found.Message), each(found.Events, presentEvent), trail}, err
}

type threadReply struct {
	ID             ident.Thread  `json:"id"`
	Account        ident.Account `json:"account"`
	OwnAddress     optional      `json:"own_address"`
	OutsideAddress optional      `json:"outside_address"`
	LastMessage    messageReply  `json:"last_message"`
}

func presentThread(t inbox.Thread) threadReply {
	return threadReply{t.ID, t.Account, optional(t.Own), optional(t.Outside), presentMessage(t.Last)}
}

func getThread(c *call) (threadReply, error) {
	found, err := inbox.GetThread(c.ctx, c.DB, idOf[ident.Thread](c))
	return presentThread(found), err
}
