package web

import (
	"io"

	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

// Each delivery brings its raw request, so a story's page of them is short.
const trailLimit = 20

// trailPage reads which page of a story's deliveries is asked for.
func (r *request) trailPage() (query.Page, error) {
	reader := r.query()
	page := query.Page{Limit: trailLimit, Cursor: query.Cursor(reader.Text("cursor"))}
	return page, reader.Done()
}

func (c *Console) eventPage(r *request) error {
	page, err := r.trailPage()
	if err != nil {
		return err
	}
	told, err := story.OfEvent(r.ctx, c.DB, ident.Event(r.param("id")), page)
	if err != nil {
		return err
	}
	requests, err := story.Excerpts(r.ctx, c.DB, told.Deliveries.Rows)
	if err != nil {
		return err
	}
	sent, err := destination.OfEvent(r.ctx, c.DB, told.Event.ID)
	if err != nil {
		return err
	}
	return r.show(views.EventPage(told, requests, sent))
}

func (c *Console) replayEvent(r *request) error {
	id := ident.Event(r.param("id"))
	replayed, err := c.Intake.ReplayEvent(r.ctx, r.actor, id, r.field("reason"))
	if err != nil {
		return err
	}
	if replayed.Record.Event != id {
		return r.replayed(views.PathOf(replayed.Record.Delivery), replayed)
	}
	return r.replayed(views.PathOf(id), replayed)
}

func (c *Console) replayDelivery(r *request) error {
	replayed, err := c.Intake.ReplayDelivery(r.ctx, r.actor, ident.Delivery(r.param("id")), r.field("reason"))
	if err != nil {
		return err
	}
	return r.replayed(views.PathOf(replayed.Record.Delivery), replayed)
}

func (r *request) replayed(path string, replayed intake.Replayed) error {
	if len(replayed.Results) == 1 {
		return r.done(path, "The request was replayed. Outcome: %s.", views.Words(replayed.Record.Outcome))
	}
	counts := journal.OutcomeCounts{}
	for _, result := range replayed.Results {
		counts[result.Outcome]++
	}
	return r.done(path, "The request was replayed, with %s events: %s.", views.Count(counts.Total()), views.OutcomeSummary(counts))
}

func (c *Console) assignEvent(r *request) error {
	id, owner := ident.Event(r.param("id")), ident.Account(r.field("account"))
	if err := journal.Assign(r.ctx, c.DB, r.actor, id, owner); err != nil {
		return err
	}
	return r.back("The event is assigned to %s, and is being retried now.", owner)
}

func (c *Console) deliveryPage(r *request) error {
	told, err := story.OfDelivery(r.ctx, c.DB, ident.Delivery(r.param("id")))
	if err != nil {
		return err
	}
	return r.show(views.DeliveryPage(told, c.PublicURL))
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
