package web

import (
	"github.com/hookledger/hookledger/internal/desk/bulkreplay"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) bulkReplayRoutes() []Route {
	return []Route{
		get("/replays", auth.Operate, c.bulkReplaysPage),
		post("/replays", auth.Operate, c.previewBulkReplay).from("/deliveries"),
		get("/replays/:id", auth.Operate, c.bulkReplayPage),
		post("/replays/:id/start", auth.Operate, c.startBulkReplay).from("/replays/:id"),
		post("/replays/:id/cancel", auth.Operate, c.cancelBulkReplay).from("/replays/:id"),
	}
}

func (c *Console) bulkReplaysPage(r *request) error {
	reader := r.query()
	page := reader.Page()
	var list query.List[bulkreplay.Replay]
	err := reader.Done()
	if err == nil {
		list, err = bulkreplay.List(r.ctx, c.DB, page)
	}
	return r.showFiltered(views.BulkReplaysPage(list), err)
}

// previewBulkReplay takes its filter from the URL, as the list of deliveries does.
func (c *Console) previewBulkReplay(r *request) error {
	reader := r.query()
	filter := journal.ParseDeliveryFilter(reader)
	if err := reader.Done(); err != nil {
		return err
	}
	replay, err := bulkreplay.Preview(r.ctx, c.DB, r.actor, filter)
	if err != nil {
		return err
	}
	return r.redirect(views.Path("/replays", replay.ID))
}

func (c *Console) bulkReplayPage(r *request) error {
	replay, err := bulkreplay.Get(r.ctx, c.DB, bulkreplay.ID(r.param("id")))
	if err != nil {
		return err
	}
	return r.show(views.BulkReplayPage(replay))
}

func (c *Console) startBulkReplay(r *request) error {
	replay, err := bulkreplay.Start(r.ctx, c.DB, r.actor, bulkreplay.ID(r.param("id")), r.field("reason"))
	if err != nil {
		return err
	}
	return r.redirect(views.Path("/replays", replay.ID))
}

func (c *Console) cancelBulkReplay(r *request) error {
	replay, err := bulkreplay.Cancel(r.ctx, c.DB, r.actor, bulkreplay.ID(r.param("id")))
	if err != nil {
		return err
	}
	return r.redirect(views.Path("/replays", replay.ID))
}
