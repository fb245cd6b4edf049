package destination

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
)

const keptAttempts = 50

// backOff is the wait after each failed try: a little over three days in all.
var backOff = []time.Duration{
	time.Second, 2 * time.Second, 4 * time.Second, 8 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour, 12 * time.Hour, 24 * time.Hour, 24 * time.Hour,
}

// A wait is longer by up to this fraction of itself, so that what failed together does not return together.
const jitterDivisor = 10

type result struct {
	ID          outbox.NotificationID `json:"id"`
	Attempt     Attempt               `json:"attempt"`
	State       State                 `json:"state"`
	WaitSeconds float64               `json:"wait_seconds"`
	// pause is how long the whole destination is to be left alone.
	pause time.Duration
	// asked marks a user's test or resend.
	asked bool
}

func resultOf(n Notification, attempt Attempt, retryAfter time.Duration) result {
	outcome := result{ID: n.ID, Attempt: attempt, State: Waiting, pause: retryAfter}
	wait := backOff[min(n.Tries, len(backOff)-1)]
	switch {
	case attempt.Problem == "":
		outcome.State = Sent
	case n.Tries >= len(backOff):
		outcome.State = Failed
	default:
		outcome.WaitSeconds = (wait + rand.N(wait/jitterDivisor)).Seconds()
	}
	if attempt.Status == http.StatusTooManyRequests && retryAfter <= 0 {
		outcome.pause = min(wait, longestRest)
	}
	return outcome
}

// tally is what some results say of their destination.
type tally struct {
	anySent, anyFailed, askedSent, gone, gaveUp bool
	// failures came after the last success, and problem is the last result's.
	failures int
	problem  string
	pause    time.Duration
}

func (t *tally) add(r result) {
	if t.problem = r.Attempt.Problem; t.problem == "" {
		t.anySent, t.askedSent, t.failures = true, t.askedSent || r.asked, 0
		return
	}
	t.anyFailed, t.failures, t.pause = true, t.failures+1, max(t.pause, r.pause)
	t.gone = t.gone || r.Attempt.Status == http.StatusGone
	t.gaveUp = t.gaveUp || r.State == Failed
}

// record locks the notifications before their destination, as a resend does.
func (l *lane) record(ctx context.Context, results []result) error {
	if len(results) == 0 {
		return nil
	}
	var sum tally
	ids := make([]outbox.NotificationID, len(results))
	for i, each := range results {
		delete(l.inFlight, each.ID)
		ids[i] = each.ID
		sum.add(each)
	}
	return postgres.InTx(ctx, l.db, "recording attempts at destination "+l.Destination.String(), func(tx *postgres.Tx) error {
		// A reply may quote a text that was erased while it was on its way.
		_, err := tx.ExecContext(ctx, `
			UPDATE notifications n SET
				state = CASE WHEN n.state = 'sent' THEN n.state ELSE r.state END,
				due_at = now() + make_interval(secs => r.wait_seconds), tries = tries + 1,
				attempts = CASE WHEN jsonb_array_length(attempts) < $3 THEN attempts ELSE attempts - 0 END ||
					CASE WHEN r.attempt ? 'reply' AND NOT has_text AND data ->> 'text_erased' = 'true' THEN r.attempt - 'reply' ELSE r.attempt END
			FROM json_to_recordset($1) AS r (id uuid, attempt jsonb, state text, wait_seconds float8)
			WHERE n.id = r.id AND n.id = ANY ($2)`, postgres.Rows(results), postgres.Array(ids), keptAttempts)
		if err != nil {
			return err
		}
		return l.recordHealth(ctx, tx, sum)
	})
}

// recordHealth needs the lease, so that the answers of a URL that has been replaced say nothing of the new one.
// A success that raced a 429 does not end the pause, but that of a user's test does.
func (l *lane) recordHealth(ctx context.Context, tx *postgres.Tx, sum tally) error {
	held, err := postgres.Affected(ctx, tx, `
		UPDATE destinations SET
			failures = CASE WHEN $3 THEN 0 ELSE failures END + $4, last_problem = $5,
			failing_since = CASE WHEN $4 = 0 THEN NULL WHEN $3 THEN now() ELSE least(failing_since, now()) END,
			last_sent_at = CASE WHEN $3 THEN now() ELSE last_sent_at END,
			wake = CASE WHEN $3 AND (failures > 0 OR $6) AND wake = '' THEN 'retries' ELSE wake END,
			paused_until = CASE WHEN $7::float8 > 0 THEN greatest(paused_until, now() + make_interval(secs => $7))
				WHEN paused_until > now() AND NOT $8 THEN paused_until END
		WHERE id = $1 AND lease = $2`,
		l.Destination, l.Lease, sum.anySent, sum.failures, sum.problem, sum.anyFailed, sum.pause.Seconds(), sum.askedSent)
	if err == nil && sum.gaveUp {
		err = reportGivenUp(ctx, tx, l.Destination)
	}
	if err == nil && sum.gone && held > 0 {
		err = disableGone(ctx, tx, l.Destination)
	}
	return err
}

func disableGone(ctx context.Context, tx *postgres.Tx, id outbox.DestinationID) error {
	return alertStaff(ctx, tx, id, outbox.DestinationDisabled, "destination.disable",
		"The destination %s answered 410 Gone, so it is disabled. Its notifications wait a week for an admin to enable it or change its URL.",
		`UPDATE destinations SET disabled = true, gone = true WHERE id = $1 AND NOT disabled RETURNING name`)
}

// reportGivenUp alerts staff at most once a day.
func reportGivenUp(ctx context.Context, tx *postgres.Tx, id outbox.DestinationID) error {
	return alertStaff(ctx, tx, id, outbox.DestinationGaveUp, "destination.give_up",
		"Notifications to the destination %s have been given up on. Resend them once its receiver works.", `
		UPDATE destinations SET gave_up_at = now()
		WHERE id = $1 AND (now() BETWEEN gave_up_at - interval '1 minute' AND gave_up_at + interval '1 day') IS NOT TRUE RETURNING name`)
}

// alertStaff runs a statement that returns the destination's name if there is news, and then audits and raises that.
func alertStaff(ctx context.Context, tx *postgres.Tx, id outbox.DestinationID, kind outbox.Type, action audit.Action, summary, statement string) error {
	names, err := postgres.Select[string](ctx, tx, statement, id)
	if err != nil || len(names) == 0 {
		return err
	}
	summary = fmt.Sprintf(summary, names[0])
	if err := audit.Record(ctx, tx, audit.System, action, id.String(), summary); err != nil {
		return err
	}
	return outbox.Raise(ctx, tx, outbox.Alert{Type: kind, Subject: id.String(), Summary: summary, Path: "/destinations/" + id.String()})
}
