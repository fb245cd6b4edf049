package api

import (
	"slices"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func notificationRoutes() []route {
	return []route{
		post("/destinations/:id/test", auth.Administer, testDestination),
		post("/destinations/:id/resend", auth.Administer, resendFailed),
		listBy("/destinations/:id/notifications", auth.Administer, destination.ParseFilter, listNotifications, presentNotification),
		get("/events/:id/notifications", auth.Read, listEventNotifications),
		post("/notifications/:id/resend", auth.Operate, resend),
	}
}

type notificationReply struct {
	ID          outbox.NotificationID `json:"id"`
	Destination outbox.DestinationID  `json:"destination"`
	Type        outbox.Type           `json:"type"`
	Event       ident.Event           `json:"event"`
	State       destination.State     `json:"state"`
	OccurredAt  instant               `json:"occurred_at"`
	DueAt       *instant              `json:"due_at"`
	Attempts    []attemptReply        `json:"attempts"`
}

type attemptReply struct {
	At         instant  `json:"at"`
	DurationMS int64    `json:"duration_ms"`
	Status     int      `json:"status"`
	Problem    optional `json:"problem"`
}

func presentNotification(n destination.Notification) notificationReply {
	attempts := each(n.Attempts.V, func(a destination.Attempt) attemptReply {
		return attemptReply{instant(a.At), a.DurationMS, a.Status, optional(a.Problem)}
	})
	return notificationReply{n.ID, n.Destination, n.Type, n.Event, n.State, instant(n.OccurredAt), (*instant)(n.DueAt), attempts}
}

func testDestination(c *call, _ none) (notificationReply, error) {
	id, err := destination.SendTest(c.ctx, c.DB, c.actor, idOf[outbox.DestinationID](c))
	if err != nil {
		return notificationReply{}, err
	}
	queued, err := destination.GetNotification(c.ctx, c.DB, id)
	return presentNotification(queued), err
}

func listNotifications(c *call, filter destination.Filter, page query.Page) (query.List[destination.Notification], error) {
	found, err := getDestination(c)
	if err != nil {
		return query.List[destination.Notification]{}, err
	}
	filter.Destination = found.ID
	return destination.ListNotifications(c.ctx, c.DB, filter, page)
}

func listEventNotifications(c *call) (listReply[notificationReply], error) {
	found, err := journal.GetEvent(c.ctx, c.DB, idOf[ident.Event](c))
	if err != nil {
		return listReply[notificationReply]{}, err
	}
	caused, err := destination.OfEvent(c.ctx, c.DB, found.ID)
	slices.Reverse(caused)
	return whole(caused, presentNotification), err
}

func resend(c *call, _ none) (notificationReply, error) {
	queued, err := destination.Resend(c.ctx, c.DB, c.actor, idOf[outbox.NotificationID](c))
	return presentNotification(queued), err
}

func resendFailed(c *call, _ none) (countReply, error) {
	count, err := destination.ResendFailed(c.ctx, c.DB, c.actor, idOf[outbox.DestinationID](c))
	return countReply{count}, err
}
