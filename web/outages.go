package web

import (
	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) outageRoutes() []Route {
	return []Route{
		get("/outages", auth.Read, c.outagesPage),
		get("/outages/:id", auth.Read, c.outagePage),
		post("/outages/:id/dismiss", auth.ManageAccounts, withReason(outage.Dismiss, "The outage is dismissed.")).from("/outages/:id"),
		post("/outages/:id/restored", auth.Administer, withReason(outage.MarkRestored, "The restore is recorded, and everyone is signed out.")).from("/outages/:id"),
		post("/outages/:id/checked", auth.Administer, withReason(outage.MarkChecked, "The restore is checked.")).from("/outages/:id"),
	}
}

func (c *Console) outagesPage(r *request) error {
	gaps, err := outage.List(r.ctx, c.DB, r.query().Page())
	if err != nil {
		return err
	}
	return r.show(views.OutagesPage(gaps))
}

func (c *Console) outagePage(r *request) error {
	list, err := outage.LoadChecklist(r.ctx, c.DB, outage.ID(r.param("id")))
	if err != nil {
		return err
	}
	return r.show(views.OutagePage(list))
}
