package web

import (
	"time"

	"github.com/hookledger/hookledger/internal/desk/overview"
	"github.com/hookledger/hookledger/internal/desk/search"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) overviewRoutes() []Route {
	return []Route{
		get("/", auth.Read, c.overviewPage),
		get("/search", auth.Read, c.searchPage),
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
	r.frame.Attention, r.counted = loaded.Attention, err == nil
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
