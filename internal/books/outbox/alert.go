package outbox

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Alert tells staff of something that needs a person. It is the data of its notification.
type Alert struct {
	Type Type `json:"-"`
	// Summary is a sentence or two of plain text.
	Summary string `json:"summary"`
	// Path is the console's page to go to, such as "/incidents".
	Path string `json:"path,omitempty"`
	// Subject is the ID of the incident, review, smoke run or destination.
	Subject string        `json:"subject,omitempty"`
	Source  ident.Source  `json:"source,omitempty"`
	Account ident.Account `json:"account,omitempty"`
}

// Raise queues alerts for the staff destinations that asked for their types.
func Raise(ctx context.Context, tx *postgres.Tx, alerts ...Alert) error {
	if len(alerts) == 0 {
		return nil
	}
	staff, err := postgres.Get[postgres.JSON[[]Subscriber]](ctx, tx,
		`SELECT `+SubscribersSQL+` FROM (SELECT '' AS id, false AS sandbox) accounts`)
	if err != nil {
		return err
	}
	var batch Batch
	for _, alert := range alerts {
		alert.Summary = text.Text(alert.Summary)
		Add(&batch, staff.V, Notice[struct{}, Alert]{Type: alert.Type, Staff: func() Alert { return alert }})
	}
	return batch.Queue(ctx, tx)
}

// QueueTest queues a notification that tells one destination only that it can be reached.
func QueueTest(ctx context.Context, tx *postgres.Tx, to DestinationID) (NotificationID, error) {
	test := row{ID: ident.New[NotificationID](), Destination: to, Type: Test, OccurredAt: time.Now()}
	test.Data.V = Alert{Summary: "This is a test notification."}
	return test.ID, (&Batch{rows: []*row{&test}}).Queue(ctx, tx)
}
