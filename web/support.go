package web

import (
	"time"

	"github.com/a-h/templ"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/desk/overview"
	"github.com/hookledger/hookledger/internal/desk/search"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) supportRoutes() []Route {
	return []Route{
		get("/", auth.Read, c.overviewPage),
		get("/search", auth.Read, c.searchPage),
		get("/events", auth.Read, listPageBySource(journal.ParseEventFilter, journal.ListEvents, views.EventsPage)),
		get("/events/:id", auth.Read, c.eventPage),
		post("/events/:id/replay", auth.Operate, c.replayEvent).from("/events/:id"),
		post("/events/:id/assign", auth.Operate, c.assignEvent).from("/events/:id"),
		post("/events/:id/dismiss", auth.Operate, withReason(journal.Dismiss, "The event is dismissed. Its key stays, so a retry is a duplicate.")).from("/events/:id"),
		get("/deliveries/:id", auth.Read, c.deliveryPage),
		get("/deliveries/:id/body", auth.Read, c.deliveryBody),
		post("/deliveries/:id/replay", auth.Operate, c.replayDelivery).from("/deliveries/:id"),
		post("/deliveries/:id/review", auth.ReviewConflicts, c.reviewConflict).from("/deliveries/:id"),
		get("/conflicts", auth.Read, listPageBySource(journal.ParseConflictFilter, journal.ListConflicts, views.ConflictsPage)),
		get("/inbox", auth.Read, listPageWithHeld(inbox.ParseFilter, inbox.List, views.InboxPage)),
		get("/messages/:id", auth.Read, c.messagePage),
		get("/threads", auth.Read, listPageWithHeld(inbox.ParseThreadFilter, inbox.ListThreads, views.ThreadsPage)),
		get("/threads/:id", auth.Read, c.threadPage),
	}
}

func (c *Console) overviewPage(r *request) error {
	reader, now := r.query(), time.Now()
	filter := overview.ParseFilter(reader, now)
	if refusal := reader.Done(); refusal != nil {
		sources, err := source.All(r.ctx, c.DB)
		if err != nil {
			return err
		}
		return r.showFiltered(views.OverviewPage(overview.Overview{Sources: sources}), refusal)
	}
	loaded, err := overview.Load(r.ctx, c.DB, filter, now)
	return r.showFiltered(views.OverviewPage(loaded), err)
}

func (c *Console) searchPage(r *request) error {
	reader := r.query()
	text := reader.Text("q")
	if err := reader.Done(); err != nil {
		return r.showFiltered(views.SearchPage(search.Results{}), err)
	}
	results, err := search.Find(r.ctx, c.DB, text)
	if path := views.HitPath(results); err == nil && path != "" {
		return r.redirect(path)
	}
	return r.showFiltered(views.SearchPage(results), err)
}

func (c *Console) messagePage(r *request) error {
	page, err := r.trailPage()
	if err != nil {
		return err
	}
	told, err := story.OfMessage(r.ctx, c.DB, ident.Message(r.param("id")), page)
	if err != nil {
		return err
	}
	requests, err := story.Excerpts(r.ctx, c.DB, told.Deliveries.Rows)
	if err != nil {
		return err
	}
	return r.show(views.MessagePage(told, requests))
}

func (c *Console) threadPage(r *request) error {
	thread, err := inbox.GetThread(r.ctx, c.DB, ident.Thread(r.param("id")))
	if err != nil {
		return err
	}
	reader := r.query()
	filter, page := thread.ParseFilter(reader), reader.Page()
	var told story.Conversation
	if err = reader.Done(); err == nil {
		told, err = story.OfThread(r.ctx, c.DB, thread, filter, page)
	}
	return r.showFiltered(views.ThreadPage(thread, told), err)
}

// listPageWithHeld is listPage for the inbox, whose first page for a number also shows its held messages.
func listPageWithHeld[Filter, Row any](parse func(*query.Reader) Filter, list lister[Filter, Row], page func(query.List[Row], story.Held) templ.Component) handler {
	return func(r *request) error {
		rows, err := listed(r, parse, list)
		var held story.Held
		if reader := r.query(); err == nil && reader.Page().Cursor == "" {
			held, err = story.HeldWith(r.ctx, r.console.DB, inbox.ParseFilter(reader))
		}
		return r.showFiltered(page(rows, held), err)
	}
}
