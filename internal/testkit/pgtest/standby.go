package pgtest

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Standby starts a synchronous standby, with the same settings. From now on neither
// server confirms a commit without one: after Promote, commits wait for the next Standby.
func (s *Server) Standby(ctx context.Context) (*Server, error) {
	return newServer(ctx, *s, s.box.Settings, func(standby *Server) error { return standby.follow(ctx, s) })
}

func (s *Server) follow(ctx context.Context, primary *Server) error {
	if err := execute(ctx, primary.URL(),
		// Any name would match pg_basebackup's own connection too.
		`ALTER SYSTEM SET synchronous_standby_names = 'walreceiver'`,
		`ALTER SYSTEM SET wal_retrieve_retry_interval = '100ms'`,
		`ALTER SYSTEM SET wal_keep_size = '256MB'`,
		`SELECT pg_reload_conf()`,
	); err != nil {
		return err
	}
	if err := s.box.Follow(ctx, primary.URL()); err != nil {
		return err
	}
	if err := s.Start(ctx); err != nil {
		return err
	}
	return primary.await(ctx, `SELECT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync')`)
}

// Promote makes a standby the primary.
func (s *Server) Promote(ctx context.Context) error {
	if err := execute(ctx, s.URL(), `SELECT pg_promote(wait => false)`); err != nil {
		return err
	}
	return s.await(ctx, `SELECT NOT pg_is_in_recovery()`)
}

// execute runs statements, each by itself as psql would, on a fresh connection.
func execute(ctx context.Context, url string, statements ...string) error {
	db, err := postgres.General.Open(url)
	if err != nil {
		return err
	}
	defer db.Close()
	for _, statement := range statements {
		if err := postgres.ExecAlone(ctx, db, statement); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) await(ctx context.Context, condition string) error {
	db, err := postgres.General.Open(s.URL())
	if err != nil {
		return err
	}
	defer db.Close()
	for {
		if met, err := postgres.Get[bool](ctx, db, condition); err != nil || met {
			return err
		}
		time.Sleep(25 * time.Millisecond)
	}
}
