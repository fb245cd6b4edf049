package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/embedded"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/migrations"
)

// Database is a migrated database, with the key to its secrets.
type Database struct {
	URL string
	DB  *sqlx.DB
	Box *secret.Box
}

// withDatabase runs work on the configured database, starting the embedded one if need be.
func (s Settings) withDatabase(ctx context.Context, work func(Database) error) error {
	return s.withURL(ctx, func(url string, key secret.Text) (err error) {
		if key == "" {
			return errors.New("HOOKLEDGER_SECRET_KEY is required with DATABASE_URL; make one with: openssl rand -base64 32")
		}
		database, prepare := Database{URL: url}, migrations.RequireCurrent
		if database.Box, err = secret.NewBox(key); err != nil {
			return err
		}
		if s.MigrateFirst {
			prepare = func(ctx context.Context, db *sqlx.DB) error { return migrations.Upgrade(ctx, db, os.Stderr) }
		}
		if err := onSchema(ctx, url, prepare); err != nil {
			return err
		}
		if database.DB, err = postgres.General.Open(url); err != nil {
			return err
		}
		defer database.DB.Close()
		if err := source.CheckBox(ctx, database.DB, database.Box); err != nil {
			return err
		}
		if err := claimKey(ctx, database); err != nil {
			return err
		}
		return work(database)
	})
}

func (s Settings) withURL(ctx context.Context, work func(url string, key secret.Text) error) error {
	if s.DatabaseURL != "" {
		return work(s.DatabaseURL, secret.Text(s.SecretKey))
	}
	private, err := embedded.Open(ctx, s.dataDir())
	if err != nil {
		return err
	}
	err = work(private.URL(), cmp.Or(secret.Text(s.SecretKey), private.SecretKey()))
	if fault.Is(err, fault.KindNotFound) {
		// The usual cause is a second terminal that lacks the server's setting.
		err = fmt.Errorf("%w (in the data folder %s; HOOKLEDGER_DATA_DIR names another)", err, s.dataDir())
	}
	return errors.Join(err, private.Close())
}

func (s Settings) dataDir() string { return cmp.Or(s.DataDir, embedded.DefaultDataDir()) }

func onSchema(ctx context.Context, url string, work func(context.Context, *sqlx.DB) error) error {
	db, err := migrations.Pool.Open(url)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.PingContext(ctx); err != nil {
		return fmt.Errorf("cannot reach the database (check DATABASE_URL): %w", err)
	}
	return work(ctx, db)
}

// claimKey ties the database to the first key used on it. Otherwise two servers that start
// with different keys, before any secret is stored, each store what the other cannot read.
func claimKey(ctx context.Context, database Database) error {
	const label = "secret key"
	proofs, err := postgres.Select[[]byte](ctx, database.DB, `SELECT proof FROM secret_key`)
	if err == nil && len(proofs) == 0 {
		proofs, err = postgres.Select[[]byte](ctx, database.DB, `
			INSERT INTO secret_key (proof) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET proof = secret_key.proof RETURNING proof`,
			database.Box.Seal(label, label))
	}
	if err == nil {
		_, err = database.Box.Open(proofs[0], label)
	}
	return err
}
