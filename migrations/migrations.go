// Package migrations holds the schema and brings a database up to it.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"fmt"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

//go:embed *.sql
var files embed.FS

const (
	oldestPostgres = 15
	// riverSchema is the version of River's tables that migration 3 makes. A River
	// release that needs a later one gets a new migration, so that 3 never changes.
	riverSchema = 8
	// lockWaitSeconds outlasts another process's slowest migration.
	lockWaitSeconds = 3600
)

// Apply runs the migrations that the database lacks. Processes that call it
// together take turns. It needs two connections from the pool.
func Apply(ctx context.Context, db *sqlx.DB) error {
	found, err := postgres.Get[server](ctx, db, `
		SELECT current_setting('server_version_num')::int / 10000 AS major,
		       current_setting('server_encoding') AS encoding,
		       current_database() AS database`)
	if err != nil {
		return err
	}
	if err := found.check(); err != nil {
		return err
	}
	provider, err := newProvider(db)
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("cannot read the schema's version: %w", err)
	}
	if current > latest {
		return fmt.Errorf("the database has schema version %d but this Hookledger knows only up to %d; run the newer release that upgraded it", current, latest)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("cannot migrate the database: %w", err)
	}
	return nil
}

type server struct {
	Major    int    `db:"major"`
	Encoding string `db:"encoding"`
	Database string `db:"database"`
}

func (s server) check() error {
	if s.Major < oldestPostgres {
		return fmt.Errorf("the database server runs PostgreSQL %d, and Hookledger needs %d or later", s.Major, oldestPostgres)
	}
	if s.Encoding != "UTF8" {
		return fmt.Errorf("database %q has the encoding %s, and Hookledger needs UTF8; make one with: createdb --encoding UTF8 --template template0", s.Database, s.Encoding)
	}
	return nil
}

func newProvider(db *sqlx.DB) (*goose.Provider, error) {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, lockWaitSeconds))
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectPostgres, db.DB, files,
		goose.WithSessionLocker(locker),
		goose.WithDisableGlobalRegistry(true),
		goose.WithGoMigrations(riverMigration(3, riverSchema), spellingsMigration(16), mentionsMigration(26)),
	)
}

// riverMigration runs River's migrator, which takes no lock, under goose's. Its
// steps cannot share a transaction, but it resumes where it was interrupted.
func riverMigration(number int64, schema int) *goose.Migration {
	up := func(ctx context.Context, db *sql.DB) error {
		migrator, err := rivermigrate.New(riverdatabasesql.New(db), nil)
		if err != nil {
			return err
		}
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{TargetVersion: schema})
		return err
	}
	return goose.NewGoMigration(number, &goose.GoFunc{RunDB: up}, nil)
}
