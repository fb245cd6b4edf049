package inbox

import (
	"context"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

type staffMessage struct {
	CustomerMessage
	Attachments []event.Attachment `json:"attachments"`
	ErrorCode   string             `json:"error_code"`
}

// forCustomer names the event that brought the news, which need not be the one that was billed.
func (n *News) forCustomer() CustomerMessage {
	form := n.Message.ForCustomer()
	form.Event = n.Event
	return form
}

func (n *News) forStaff() staffMessage {
	return staffMessage{n.forCustomer(), append([]event.Attachment{}, n.Message.Attachments.V...), n.Message.ErrorCode}
}

// Audience returns the destinations that subscribe to an account.
type Audience func(ident.Account) []outbox.Subscriber

func announce(ctx context.Context, tx *postgres.Tx, all []News, audience Audience) error {
	var batch outbox.Batch
	for i := range all {
		news := &all[i]
		subscribers := audience(news.Message.Account)
		if len(subscribers) == 0 {
			continue
		}
		kind := outbox.MessageStatus
		if news.Message.Direction == event.Inbound {
			kind = outbox.MessageReceived
		}
		outbox.Add(&batch, subscribers, outbox.Notice[CustomerMessage, staffMessage]{
			Type: kind, Event: news.Event, Customer: news.forCustomer, Staff: news.forStaff,
			HasText: news.Message.Text != "" || len(news.Message.Attachments.V) > 0,
		})
	}
	return batch.Queue(ctx, tx)
}
