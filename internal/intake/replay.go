package intake

import (
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Replayed is what came of replaying one delivery.
type Replayed struct {
	// Of is the delivery that was replayed.
	Of ident.Delivery
	// Skipped says why it could not be, such as an expired request. The rest is empty then.
	Skipped error
	// Results has one result, or one for each event of a request that had been refused whole.
	Results []Result
	// Record has the outcome that matters most, with the counts around the replay. A preview leaves it empty.
	Record journal.Replay

	arrivals []*arrival
}

// ReplayEvent forces the event's first stored request through the gate again.
func (in *Intake) ReplayEvent(ctx context.Context, actor audit.Actor, id ident.Event, reason string) (Replayed, error) {
	delivery, err := journal.ReplayableDelivery(ctx, in.config.General, id)
	if err != nil {
		return Replayed{}, err
	}
	return in.replayOne(ctx, actor, "event.replay", id.String(), delivery, reason)
}

// ReplayDelivery forces one delivery's request through the gate again.
func (in *Intake) ReplayDelivery(ctx context.Context, actor audit.Actor, id ident.Delivery, reason string) (Replayed, error) {
	delivery, err := journal.GetDelivery(ctx, in.config.General, id)
	if err != nil {
		return Replayed{}, err
	}
	return in.replayOne(ctx, actor, "delivery.replay", id.String(), delivery, reason)
}

func (in *Intake) replayOne(ctx context.Context, actor audit.Actor, action audit.Action, subject string, delivery journal.Delivery, reason string) (Replayed, error) {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return Replayed{}, err
	}
	replays, err := in.readmit(ctx, []journal.Delivery{delivery})
	if err != nil {
		return Replayed{}, err
	}
	if replays[0].Skipped != nil {
		return Replayed{}, replays[0].Skipped
	}
	// First, so that no replay can happen without its row.
	if err := audit.Record(ctx, in.config.General, actor, action, subject, reason); err != nil {
		return Replayed{}, err
	}
	err = in.commitReplays(ctx, actor, reason, replays)
	return replays[0], err
}

// ReplayMany replays a step of a bulk replay in one group. Its caller audits the job.
func (in *Intake) ReplayMany(ctx context.Context, actor audit.Actor, ids []ident.Delivery, reason string) ([]Replayed, error) {
	replays, err := in.readmitIDs(ctx, ids)
	if err != nil {
		return nil, err
	}
	return replays, in.commitReplays(ctx, actor, reason, replays)
}

// PreviewReplay says what ReplayMany would do now, and writes nothing.
func (in *Intake) PreviewReplay(ctx context.Context, ids []ident.Delivery) ([]Replayed, error) {
	replays, err := in.readmitIDs(ctx, ids)
	if err != nil {
		return nil, err
	}
	return replays, resolve(ctx, replays, in.preview)
}

func (in *Intake) readmitIDs(ctx context.Context, ids []ident.Delivery) ([]Replayed, error) {
	deliveries, err := journal.LoadDeliveries(ctx, in.config.General, ids)
	if err != nil {
		return nil, err
	}
	replays, err := in.readmit(ctx, deliveries)
	for _, id := range ids {
		if !slices.ContainsFunc(deliveries, func(found journal.Delivery) bool { return found.ID == id }) {
			replays = append(replays, Replayed{Of: id, Skipped: fault.Gone("delivery %s has expired", id)})
		}
	}
	return replays, err
}

// readmit takes each stored request through the gate once, and picks the chosen deliveries' events from it.
func (in *Intake) readmit(ctx context.Context, deliveries []journal.Delivery) ([]Replayed, error) {
	replays := make([]Replayed, len(deliveries))
	var admitted []*arrival
	var skipped error
	for i, delivery := range deliveries {
		if i == 0 || delivery.Request == "" || delivery.Request != deliveries[i-1].Request {
			if admitted, skipped = in.admitStored(ctx, delivery); skipped != nil && fault.As(skipped) == nil {
				return nil, skipped
			}
		}
		replays[i] = Replayed{Of: delivery.ID, Skipped: skipped}
		for _, a := range admitted {
			if delivery.Item == nil || a.delivery.Item == nil || *a.delivery.Item == *delivery.Item {
				replays[i].arrivals = append(replays[i].arrivals, a.replayOf(delivery))
			}
		}
		if skipped == nil && len(replays[i].arrivals) == 0 {
			replays[i].Skipped = fault.Conflict("the request of delivery %s no longer reads as holding its event", delivery.ID)
		}
	}
	return replays, nil
}

func (in *Intake) admitStored(ctx context.Context, delivery journal.Delivery) ([]*arrival, error) {
	request, err := journal.RequestOf(ctx, in.config.General, delivery)
	if err != nil {
		return nil, err
	}
	keyed, err := loadKeyed(ctx, in.config.General, in.config.Box, request.Source, request.ReceivedAt)
	if err != nil {
		return nil, err
	}
	return keyed.admit(&request, in.config.PublicURL, event.OriginReplay, now()), nil
}

