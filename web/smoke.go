package web

import (
	"io"

	"github.com/hookledger/hookledger/internal/assure/readiness"
	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) smokeRoutes() []Route {
	return []Route{
		get("/sources/:name/readiness", auth.Read, c.readinessPage),
		post("/sources/:name/smoke", auth.Operate, c.runSmokeTest),
		get("/smoke/:id", auth.Read, c.smokeRunPage),
		get("/smoke/:id/evidence.csv", auth.Read, c.downloadEvidence),
	}
}

// Enough to see a pattern, without pushing the questions out of mind.
const smokeRunsPerPage = 10

func (c *Console) readinessPage(r *request) error {
	report, err := readiness.Of(r.ctx, c.DB, c.PublicURL, ident.Source(r.param("name")))
	if err != nil {
		return err
	}
	page := query.Page{Limit: smokeRunsPerPage, Cursor: query.Cursor(r.query().Text("cursor"))}
	runs, err := smoke.List(r.ctx, c.DB, report.Source.Name, page)
	return r.showFiltered(views.ReadinessPage(report, runs, c.PublicURL), err)
}

func (c *Console) runSmokeTest(r *request) error {
	tester := smoke.Tester{DB: c.DB, Box: c.Box, Intake: c.Intake, PublicURL: c.PublicURL}
	run, err := tester.Run(r.ctx, r.actor, ident.Source(r.param("name")))
	if err != nil {
		return err
	}
	return r.redirect(views.Path("/smoke", run.ID))
}

func (c *Console) smokeRunPage(r *request) error {
	run, err := smoke.Get(r.ctx, c.DB, smoke.ID(r.param("id")))
	if err != nil {
		return err
	}
	tested, err := source.Get(r.ctx, c.DB, run.Source)
	if err != nil {
		return err
	}
	return r.show(views.SmokeRunPage(run, tested, run.Outdated(tested, c.PublicURL)))
}

func (c *Console) downloadEvidence(r *request) error {
	run, err := smoke.Get(r.ctx, c.DB, smoke.ID(r.param("id")))
	if err != nil {
		return err
	}
	return r.export(run.ID.String()+".csv", sheet.MarkedCSV, func(w io.Writer) error { return run.ExportEvidence(w, sheet.MarkedCSV) })
}
