package migrations_test

import (
	"strings"
	"testing"

	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/migrations"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestProcessesThatStartTogetherApplyEachMigrationOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.EmptyURL(t)
	var processes errgroup.Group
	for range 5 {
		db := pgtest.Open(t, url)
		processes.Go(func() error { return migrations.Apply(t.Context(), db) })
	}
	require.NoError(t, processes.Wait())

	const versions = "SELECT version_id FROM goose_db_version ORDER BY id"
	var together, alone []int
	require.NoError(t, pgtest.Open(t, url).Select(&together, versions))
	require.NoError(t, pgtest.DB(t).Select(&alone, versions))
	require.Equal(t, alone, together)
}

func TestRiverHasTheSchemaThatItNeeds(t *testing.T) {
	t.Parallel()
	migrator, err := rivermigrate.New(riverdatabasesql.New(pgtest.DB(t).DB), nil)
	require.NoError(t, err)
	result, err := migrator.Validate(t.Context(), nil)
	require.NoError(t, err)
	require.True(t, result.OK, "add a riverMigration: %v", result.Messages)
}

func TestResumesWhenRiversMigrationRanButWasNotRecorded(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, pgtest.EmptyURL(t))
	migrator, err := rivermigrate.New(riverdatabasesql.New(db.DB), nil)
	require.NoError(t, err)
	_, err = migrator.Migrate(t.Context(), rivermigrate.DirectionUp, nil)
	require.NoError(t, err)

	require.NoError(t, migrations.Apply(t.Context(), db))
}

func TestRefusesANewerSchema(t *testing.T) {
	t.Parallel()
	db := pgtest.DB(t)
	require.NoError(t, migrations.Apply(t.Context(), db))
	db.MustExec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")

	require.ErrorContains(t, migrations.Apply(t.Context(), db), "the database has schema version 9999 but this Hookledger knows only up to")
}

func TestRefusesAnotherEncoding(t *testing.T) {
	t.Parallel()
	url := pgtest.EmptyURL(t)
	db := pgtest.Open(t, url)
	var name string
	require.NoError(t, db.Get(&name, "SELECT current_database()"))
	db.MustExec("CREATE DATABASE " + name + "_latin ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")

	latin := pgtest.Open(t, strings.Replace(url, "/"+name+"?", "/"+name+"_latin?", 1))
	require.ErrorContains(t, migrations.Apply(t.Context(), latin), "has the encoding LATIN1, and Hookledger needs UTF8")
}
