package auth

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

const (
	throttleWindow = 15 * time.Minute
	// One client is stopped well before the email is.
	attemptsPerClient = 10
	attemptsPerEmail  = 50
	// For all emails together. An office behind one address stays far below it.
	attemptsPerSite = 100

	// An IPv6 client picks any address in its /64, and a site any /64 in its /48.
	clientBits = 64
	siteBits   = 48
)

// ErrThrottled is wrapped by every Throttled.
var ErrThrottled = errors.New("too many wrong tries")

// Throttled refuses a try unchecked, whether or not a user has its email.
type Throttled struct {
	// Guesses is "passwords" or "codes".
	Guesses string
	Wait    time.Duration
}

func (t Throttled) Error() string { return "too many wrong " + t.Guesses }
func (Throttled) Unwrap() error   { return ErrThrottled }

// limit is one count of wrong tries.
type limit struct {
	bucket   string
	attempts int
	window   time.Duration
	// target is whose secret is guessed at, where the count is about one user.
	target string
	// narrow is set where a right answer wipes the count. Any other only takes that try back.
	narrow bool
}

type throttle struct {
	guesses string
	limits  []limit
}

// passwordThrottle counts a familiar browser's tries apart, so that no number of strangers can shut its owner out.
func passwordThrottle(attempt Attempt, familiar bool) throttle {
	var limits []limit
	counted := "familiar\x00" + attempt.Email
	if !familiar {
		counted = "strange\x00" + attempt.Email
		// This comes first, so that one client cannot fill the table with counts.
		limits = []limit{{bucket: "site\x00" + network(attempt.Client, siteBits), attempts: attemptsPerSite, window: throttleWindow}}
	}
	return throttle{"passwords", append(limits,
		limit{bucket: counted + "\x00" + network(attempt.Client, clientBits), attempts: attemptsPerClient, window: throttleWindow, target: attempt.Email, narrow: true},
		limit{bucket: counted, attempts: attemptsPerEmail, window: throttleWindow, target: attempt.Email})}
}

// network is an IPv4 address whole, and an IPv6 address's first bits.
func network(client string, bits int) string {
	address, err := netip.ParseAddr(client)
	if address = address.Unmap(); err != nil || address.Is4() {
		return address.String()
	}
	return netip.PrefixFrom(address, bits).Masked().String()
}

// spend counts a try before it is checked, so that guesses sent all at once
// are counted too. It reports whether this try is the last.
func (t throttle) spend(ctx context.Context, q postgres.Querier) (last bool, err error) {
	// A count from the future was made before the clock stepped back.
	if _, err := q.ExecContext(ctx, `DELETE FROM sign_in_attempts WHERE resets_at <= now() OR started_at > now() + interval '1 minute'`); err != nil {
		return false, err
	}
	for _, limit := range t.limits {
		count, err := postgres.Get[struct {
			Spent       int `db:"attempts"`
			SecondsLeft int `db:"seconds_left"`
		}](ctx, q, `
			INSERT INTO sign_in_attempts AS a (bucket, target, attempts, resets_at) VALUES ($1, $2, 1, now() + make_interval(secs => $3))
			ON CONFLICT (bucket) DO UPDATE SET attempts = a.attempts + 1
			RETURNING attempts, greatest(ceil(extract(epoch FROM resets_at - now())), 1)::int AS seconds_left`,
			digest(limit.bucket), digest(limit.target), limit.window.Seconds())
		if err != nil {
			return false, err
		}
		if count.Spent > limit.attempts {
			return false, Throttled{t.guesses, time.Duration(count.SecondsLeft) * time.Second}
		}
		last = last || count.Spent == limit.attempts
	}
	return last, nil
}

// forgive undoes spend after a correct try.
func (t throttle) forgive(ctx context.Context, q postgres.Querier) error {
	for _, limit := range t.limits {
		if _, err := q.ExecContext(ctx,
			`UPDATE sign_in_attempts SET attempts = CASE WHEN $2 THEN 0 ELSE greatest(attempts - 1, 0) END WHERE bucket = $1`,
			digest(limit.bucket), limit.narrow); err != nil {
			return err
		}
	}
	return nil
}

// clearAttempts wipes every count against a target, from whatever client.
func clearAttempts(ctx context.Context, q postgres.Querier, target string) error {
	_, err := q.ExecContext(ctx, `DELETE FROM sign_in_attempts WHERE target = $1`, digest(target))
	return err
}
