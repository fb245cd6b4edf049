package intake

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// readmit takes each stored request through the gate once, and picks the chosen deliveries' events from it.
// It begins no other request once it has as many events or bytes as one of the committer's groups.
func (in *Intake) readmit(ctx context.Context, q postgres.Querier, ids []ident.Delivery) ([]Replayed, error) {
	deliveries, err := journal.LoadDeliveries(ctx, q, ids)
	if err != nil {
		return nil, err
	}
	var replays []Replayed
	admitted, size := map[ident.Request]*readmitted{}, groupSize{}
	for _, id := range ids {
		delivery, kept := deliveries[id]
		if size.fillsGroup() && admitted[delivery.Request] == nil {
			break
		}
		if !kept {
			replays = append(replays, Replayed{Skipped: fault.Gone("delivery %s has expired", id)})
			continue
		}
		if admitted[delivery.Request] == nil {
			request, err := journal.RequestOf(ctx, q, delivery)
			if err == nil {
				admitted[delivery.Request], err = in.admitStored(ctx, q, &request)
			}
			if fault.As(err) != nil {
				replays = append(replays, Replayed{Skipped: err})
				continue
			}
			if err != nil {
				return nil, err
			}
			size.bytes += len(request.Body)
		}
		replay := admitted[delivery.Request].pick(delivery)
		replays, size.arrivals = append(replays, replay), size.arrivals+len(replay.arrivals)
	}
	return replays, nil
}

// readmitted is a stored request as it reads now.
type readmitted struct {
	arrivals []*arrival
	// lastItem is the index of the last event that was parsed on arrival. A new mapping may find more, and replaying that delivery covers them.
	lastItem int
}

func (in *Intake) admitStored(ctx context.Context, q postgres.Querier, request *journal.Request) (*readmitted, error) {
	keyed, err := loadKeyed(ctx, q, in.config.Box, request.Source, max(time.Since(request.ReceivedAt), 0)+time.Second)
	if err != nil {
		return nil, err
	}
	again := &readmitted{arrivals: keyed.admit(request, in.config.PublicURL, event.OriginReplay, now())}
	if again.lastItem = len(again.arrivals) - 1; again.lastItem > 0 && keyed.IsCustom() {
		again.lastItem, err = journal.LastItem(ctx, q, request.ID)
	}
	return again, err
}

// pick takes a delivery's events from those of its request.
func (r *readmitted) pick(delivery journal.Delivery) Replayed {
	replay := Replayed{original: delivery}
	picked := r.arrivals
	if was := delivery.Item; was != nil && picked[0].Delivery.Item != nil {
		if picked = picked[min(*was, len(picked)):]; *was != r.lastItem {
			picked = picked[:min(1, len(picked))]
		}
	}
	for _, a := range picked {
		replay.arrivals = append(replay.arrivals, a.replayOf(delivery))
	}
	if len(replay.arrivals) == 0 {
		replay.Skipped = fault.Conflict("the event of delivery %s is no longer found in its request", delivery.ID)
	}
	return replay
}

// replayOf copies the arrival under a new delivery ID, as two deliveries may replay the same event of a request.
func (a *arrival) replayOf(original journal.Delivery) *arrival {
	copied := *a
	copied.Retries, copied.Delivery.ID = true, ident.At[ident.Delivery](a.Delivery.ReceivedAt)
	if a.Facts == nil && original.Item != nil && a.Delivery.Item == nil {
		// The request is refused now, as after a revocation. The delivery still belongs on its event's page.
		copied.Delivery.Event, copied.Delivery.Item = original.Event, original.Item
		copied.Delivery.ProviderEventID, copied.Delivery.SubjectID = original.ProviderEventID, original.SubjectID
	}
	return &copied
}
