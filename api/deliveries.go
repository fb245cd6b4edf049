package api

import (
	"maps"
	"net/http"

	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func deliveryRoutes() []route {
	return []route{
		getBy("/stats", auth.Read, journal.ParseStatsFilter, getStats),
		list("/deliveries", auth.Read, journal.ParseDeliveryFilter, journal.ListDeliveries, presentDelivery),
		get("/deliveries/:id", auth.Read, getDelivery),
		newRoute(http.MethodGet, "/deliveries/:id/body", auth.Read, noFilter, getRawBody),
		list("/conflicts", auth.Read, journal.ParseConflictFilter, journal.ListConflicts, presentDelivery),
		post("/deliveries/:id/review", auth.ReviewConflicts, reviewDelivery),
	}
}

type statsReply struct {
	Provider       journal.OutcomeCounts `json:"provider"`
	Replay         journal.OutcomeCounts `json:"replay"`
	Worker         journal.OutcomeCounts `json:"worker"`
	Reconciliation journal.OutcomeCounts `json:"reconciliation"`
}

func getStats(c *call, filter journal.StatsFilter) (statsReply, error) {
	counts, err := journal.Stats(c.ctx, c.DB, filter)
	return statsReply{counts[event.OriginProvider], counts[event.OriginReplay], counts[event.OriginWorker], counts[event.OriginReconciliation]}, err
}

type deliveryReply struct {
	ID              ident.Delivery     `json:"id"`
	Source          ident.Source       `json:"source"`
	Origin          event.Origin       `json:"origin"`
	Outcome         event.Outcome      `json:"outcome"`
	Signal          optional           `json:"signal"`
	Reason          optional           `json:"reason"`
	Detail          optional           `json:"detail"`
	Event           ident.Event        `json:"event"`
	ProviderEventID optional           `json:"provider_event_id"`
	SubjectID       optional           `json:"subject_id"`
	Unverified      bool               `json:"unverified"`
	Differences     []event.Difference `json:"differences"`
	ReviewedBy      optional           `json:"reviewed_by"`
	ReviewedAt      *instant           `json:"reviewed_at"`
	ReviewNote      optional           `json:"review_note"`
	ReceivedAt      instant            `json:"received_at"`
}

func presentDelivery(d journal.Delivery) deliveryReply {
	return deliveryReply{
		ID: d.ID, Source: d.Source, Origin: d.Origin, Outcome: d.Outcome,
		Signal: optional(d.Signal), Reason: optional(d.Reason), Detail: optional(d.Detail),
		Event: d.Event, ProviderEventID: optional(d.ProviderEventID), SubjectID: optional(d.SubjectID), Unverified: d.Unverified(),
		Differences: all(d.Differences.V),
		ReviewedBy:  optional(d.ReviewedBy), ReviewedAt: (*instant)(d.ReviewedAt), ReviewNote: optional(d.ReviewNote), ReceivedAt: instant(d.ReceivedAt),
	}
}

type deliveryStoryReply struct {
	deliveryReply
	Request *requestReply `json:"request"`
	Replay  *replayReply  `json:"replay"`
}

type requestReply struct {
	URL       string      `json:"url"`
	Headers   http.Header `json:"headers"`
	Body      string      `json:"body"`
	BodyBytes int         `json:"body_bytes"`
}

func presentRequest(r story.Excerpt) requestReply {
	headers := http.Header{}
	maps.Copy(headers, r.Header())
	return requestReply{r.URL(), headers, string(r.Body), r.BodyBytes}
}

func getDelivery(c *call) (deliveryStoryReply, error) {
	found, err := story.OfDelivery(c.ctx, c.DB, idOf[ident.Delivery](c))
	return deliveryStoryReply{presentDelivery(found.Delivery), ifAny(found.Request, presentRequest), ifAny(found.Replay, presentReplay)}, err
}

func getRawBody(c *call, _ none) error {
	delivery, err := journal.GetDelivery(c.ctx, c.DB, idOf[ident.Delivery](c))
	if err != nil {
		return err
	}
	request, err := journal.RequestOf(c.ctx, c.DB, delivery)
	if err != nil {
		return err
	}
	c.attach(delivery.ID.String()+".bin", "application/octet-stream")
	_, err = c.out.Write(request.Body)
	return err
}

func reviewDelivery(c *call, body reasonBody) (countReply, error) {
	marked, err := journal.Review(c.ctx, c.DB, c.actor, idOf[ident.Delivery](c), body.Reason)
	return countReply{marked}, err
}
