package intake

import (
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Replayed is what came of replaying one delivery.
type Replayed struct {
	// Skipped says why it could not be, such as an expired request. The rest is empty then.
	Skipped error
	// Results has one result, or one for each event of a request that had been refused whole.
	Results []rules.Result
	// Record has the outcome that matters most, with the counts around the replay. A preview leaves it empty.
	Record journal.Replay

	original journal.Delivery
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
	var replays []Replayed
	err = postgres.InTx(ctx, in.config.General, "replaying "+subject, func(tx *postgres.Tx) (err error) {
		if replays, err = in.ReplayMany(ctx, tx, actor, []ident.Delivery{delivery.ID}, reason); err != nil {
			return err
		}
		if replays[0].Skipped != nil {
			return replays[0].Skipped
		}
		return audit.Record(ctx, tx, actor, action, subject, reason)
	})
	if err != nil {
		return Replayed{}, err
	}
	return replays[0], nil
}

// PreviewReplay says what ReplayMany would do now, and writes nothing.
func (in *Intake) PreviewReplay(ctx context.Context, ids []ident.Delivery) ([]Replayed, error) {
	db := in.config.General
	replays, err := in.readmit(ctx, db, ids)
	if err != nil {
		return nil, err
	}
	return replays, resolve(replays, func(arrivals []*arrival) ([]rules.Result, error) { return preview(ctx, db, arrivals) })
}

// resolve gives each replay its results, for real or as a preview.
func resolve(replays []Replayed, decideAll func([]*arrival) ([]rules.Result, error)) error {
	var arrivals []*arrival
	for _, replay := range replays {
		arrivals = append(arrivals, replay.arrivals...)
	}
	if len(arrivals) == 0 {
		return nil
	}
	results, err := decideAll(arrivals)
	for i := 0; i < len(replays) && err == nil; i++ {
		count := len(replays[i].arrivals)
		replays[i].Results, results = results[:count], results[count:]
	}
	return err
}

// ReplayMany replays as many of the deliveries as make one group, in order and in the caller's transaction. The caller audits it.
func (in *Intake) ReplayMany(ctx context.Context, tx *postgres.Tx, actor audit.Actor, ids []ident.Delivery, reason string) ([]Replayed, error) {
	replays, err := in.readmit(ctx, tx, ids)
	if err != nil {
		return nil, err
	}
	var recoveredRequests []ident.Request
	var proved []source.SecretID
	var read []journal.Place
	for _, replay := range replays {
		for _, a := range replay.arrivals {
			if !a.Delivery.Outcome.Refused() {
				recoveredRequests = append(recoveredRequests, a.Delivery.Request)
				read = append(read, journal.Place{Request: a.Delivery.Request, Item: *a.Delivery.Item})
				// An old request says nothing of whether the provider still signs with an older secret.
				if a.proves != nil && a.proves.newest {
					proved = append(proved, a.proves.ID)
				}
			}
		}
	}
	if err := journal.MarkRecovered(ctx, tx, distinct(recoveredRequests)); err != nil {
		return nil, err
	}
	if err := journal.ForgetMissed(ctx, tx, read); err != nil {
		return nil, err
	}
	if err := source.Prove(ctx, tx, distinct(proved)...); err != nil {
		return nil, err
	}
	before, err := countRows(ctx, tx, replays)
	if err != nil {
		return nil, err
	}
	if err := resolve(replays, func(arrivals []*arrival) ([]rules.Result, error) { return in.applyIn(ctx, tx, arrivals) }); err != nil {
		return nil, err
	}
	after, err := countRows(ctx, tx, replays)
	if err != nil {
		return nil, err
	}
	var records []journal.Replay
	var recoveredDeliveries []ident.Delivery
	for i := range replays {
		if replays[i].Skipped != nil {
			continue
		}
		if replays[i].recovers() {
			recoveredDeliveries = append(recoveredDeliveries, replays[i].original.ID)
		}
		mainResult := replays[i].mainResult()
		replays[i].Record = journal.Replay{
			Delivery: mainResult.ID, Source: mainResult.Source, Event: mainResult.Event, Outcome: mainResult.Outcome, Actor: actor, Reason: reason,
			DebitsBefore: before[i].Debits, InboxRowsBefore: before[i].InboxRows, DebitsAfter: after[i].Debits, InboxRowsAfter: after[i].InboxRows,
			Sandbox: mainResult.Origin == event.OriginSmoke, ReplayedAt: mainResult.ReceivedAt,
		}
		records = append(records, replays[i].Record)
	}
	if err := journal.CloseRecovered(ctx, tx, actor, recoveredDeliveries); err != nil {
		return nil, err
	}
	return replays, journal.SaveReplays(ctx, tx, records)
}

// recovers reports that a delivery which was misread, as by an earlier mapping, has now been read correctly.
func (r Replayed) recovers() bool {
	misread := []event.Outcome{event.RejectedMalformed, event.Dropped, event.Conflict}
	return slices.Contains(misread, r.original.Outcome) && !slices.ContainsFunc(r.Results, func(result rules.Result) bool {
		return result.Outcome.Refused() || result.Outcome == event.Conflict
	}) && r.mainResult().Outcome != r.original.Outcome
}

// mainResult is the result that matters most: one that changed the books before one that did not.
func (r Replayed) mainResult() rules.Result {
	weight := []event.Outcome{event.Dropped, event.Duplicate, event.Conflict, event.Held, event.Accepted}
	return slices.MaxFunc(r.Results, func(a, b rules.Result) int {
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
			subjects = append(subjects, subject{i, a.Namespace, a.Delivery.ProviderEventID, a.Delivery.SubjectID})
		}
	}
	return postgres.Select[rowCount](ctx, q, `
		WITH subject AS MATERIALIZED (
			SELECT replay, namespace, event_id, message_id FROM json_to_recordset($1) subject (replay integer, namespace id, event_id id, message_id id)),
		filed AS MATERIALIZED (SELECT id, message_id, namespace FROM messages WHERE message_id = ANY (ARRAY(SELECT message_id FROM subject))),
		keyed AS MATERIALIZED (SELECT message, provider_event_id AS event_id, namespace FROM events WHERE provider_event_id = ANY (ARRAY(SELECT event_id FROM subject))),
		found AS (
			SELECT replay, id FROM subject JOIN filed USING (message_id, namespace) UNION SELECT replay, message FROM subject JOIN keyed USING (event_id, namespace))
		SELECT count(found.id) AS inbox_rows,
			coalesce(sum((SELECT count(*) FROM entries WHERE message = found.id AND kind = 'debit')), 0)::integer AS debits
		FROM generate_series(0, $2 - 1) place LEFT JOIN found ON found.replay = place
		GROUP BY place ORDER BY place`, postgres.Rows(subjects), len(replays))
}
