package destination

import (
	"context"
	"encoding/json"
	"time"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// State says how far a notification has come.
type State string

// The states of a notification.
const (
	Waiting State = "waiting"
	Sent    State = "sent"
	// Failed was given up on. It can be resent.
	Failed State = "failed"
)

// States lists every state.
var States = []State{Waiting, Sent, Failed}

// Notification is one webhook to one destination.
type Notification struct {
	ID                  outbox.NotificationID `db:"id" json:"id"`
	Destination         outbox.DestinationID  `db:"destination" json:"destination"`
	DestinationName     string                `db:"destination_name" json:"-"`
	DestinationDisabled bool                  `db:"destination_disabled" json:"-"`
	DestinationPaused   bool                  `db:"destination_paused" json:"-"`
	ForStaff            bool                  `db:"for_staff" json:"-"`
	Type                outbox.Type           `db:"type" json:"type"`
	Event               ident.Event           `db:"event" json:"event"`
	OccurredAt          time.Time             `db:"occurred_at" json:"occurred_at"`
	// Data is that member of the body.
	Data  json.RawMessage `db:"data" json:"data"`
	State State           `db:"state" json:"state"`
	// DueAt is when a waiting notification is next to be tried.
	DueAt *time.Time `db:"due_at" json:"due_at"`
	// Imminent says that an attempt may be recorded any moment now.
	Imminent bool `db:"imminent" json:"-"`
	// Tries is its place in the back-off, which starts again when it is resent.
	Tries int `db:"tries" json:"-"`
	// Attempts are the latest, oldest first.
	Attempts postgres.JSON[[]Attempt] `db:"attempts" json:"attempts"`
}

// Attempt is one request to a destination. It is stored as JSON, so its tags are a stored format.
type Attempt struct {
	At         time.Time `json:"at"`
	DurationMS int64     `json:"duration_ms"`
	// Status is the reply's, or 0 if none came.
	Status int `json:"status,omitempty"`
	// Problem is empty if the destination took the notification.
	Problem string `json:"problem,omitempty"`
	// Reply is the start of a refusal's body.
	Reply string `json:"reply,omitempty"`
}

const selectNotifications = `
	SELECT n.id, n.destination, d.name AS destination_name, d.disabled AS destination_disabled,
		n.type, n.event, n.occurred_at, n.state, n.tries, n.attempts,
		CASE WHEN n.state = 'waiting' THEN greatest(n.due_at, CASE WHEN n.id IS DISTINCT FROM d.next_up THEN d.paused_until END) END AS due_at,
		n.state = 'waiting' AND NOT d.disabled AND n.due_at < now() + interval '30 seconds' AS imminent,
		coalesce(d.paused_until > now(), false) AS destination_paused,
		d.account IS NULL AS for_staff, n.data
	FROM notifications n JOIN destinations d ON d.id = n.destination `

// GetNotification returns one notification.
func GetNotification(ctx context.Context, q postgres.Querier, id outbox.NotificationID) (Notification, error) {
	found, err := postgres.Find[Notification](ctx, q, "notification", selectNotifications+`WHERE n.id = $1`, id)
	if err != nil {
		return Notification{}, err
	}
	one := []Notification{found}
	err = addProviderIDs(ctx, q, one)
	return one[0], err
}

// OfEvent returns the notifications that an event caused, oldest first.
func OfEvent(ctx context.Context, q postgres.Querier, id ident.Event) ([]Notification, error) {
	all, err := postgres.Select[Notification](ctx, q, selectNotifications+`WHERE n.event = $1 ORDER BY n.id LIMIT $2`, id, query.MaxLimit)
	if err != nil {
		return nil, err
	}
	return all, addProviderIDs(ctx, q, all)
}

// Filter picks among one destination's notifications.
type Filter struct {
	Destination outbox.DestinationID
	State       State
}

// ParseFilter reads "state". The caller sets the destination.
func ParseFilter(r *query.Reader) Filter { return Filter{State: query.OneOf(r, "state", States)} }

// ListNotifications returns a destination's notifications, newest first.
func ListNotifications(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Notification], error) {
	var where postgres.Where
	where.And("n.destination = ?", filter.Destination)
	where.AndIf(filter.State != "", "n.state = ?", filter.State)
	list, err := query.Newest(ctx, q, selectNotifications, &where, "n.id", page, func(row Notification) outbox.NotificationID { return row.ID })
	if err != nil {
		return list, err
	}
	return list, addProviderIDs(ctx, q, list.Rows)
}
