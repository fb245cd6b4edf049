package auth

import (
	"context"
	"errors"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

const (
	// ThrottleWindow is how long wrong passwords count against an email.
	ThrottleWindow = 15 * time.Minute
	// One client is stopped well before the email is, so it cannot lock the user out from elsewhere.
	attemptsPerClient = 10
	attemptsPerEmail  = 50
)

// ErrThrottled means too many wrong passwords for an email, whether or not a user has it.
var ErrThrottled = errors.New("too many wrong passwords")

func (a Attempt) clientBucket() []byte { return digest(a.Email + "\x00" + a.Client) }
func (a Attempt) emailBucket() []byte  { return digest(a.Email) }

// spendAttempt counts a try before the password is checked, so that guesses
// sent all at once are counted too. It reports whether this try is the last.
func spendAttempt(ctx context.Context, q postgres.Querier, attempt Attempt) (last bool, err error) {
	if _, err := q.ExecContext(ctx, `DELETE FROM sign_in_attempts WHERE resets_at <= now()`); err != nil {
		return false, err
	}
	for _, limit := range []struct {
		bucket   []byte
		attempts int
	}{{attempt.clientBucket(), attemptsPerClient}, {attempt.emailBucket(), attemptsPerEmail}} {
		spent, err := postgres.Get[int](ctx, q, `
			INSERT INTO sign_in_attempts AS a (bucket, attempts, resets_at) VALUES ($1, 1, now() + make_interval(secs => $2))
			ON CONFLICT (bucket) DO UPDATE SET attempts = a.attempts + 1
			RETURNING attempts`, limit.bucket, ThrottleWindow.Seconds())
		if err != nil {
			return false, err
		}
		if spent > limit.attempts {
			return false, ErrThrottled
		}
		last = last || spent == limit.attempts
	}
	return last, nil
}

func forgiveAttempts(ctx context.Context, q postgres.Querier, attempt Attempt) error {
	_, err := q.ExecContext(ctx,
		`DELETE FROM sign_in_attempts WHERE bucket IN ($1, $2)`, attempt.clientBucket(), attempt.emailBucket())
	return err
}
