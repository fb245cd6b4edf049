package web

import (
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) eventRoutes() []Route {
	return []Route{
		get("/events", auth.Read, listPageBySource(journal.ParseEventFilter, journal.ListEvents, views.EventsPage)),
		get("/events/:id", auth.Read, c.eventPage),
		post("/events/:id/replay", auth.Operate, c.replayEvent).from("/events/:id"),
		post("/events/:id/assign", auth.Operate, c.assignEvent).from("/events/:id"),
		post("/events/:id/dismiss", auth.Operate, withReason(journal.Dismiss, "The event is dismissed. If the provider sends it again, it counts as a duplicate.")).from("/events/:id"),
	}
}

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
	details, err := story.OfEvent(r.ctx, c.DB, ident.Event(r.param("id")), page)
	if err != nil {
		return err
	}
	requests, err := story.Excerpts(r.ctx, c.DB, details.Deliveries.Rows)
	if err != nil {
		return err
	}
	sent, err := destination.OfEvent(r.ctx, c.DB, details.Event.ID)
	if err != nil {
		return err
	}
	return r.show(views.EventPage(details, requests, sent))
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
