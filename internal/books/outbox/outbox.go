// Package outbox queues notifications in the transaction that causes them, so that none
// is sent for a change that was rolled back. Package destination sends them.
package outbox

import (
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// The IDs of a destination, and of one notification to it.
type (
	DestinationID  = ident.ID[destination]
	NotificationID = ident.ID[notification]
)

type (
	destination  struct{}
	notification struct{ ident.Compact }
)

func (destination) Prefix() string  { return "dst_" }
func (notification) Prefix() string { return "ntf_" }

// Type says what a notification is about.
type Type string

// The types of notification.
const (
	MessageReceived  Type = "message.received"
	MessageStatus    Type = "message.status"
	LedgerPosted     Type = "ledger.posted"
	LowBalance       Type = "account.low_balance"
	BalanceRecovered Type = "account.recovered"
	Exhausted        Type = "account.exhausted"

	IncidentOpened  Type = "incident.opened"
	ReviewOpened    Type = "review.opened"
	SmokeRed        Type = "smoke.red"
	RefusalBurst    Type = "source.refusals"
	HeldAgeing      Type = "source.held_ageing"
	SourceSilent    Type = "source.silent"
	ReadBackFailing Type = "source.readback_failing"

	DestinationDisabled Type = "destination.disabled"
	DestinationGaveUp   Type = "destination.gave_up"

	// Test is sent on request, and needs no subscription.
	Test Type = "destination.test"
)

// Any destination may subscribe to CustomerTypes, but only staff's to AlertTypes.
var (
	CustomerTypes = []Type{MessageReceived, MessageStatus, LedgerPosted, LowBalance, BalanceRecovered, Exhausted}
	AlertTypes    = []Type{IncidentOpened, ReviewOpened, SmokeRed, RefusalBurst, HeldAgeing, SourceSilent, ReadBackFailing, DestinationDisabled, DestinationGaveUp}
)

// QueuesSQL is true of a row of destinations unless an admin has disabled it. A 410 may be
// the receiver's mistake, so it stops only the sending.
const QueuesSQL = `(NOT disabled OR gone)`

// Subscriber is a destination that notifications are queued for.
type Subscriber struct {
	ID DestinationID `json:"id"`
	// Staff is set on a destination that belongs to no account.
	Staff bool   `json:"staff"`
	Types []Type `json:"types"`
}

// SubscribersSQL is the []Subscriber, in JSON, of the row called accounts. It rides
// on the statement that locks the account, so learning of them costs no round trip.
const SubscribersSQL = `(
	SELECT json_agg(json_build_object('id', d.id, 'staff', d.account IS NULL, 'types', d.types)) FROM destinations d
	WHERE coalesce(d.account, '') = ANY (ARRAY['', accounts.id::text]) AND ` + QueuesSQL + ` AND NOT accounts.sandbox)`

// Notice is something that happened, in one form for customers and one for staff.
type Notice[Customer, Staff any] struct {
	Type  Type
	Event ident.Event
	// At is the present, if it is left zero.
	At time.Time
	// HasText marks data with a message's text, which retention may have to erase.
	HasText bool
	// Each form is built only if someone is to get it.
	Customer func() Customer
	Staff    func() Staff
}

// Batch collects a transaction's notifications. Its zero value is empty.
type Batch struct{ rows []*row }

type row struct {
	ID          NotificationID `db:"id"`
	Destination DestinationID  `db:"destination"`
	Type        Type           `db:"type"`
	Event       ident.Event    `db:"event"`
	OccurredAt  time.Time      `db:"occurred_at"`
	// Data is one of a Notice's forms.
	Data    postgres.JSON[any] `db:"data"`
	HasText bool               `db:"has_text"`
}

// Add makes a notification for each of the subscribers that asked for the notice's type.
func Add[Customer, Staff any](batch *Batch, subscribers []Subscriber, notice Notice[Customer, Staff]) {
	if notice.At.IsZero() {
		notice.At = time.Now()
	}
	for _, subscriber := range subscribers {
		if !slices.Contains(subscriber.Types, notice.Type) {
			continue
		}
		queued := &row{
			ID: ident.New[NotificationID](), Destination: subscriber.ID, Type: notice.Type,
			Event: notice.Event, OccurredAt: notice.At, HasText: notice.HasText,
		}
		if subscriber.Staff {
			queued.Data.V = notice.Staff()
		} else {
			queued.Data.V = notice.Customer()
		}
		batch.rows = append(batch.rows, queued)
	}
}

var (
	insertRows = postgres.NewInsert[row]("notifications")
	queueRows  = insertRows.SQL(0)
)

// Queue writes the batch in one statement, or in none if it is empty.
func (b *Batch) Queue(ctx context.Context, tx *postgres.Tx) error {
	if len(b.rows) == 0 {
		return nil
	}
	args, err := insertRows.Args(nil, b.rows)
	if err == nil {
		_, err = tx.ExecContext(ctx, queueRows, args...)
	}
	return err
}
