package api

import (
	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func smokeRoutes() []route {
	return append(exports("/smoke/:id/evidence", auth.Read, noFilter, exportEvidence),
		post("/sources/:name/smoke", auth.Operate, runSmoke),
		listBy("/sources/:name/smoke", auth.Read, noFilter, listSmokeRuns, presentSmokeRun),
		get("/smoke/:id", auth.Read, getSmokeRun),
	)
}

type smokeRunReply struct {
	ID         smoke.ID        `json:"id"`
	Source     ident.Source    `json:"source"`
	Result     smoke.Result    `json:"result"`
	Cause      optional        `json:"cause"`
	Steps      []smoke.Step    `json:"steps"`
	Evidence   []evidenceReply `json:"evidence"`
	Actor      audit.Actor     `json:"actor"`
	StartedAt  instant         `json:"started_at"`
	FinishedAt instant         `json:"finished_at"`
}

type evidenceReply struct {
	Step            smoke.StepName `json:"step"`
	Delivery        ident.Delivery `json:"delivery"`
	Outcome         event.Outcome  `json:"outcome"`
	ProviderEventID optional       `json:"provider_event_id"`
	Event           ident.Event    `json:"event"`
	Entry           ident.Entry    `json:"entry"`
	Amount          *money.Amount  `json:"amount"`
	Message         ident.Message  `json:"message"`
}

func presentSmokeRun(r smoke.Run) smokeRunReply {
	return smokeRunReply{
		ID: r.ID, Source: r.Source, Result: r.Result, Cause: optional(r.Cause), Actor: r.Actor,
		StartedAt: instant(r.StartedAt), FinishedAt: instant(r.FinishedAt),
		Steps: all(r.Steps.V),
		Evidence: each(r.Evidence.V, func(e smoke.Evidence) evidenceReply {
			return evidenceReply{e.Step, e.Delivery, e.Outcome, optional(e.ProviderEventID), e.Event, e.Entry, e.Amount, e.Message}
		}),
	}
}

func runSmoke(c *call, _ none) (smokeRunReply, error) {
	run, err := smoke.Tester{DB: c.DB, Box: c.Box, Intake: c.Intake, PublicURL: c.PublicURL}.Run(c.ctx, c.actor, c.source())
	return presentSmokeRun(run), err
}

func listSmokeRuns(c *call, _ none, page query.Page) (query.List[smoke.Run], error) {
	if _, err := getSource(c); err != nil {
		return query.List[smoke.Run]{}, err
	}
	return smoke.List(c.ctx, c.DB, c.source(), page)
}

func getSmokeRun(c *call) (smokeRunReply, error) {
	run, err := smoke.Get(c.ctx, c.DB, idOf[smoke.ID](c))
	return presentSmokeRun(run), err
}

func exportEvidence(c *call, format sheet.Format, _ none) error {
	run, err := smoke.Get(c.ctx, c.DB, idOf[smoke.ID](c))
	if err != nil {
		return err
	}
	return run.ExportEvidence(c.out, format)
}
