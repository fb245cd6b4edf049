package api

import (
	"github.com/hookledger/hookledger/internal/desk/bulkreplay"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func replayRoutes() []route {
	return []route{
		post("/events/:id/replay", auth.Operate, replayEvent),
		post("/deliveries/:id/replay", auth.Operate, replayDelivery),
		listAll("/replays", auth.Operate, bulkreplay.List, presentBulkReplay),
		postBy("/replays", auth.Operate, journal.ParseDeliveryFilter, previewBulkReplay).creates(),
		get("/replays/:id", auth.Operate, getBulkReplay),
		post("/replays/:id/start", auth.Operate, startBulkReplay),
		post("/replays/:id/cancel", auth.Operate, cancelBulkReplay),
	}
}

type replayReply struct {
	Outcome  event.Outcome  `json:"outcome"`
	Event    ident.Event    `json:"event"`
	Delivery ident.Delivery `json:"delivery"`
	Before   rowCountsReply `json:"before"`
	After    rowCountsReply `json:"after"`
	Actor    audit.Actor    `json:"actor"`
	Reason   string         `json:"reason"`
}

type rowCountsReply struct {
	Debits    int `json:"debits"`
	InboxRows int `json:"inbox_rows"`
}

func presentReplay(r journal.Replay) replayReply {
	return replayReply{
		Outcome: r.Outcome, Event: r.Event, Delivery: r.Delivery, Actor: r.Actor, Reason: r.Reason,
		Before: rowCountsReply{r.DebitsBefore, r.InboxRowsBefore}, After: rowCountsReply{r.DebitsAfter, r.InboxRowsAfter},
	}
}

func replayEvent(c *call, body reasonBody) (replayReply, error) {
	replayed, err := c.Intake.ReplayEvent(c.ctx, c.actor, idOf[ident.Event](c), body.Reason)
	return presentReplay(replayed.Record), err
}

func replayDelivery(c *call, body reasonBody) (replayReply, error) {
	replayed, err := c.Intake.ReplayDelivery(c.ctx, c.actor, idOf[ident.Delivery](c), body.Reason)
	return presentReplay(replayed.Record), err
}

type bulkReplayReply struct {
	ID        bulkreplay.ID    `json:"id"`
	State     bulk.State       `json:"state"`
	Selected  int              `json:"selected"`
	Done      int              `json:"done"`
	Summary   string           `json:"summary"`
	Preview   bulkreplay.Tally `json:"preview"`
	Report    bulkreplay.Tally `json:"report"`
	Problem   optional         `json:"problem"`
	Actor     audit.Actor      `json:"actor"`
	Reason    optional         `json:"reason"`
	CreatedAt instant          `json:"created_at"`
	StartedAt *instant         `json:"started_at"`
	EndedAt   *instant         `json:"ended_at"`
}

func presentBulkReplay(r bulkreplay.Replay) bulkReplayReply {
	summary := r.Forecast()
	if r.Confirmed() {
		summary = r.Summary()
	}
	return bulkReplayReply{
		ID: r.ID, State: r.State, Selected: r.Selected, Done: r.Done, Summary: summary,
		Preview: r.Data.V.Preview, Report: r.Data.V.Report,
		Problem: optional(r.Problem), Actor: r.Actor, Reason: optional(r.Reason),
		CreatedAt: instant(r.CreatedAt), StartedAt: (*instant)(r.StartedAt), EndedAt: (*instant)(r.EndedAt),
	}
}

func previewBulkReplay(c *call, filter journal.DeliveryFilter, _ none) (bulkReplayReply, error) {
	previewed, err := bulkreplay.Preview(c.ctx, c.DB, c.actor, filter)
	return presentBulkReplay(previewed), err
}

func getBulkReplay(c *call) (bulkReplayReply, error) {
	found, err := bulkreplay.Get(c.ctx, c.DB, idOf[bulkreplay.ID](c))
	return presentBulkReplay(found), err
}

func startBulkReplay(c *call, body reasonBody) (bulkReplayReply, error) {
	started, err := bulkreplay.Start(c.ctx, c.DB, c.actor, idOf[bulkreplay.ID](c), body.Reason)
	return presentBulkReplay(started), err
}

func cancelBulkReplay(c *call, _ none) (bulkReplayReply, error) {
	cancelled, err := bulkreplay.Cancel(c.ctx, c.DB, c.actor, idOf[bulkreplay.ID](c))
	return presentBulkReplay(cancelled), err
}
