package remap

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// The new facts are written whenever this many are in memory, or those of this many bytes of requests.
var restateStep = journal.Step{Events: 500, Bytes: 1 << 20}

// restatement is a held event that now reads otherwise. Its facts are not kept, as there may be thousands of long ones.
type restatement struct {
	journal.Place
	event ident.Event
}

// restates reports that a held event now reads otherwise. What was erased from it must not come back.
func restates(was, now *event.Facts, receivedAt time.Time) bool {
	if now == nil || was.Message.TextErased {
		return false
	}
	before, _ := json.Marshal(was)
	after, _ := json.Marshal(asStored(now, receivedAt))
	return !bytes.Equal(before, after)
}

func asStored(facts *event.Facts, receivedAt time.Time) *event.Facts {
	facts.OccurredAt = cmp.Or(facts.OccurredAt, receivedAt.UTC())
	facts.FitStorage()
	return facts
}

// restate reads each request once more. Those of one request are next to each other.
func (c Change) restate(ctx context.Context, tx *postgres.Tx, all []restatement) (err error) {
	var request journal.Request
	var items []event.Item
	var step []journal.Restated
	var stepBytes int
	for i, one := range all {
		if one.Request != request.ID {
			if request, err = journal.GetRequest(ctx, tx, one.Request); fault.Is(err, fault.KindNotFound) {
				return fault.Conflict("a held event's request was erased meanwhile; save the mapping again")
			} else if err != nil {
				return err
			}
			items = c.To.Parse(provider.Request{URL: request.Target, Header: request.Header(), Body: request.Body}, provider.Settings{})
			stepBytes += int(request.Size())
		}
		step = append(step, journal.Restated{Event: one.event, Facts: asStored(items[one.Item].Facts, request.ReceivedAt)})
		if len(step) >= restateStep.Events || stepBytes >= restateStep.Bytes || i == len(all)-1 {
			if err := journal.Restate(ctx, tx, step); err != nil {
				return err
			}
			step, stepBytes = nil, 0
		}
	}
	return nil
}
