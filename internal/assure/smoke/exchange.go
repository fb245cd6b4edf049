package smoke

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Intake answers sooner than this, if only with a 503.
const replyWithin = 10 * time.Second

// verdict is the outcome of one request, expected or seen.
type verdict struct {
	outcome event.Outcome
	signal  event.Signal
}

var (
	accepted    = verdict{outcome: event.Accepted}
	sameEvent   = verdict{event.Duplicate, event.SignalEventID}
	sameSubject = verdict{event.Duplicate, event.SignalMessageID}
)

func (v verdict) String() string {
	if v.signal == "" {
		return string(v.outcome)
	}
	return fmt.Sprintf("%s (%s)", v.outcome, v.signal)
}

// sortedList lists values in a fixed order, so that two lists can be compared and shown.
func sortedList[T any](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	slices.Sort(words)
	return strings.Join(words, ", ")
}

// exchange posts the samples at once, and fails unless both the replies and the tables show the verdicts.
// alter, if set, changes each request after it is signed.
func (t *trial) exchange(ctx context.Context, want []verdict, alter func(provider.Request) provider.Request, samples ...provider.Sample) error {
	replies := make([]sender.Reply, len(samples))
	var posts errgroup.Group
	for i, sample := range samples {
		posts.Go(func() error {
			request, err := t.sender.Sign(sample)
			if err != nil {
				return err
			}
			if alter != nil {
				request = alter(request)
			}
			replies[i], err = t.post(ctx, request)
			return err
		})
	}
	postErr := posts.Wait()
	// Even a failed exchange may have left deliveries, which belong in the evidence.
	checkErr := t.checkDeliveries(ctx, want)
	switch {
	case postErr != nil:
		return postErr
	case errors.Is(checkErr, errNoDelivery):
		return failf("%s answered %s, but this database has no record of the request. The public URL leads to another installation, or a proxy drops the %s header.",
			t.endpoint(), replies[0].Outcome, intake.SmokeHeader)
	case checkErr != nil:
		return checkErr
	}
	return t.checkReplies(want, replies)
}

func (t *trial) endpoint() string { return t.source.Endpoint(t.PublicURL) }

// post fails unless the endpoint answers with an outcome.
func (t *trial) post(ctx context.Context, request provider.Request) (sender.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, replyWithin)
	defer cancel()
	request.Header.Set(intake.SmokeHeader, t.run.Sandbox.String())
	reply, err := sender.Post(ctx, request)
	const advice = "Check that the server is running and that HOOKLEDGER_PUBLIC_URL leads to it."
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return reply, failf("%s did not answer within %s. %s", t.endpoint(), replyWithin, advice)
	case err != nil:
		return reply, failf("%s could not be reached (%s). %s", t.endpoint(), text.Clip(err.Error(), 200), advice)
	case reply.Status >= 300 && reply.Status < 400:
		return reply, failf("%s answered %d, a redirect, which providers do not follow. Set HOOKLEDGER_PUBLIC_URL to the final address.", t.endpoint(), reply.Status)
	case !slices.Contains(event.Outcomes, reply.Outcome):
		return reply, failf("%s answered %d %s with no outcome. %s", t.endpoint(), reply.Status, http.StatusText(reply.Status), advice)
	}
	return reply, nil
}

// checkReplies checks what a provider would have received, since that decides whether it retries.
func (t *trial) checkReplies(want []verdict, replies []sender.Reply) error {
	due, got := make([]string, len(want)), make([]string, len(want))
	for i, reply := range replies {
		due[i] = fmt.Sprint(t.source.Format().Status(want[i].outcome, ""), " ", want[i].outcome)
		got[i] = fmt.Sprint(reply.Status, " ", reply.Outcome)
	}
	if sortedList(got) != sortedList(due) {
		return failf("The replies were %s, and should have been %s. A proxy in front of the server changes them.", sortedList(got), sortedList(due))
	}
	return nil
}
