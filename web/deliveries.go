package web

import (
	"io"

	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) deliveryRoutes() []Route {
	return []Route{
		get("/deliveries", auth.Read, listPageBySource(journal.ParseDeliveryFilter, journal.ListDeliveries, views.DeliveriesPage)),
		get("/deliveries/:id", auth.Read, c.deliveryPage),
		get("/deliveries/:id/body", auth.Read, c.deliveryBody),
		post("/deliveries/:id/replay", auth.Operate, c.replayDelivery).from("/deliveries/:id"),
		post("/deliveries/:id/review", auth.ReviewConflicts, c.reviewDelivery).from("/deliveries/:id"),
		get("/conflicts", auth.Read, listPageBySource(journal.ParseConflictFilter, journal.ListConflicts, views.ConflictsPage)),
	}
}

func (c *Console) deliveryPage(r *request) error {
	details, err := story.OfDelivery(r.ctx, c.DB, ident.Delivery(r.param("id")))
	if err != nil {
		return err
	}
	return r.show(views.DeliveryPage(details, c.PublicURL))
}

func (c *Console) deliveryBody(r *request) error {
	delivery, err := journal.GetDelivery(r.ctx, c.DB, ident.Delivery(r.param("id")))
	if err != nil {
		return err
	}
	stored, err := journal.RequestOf(r.ctx, c.DB, delivery)
	if err != nil {
		return err
	}
	// Never the sender's own content type: anyone can have posted these bytes.
	return r.download(stored.ID.String()+".body", "application/octet-stream", func(w io.Writer) error {
		_, err := w.Write(stored.Body)
		return err
	})
}

func (c *Console) replayDelivery(r *request) error {
	replayed, err := c.Intake.ReplayDelivery(r.ctx, r.actor, ident.Delivery(r.param("id")), r.field("reason"))
	if err != nil {
		return err
	}
	return r.replayed(views.PathOf(replayed.Record.Delivery), replayed)
}

func (c *Console) reviewDelivery(r *request) error {
	id := ident.Delivery(r.param("id"))
	marked, err := journal.Review(r.ctx, c.DB, r.actor, id, r.field("reason"))
	switch {
	case err != nil:
		return err
	case marked > 1:
		return r.back("The delivery is marked as reviewed, along with %s.", views.Plural(marked-1, "repeat", "repeats"))
	default:
		return r.back("The delivery is marked as reviewed.")
	}
}
