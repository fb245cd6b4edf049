// Package migrations holds the schema and brings a database up to it.
//
// To change the schema, add the next numbered .sql file. Never edit a released one. Migrations 3, 16 and 26
// are Go, and are registered in inspect. Distribute moves the large tables to the workers of a Citus cluster.
//
// A migration must run on Citus too. There, add a constraint apart from its column, and put no two statements in one
// StatementBegin block.
package migrations

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

//go:embed *.sql
var files embed.FS

// riverSchema is the version of River's tables that migration 3 makes. A River
// release that needs a later one gets a new migration, so that 3 never changes.
const riverSchema = 8

// Pool is for Apply alone. A migration takes as long as its tables need, whatever limits the role has.
var Pool = postgres.Pool{
	Name: "migrate", Connections: 3, Patience: 24 * time.Hour,
	Settings: map[string]string{"statement_timeout": "0", "lock_timeout": "0"},
}

// Apply runs the migrations that the database lacks. Processes that call it
// together take turns. It needs three connections from the pool.
func Apply(ctx context.Context, db *sqlx.DB) error { return Upgrade(ctx, db, io.Discard) }

// Upgrade is Apply with progress lines, which it leaves out for a new database.
// Each migration is atomic, so an interrupted run resumes at the one that it was in.
func Upgrade(ctx context.Context, db *sqlx.DB, progress io.Writer) error {
	provider, state, err := inspect(ctx, db)
	if err != nil || state.current == state.latest {
		return err
	}
	// A transaction's lock, on a connection of its own, as a session's does not hold behind a pooler.
	locked, err := db.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	defer locked.Rollback() //nolint:errcheck // It wrote nothing, and its lock ends with its connection at the latest.
	if _, err := locked.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, lock.DefaultLockID); err != nil {
		return err
	}
	if state.current == 0 {
		progress = io.Discard
	}
	if err := applyEach(ctx, provider, locked, progress); postgres.Denied(err) {
		return state.cannotMigrate()
	} else if err != nil {
		return fmt.Errorf("cannot migrate the database: %w", err)
	}
	return nil
}

// RequireCurrent fails unless the database has every migration. It changes nothing.
func RequireCurrent(ctx context.Context, db *sqlx.DB) error {
	_, state, err := inspect(ctx, db)
	if err == nil && state.current < state.latest {
		return fmt.Errorf("the database has schema version %d and this Hookledger needs %d, but HOOKLEDGER_MIGRATE is false; run: hookledger migrate", state.current, state.latest)
	}
	return err
}

// Version is that of the last migration applied, or 0.
func Version(ctx context.Context, q postgres.Querier) (int64, error) {
	// goose would create its table to answer this.
	if begun, err := postgres.Get[bool](ctx, q, `SELECT to_regclass('goose_db_version') IS NOT NULL`); err != nil || !begun {
		return 0, err
	}
	return postgres.Get[int64](ctx, q, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`)
}

func inspect(ctx context.Context, db *sqlx.DB) (*goose.Provider, server, error) {
	found, err := postgres.Get[server](ctx, db, `
		SELECT current_setting('server_version_num')::int / 10000 AS major, current_setting('server_encoding') AS encoding,
		       quote_ident(current_database()) AS database, quote_ident(current_user) AS role,
		       quote_ident(coalesce(current_schema(), 'public')) AS schema,
		       has_database_privilege(current_database(), 'TEMPORARY') AS temporary`)
	if err != nil {
		return nil, found, err
	}
	if err := cmp.Or(found.check(), found.checkPrivileges(ctx, db)); err != nil {
		return nil, found, err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db.DB, files, goose.WithDisableGlobalRegistry(true),
		goose.WithGoMigrations(riverMigration(3, riverSchema), spellingsMigration(16), mentionsMigration(26)))
	if err != nil {
		return nil, found, err
	}
	sources := provider.ListSources()
	found.latest = sources[len(sources)-1].Version
	if found.current, err = Version(ctx, db); err == nil && found.current > found.latest {
		err = fmt.Errorf("the database has schema version %d but this Hookledger knows only up to %d; run the newer release that upgraded it", found.current, found.latest)
	}
	return provider, found, err
}

// riverMigration runs River's migrator, which takes no lock, under Apply's. Its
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