// replayOf copies the arrival under a delivery ID of its own, as two deliveries may lead to one event of a request.
func (a *arrival) replayOf(original journal.Delivery) *arrival {
	copied := *a
	copied.retries, copied.delivery.ID = true, ident.At[ident.Delivery](a.delivery.ReceivedAt)
	if a.facts == nil && original.Item != nil && a.delivery.Item == nil {
		// The request is refused now, as after a revocation. The delivery still belongs on its event's page.
		copied.delivery.Event, copied.delivery.Item = original.Event, original.Item
		copied.delivery.ProviderEventID, copied.delivery.SubjectID = original.ProviderEventID, original.SubjectID
	}
	return &copied
}

// resolve gives each replay its results, from the committer or from a preview.
func resolve(ctx context.Context, replays []Replayed, decideAll func(context.Context, []*arrival) ([]Result, error)) error {
	var arrivals []*arrival
	for _, replay := range replays {
		arrivals = append(arrivals, replay.arrivals...)
	}
	if len(arrivals) == 0 {
		return nil
	}
	results, err := decideAll(ctx, arrivals)
	for i := 0; i < len(replays) && err == nil; i++ {
		count := len(replays[i].arrivals)
		replays[i].Results, results = results[:count], results[count:]
	}
	return err
}

func (in *Intake) commitReplays(ctx context.Context, actor audit.Actor, reason string, replays []Replayed) error {
	db := in.config.General
	var recovered []ident.Request
	for _, replay := range replays {
		for _, a := range replay.arrivals {
			if !a.delivery.Outcome.Refused() {
				recovered = append(recovered, a.delivery.Request)
			}
		}
	}
	if err := journal.MarkRecovered(ctx, db, distinct(recovered)); err != nil {
		return err
	}
	before, err := countRows(ctx, db, replays)
	if err != nil {
		return err
	}
	// From here on the replay happens, so it is recorded even if its asker has gone.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*answerWithin)
	defer cancel()
	if err := resolve(ctx, replays, in.committer.submit); err != nil {
		return err
	}
	after, err := countRows(ctx, db, replays)
	if err != nil {
		return err
	}
	var records []journal.Replay
	for i := range replays {
		if replays[i].Skipped != nil {
			continue
		}
		chief := replays[i].Chief()
		replays[i].Record = journal.Replay{
			Delivery: chief.ID, Source: chief.Source, Event: chief.Event, Outcome: chief.Outcome, Actor: actor, Reason: reason,
			DebitsBefore: before[i].Debits, InboxRowsBefore: before[i].InboxRows, DebitsAfter: after[i].Debits, InboxRowsAfter: after[i].InboxRows,
			Sandbox: chief.Origin == event.OriginSmoke, ReplayedAt: chief.ReceivedAt,
		}
		records = append(records, replays[i].Record)
	}
	return journal.SaveReplays(ctx, db, records)
}

// Chief is the result that matters most: one that changed the books before one that did not.
func (r Replayed) Chief() Result {
	weight := []event.Outcome{event.Dropped, event.Duplicate, event.Conflict, event.Held, event.Accepted}
	return slices.MaxFunc(r.Results, func(a, b Result) int {
		return slices.Index(weight, a.Outcome) - slices.Index(weight, b.Outcome)
	})
}

type rowCount struct {
	Debits    int `db:"debits"`
	InboxRows int `db:"inbox_rows"`
}

// countRows counts, in the tables themselves, the debits and inbox rows of each replay's messages.
func countRows(ctx context.Context, q postgres.Querier, replays []Replayed) ([]rowCount, error) {
	type subject struct {
		Replay    int             `json:"replay"`
		Namespace event.Namespace `json:"namespace"`
		EventID   string          `json:"event_id"`
		MessageID string          `json:"message_id"`
	}
	var subjects []subject
	for i, replay := range replays {
		for _, a := range replay.arrivals {
			subjects = append(subjects, subject{i, a.namespace, a.delivery.ProviderEventID, a.delivery.SubjectID})
		}
	}
	return postgres.Select[rowCount](ctx, q, `
		WITH found AS (
			SELECT DISTINCT subject.replay, filed.id
			FROM json_to_recordset($1) subject (replay integer, namespace text, event_id text, message_id text),
			LATERAL (
				SELECT id FROM messages WHERE message_id = subject.message_id AND namespace = subject.namespace
				UNION SELECT message FROM events WHERE provider_event_id = subject.event_id AND namespace = subject.namespace
			) filed
		)
		SELECT count(found.id) AS inbox_rows,
			coalesce(sum((SELECT count(*) FROM entries WHERE message = found.id AND kind = 'debit')), 0)::integer AS debits
		FROM generate_series(0, $2 - 1) place LEFT JOIN found ON found.replay = place
		GROUP BY place ORDER BY place`, postgres.Rows(subjects), len(replays))
}
