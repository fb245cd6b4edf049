package main

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// reserver is a platform that runs a campaign on the hot account.
type reserver struct {
	target *server
	key    secret.Text
	asked  atomic.Int64
}

func newReserver(ctx context.Context, target *server) (*reserver, error) {
	if _, err := account.Edit(ctx, target.db, actor, accountID(0), account.Changes{CreditLimit: new("1000000")}); err != nil {
		return nil, err
	}
	_, key, err := auth.CreateKey(ctx, target.db, actor, auth.NewKey{Name: "platform", Roles: auth.Roles{auth.Sender}})
	return &reserver{target: target, key: key}, err
}

// addExpired gives the account reservations that expired while they were open, with no read or sweep since.
func (r *reserver) addExpired(ctx context.Context, count int) error {
	_, err := r.target.db.ExecContext(ctx, `
		WITH total AS (INSERT INTO reserved_totals VALUES ($1, $2::int * 0.0075, now() - interval '2 days'))
		INSERT INTO reservations SELECT 'rsv_' || lpad(n::text, 26, '0'), $1, gen_random_uuid(), '+13035550100', '+12025550101', 'sms', '', 'Never sent.', false,
			0.0075, 'USD', 1, false, 0.0075, '1', '', 'open', NULL, '', NULL, NULL, now() - interval '1 day' + n * interval '1 ms', now() - interval '2 days'
		FROM generate_series(1, $2::int) n`, accountID(0), count)
	// What autovacuum and the checkpointer do in their own time, so that it falls into no turn.
	for _, upkeep := range []string{"VACUUM ANALYZE reservations", "CHECKPOINT"} {
		if err == nil {
			_, err = r.target.db.ExecContext(ctx, upkeep)
		}
	}
	return err
}

func (r *reserver) reserve(ctx context.Context, more func() bool) (turn, error) {
	return r.target.drive(ctx, connections, traffic{func() []byte {
		n := r.asked.Add(1)
		body := fmt.Sprintf(`{"account":%q,"reference":%q,%s}`, accountID(0), messageID(n), content(n))
		return fmt.Appendf(nil, "POST /api/v1/reservations HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
			r.key.Reveal(), len(body), body)
	}, "201 Created"}, more)
}

const openReservations = ` FROM reservations WHERE state = 'open' AND expires_at > now() `

// settle sends the first event of each open reservation's message, and ends early where they run out.
func (r *reserver) settle(ctx context.Context, more func() bool) (turn, error) {
	open, err := postgres.Select[ident.Reservation](ctx, r.target.db, `SELECT id`+openReservations+`ORDER BY id`)
	if err != nil {
		return turn{}, err
	}
	if len(open) < 2*connections {
		return turn{}, fmt.Errorf("there is nothing to settle; let -only match %q too", reservingWork)
	}
	var taken atomic.Int64
	return r.target.drive(ctx, connections, traffic{func() []byte {
		return request(r.target.sent.Add(1), shape{accounts: 1, reservation: open[taken.Add(1)-1]}, signingKey)
	}, "accepted"}, func() bool { return more() && int(taken.Load()) < len(open)-2*connections })
}

// check makes sure that each yes was a reservation, and that the open ones are what the account has reserved.
func (r *reserver) check(ctx context.Context) error {
	granted, err := r.target.count(ctx, `SELECT count(*) FROM reservations WHERE created_at > now() - interval '1 day'`)
	if err != nil {
		return err
	}
	offBy, err := r.target.count(ctx, `SELECT ((SELECT amount FROM reserved_now('`+accountID(0).String()+`')) / 0.0075)::bigint - count(*)`+openReservations)
	if asked := r.asked.Load(); err == nil && (granted != asked || offBy != 0) {
		return fmt.Errorf("%d reservations were asked for and %d are stored, and the reserved total is off by %d of them", asked, granted, offBy)
	}
	return err
}
