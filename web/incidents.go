package web

import (
	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) incidentRoutes() []Route {
	return []Route{
		get("/incidents", auth.Read, c.incidentsPage),
		post("/incidents/check", auth.MoveMoney, c.checkBooks),
		get("/incidents/:id", auth.Read, c.incidentPage),
		post("/incidents/:id/refund", auth.MoveMoney, c.refundIncident).from("/incidents/:id"),
		post("/incidents/:id/dismiss", auth.MoveMoney, c.dismissIncident).from("/incidents/:id"),
		post("/sources/:name/incidents/refund", auth.MoveMoney, c.refundIncidents).from("/incidents"),
		post("/sources/:name/incidents/dismiss", auth.MoveMoney, c.dismissIncidents).from("/incidents"),
	}
}

const checksShown = 10

func (c *Console) incidentsPage(r *request) error {
	var desk views.IncidentOverview
	var err error
	if desk.Checks, err = verify.Recent(r.ctx, c.DB, checksShown); err != nil {
		return err
	}
	if desk.Open, err = incident.CountOpen(r.ctx, c.DB); err != nil {
		return err
	}
	if desk.Backlogs, err = incident.Backlogs(r.ctx, c.DB); err != nil {
		return err
	}
	desk.List, err = listed(r, incident.ParseFilter, incident.List)
	return r.showFiltered(views.IncidentsPage(desk), err)
}

func (c *Console) checkBooks(r *request) error {
	check, err := verify.Run(r.ctx, c.DB, r.actor)
	if err != nil {
		return err
	}
	return r.done("/incidents", "Checked %s and %s.", views.Plural(check.Entries, "entry", "entries"), views.Plural(check.Messages, "message", "messages"))
}

func (c *Console) incidentPage(r *request) error {
	found, err := incident.Get(r.ctx, c.DB, incident.ID(r.param("id")))
	if err != nil {
		return err
	}
	file := views.IncidentDetail{Incident: found}
	if file.Entries, err = ledger.Load(r.ctx, c.DB, []ident.Entry{found.FirstEntry, found.ExtraEntry, found.ClosingEntry}); err != nil {
		return err
	}
	// A damaged database may have lost the source. The incident is shown anyway.
	stopped, err := source.Get(r.ctx, c.DB, found.Source)
	if err == nil && stopped.Paused {
		file.Paused = true
		err = source.CheckResume(r.ctx, c.DB, found.Source)
		file.OthersOpen = fault.Is(err, fault.KindConflict)
	}
	if err != nil && fault.As(err) == nil {
		return err
	}
	return r.show(views.IncidentPage(file))
}

func (c *Console) refundIncident(r *request) error {
	closed, err := incident.Refund(r.ctx, c.DB, r.actor, incident.ID(r.param("id")), r.field("reason"))
	if err != nil {
		return err
	}
	return r.done(views.Path("/incidents", closed.ID), "The extra entry is %s.", closed.Resolution)
}

func (c *Console) dismissIncident(r *request) error {
	closed, err := incident.Dismiss(r.ctx, c.DB, r.actor, incident.ID(r.param("id")), r.field("reason"))
	if err != nil {
		return err
	}
	return r.done(views.Path("/incidents", closed.ID), "The incident is dismissed. No money moved.")
}

func (c *Console) refundIncidents(r *request) error {
	closed, err := incident.RefundAll(r.ctx, c.DB, r.actor, ident.Source(r.param("name")), incident.ID(r.field("through")), r.field("reason"))
	if err != nil {
		return err
	}
	return r.done("/incidents", "Refunded %s.", views.Plural(closed, "incident", "incidents"))
}

func (c *Console) dismissIncidents(r *request) error {
	closed, err := incident.DismissAll(r.ctx, c.DB, r.actor, ident.Source(r.param("name")), incident.ID(r.field("through")), r.field("reason"))
	if err != nil {
		return err
	}
	return r.done("/incidents", "Dismissed %s.", views.Plural(closed, "incident", "incidents"))
}
