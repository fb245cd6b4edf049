package migrations_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/migrations"
)

var upgradedEvents = flag.Int("events", 500, "how many events the upgrade that is killed has")

type linkedIDs struct {
	Request  ident.Request
	Delivery ident.Delivery
	Event    ident.Event
	Message  ident.Message
	Thread   ident.Thread
	Entry    ident.Entry
	Linked   ident.Entry
}

// digestIDs sums each table's IDs as the product reads them, in their order and with what they lead to.
func digestIDs(t *testing.T, db *sqlx.DB) map[string]string {
	digests := map[string]string{}
	for table, columns := range map[string]string{
		"requests":   "id AS request",
		"deliveries": "id AS delivery, event, request",
		"events":     "id AS event, message",
		"messages":   "id AS message, thread, event, entry",
		"threads":    "id AS thread, last_message AS message",
		"entries":    "id AS entry, event, message, linked",
		"holds":      "event",
		"payments":   "event, entry",
		"replays":    "delivery, event",
	} {
		sum, rows := sha256.New(), 0
		require.NoError(t, query.Each(t.Context(), db, func(row linkedIDs) error {
			rows++
			_, err := fmt.Fprintln(sum, row)
			return err
		}, `SELECT `+columns+` FROM `+table+` ORDER BY 1`))
		digests[table] = fmt.Sprintf("%d rows, %x", rows, sum.Sum(nil))
	}
	return digests
}

func TestAnUpgradeThatIsKilledGoesOnAndKeepsEveryID(t *testing.T) {
	t.Parallel()
	ctx, databaseURL := t.Context(), restore(t, "testdata/release-1.sql.gz")
	db := pgtest.Open(t, databaseURL)
	traffic, err := os.ReadFile("testdata/traffic-in-release-1.sql")
	require.NoError(t, err)
	db.MustExec(fmt.Sprintf("%s; CALL pg_temp.add_traffic(%d)", traffic, *upgradedEvents))
	before := digestIDs(t, db)
	newest, err := postgres.Select[ident.Message](ctx, db, `SELECT id FROM messages WHERE account = 'busy' ORDER BY id DESC LIMIT 3`)
	require.NoError(t, err)

	// The upgrade stops in the middle of the messages' migration, for as long as the test holds a lock.
	db.MustExec(`
		CREATE FUNCTION stall() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
			IF pg_event_trigger_table_rewrite_oid() = 'messages'::regclass THEN PERFORM pg_advisory_xact_lock(1); END IF;
		END $$;
		CREATE EVENT TRIGGER stall ON table_rewrite EXECUTE FUNCTION stall()`)
	stall := db.MustBegin()
	stall.MustExec(`SELECT pg_advisory_xact_lock(1)`)
	began, killed := time.Now(), apptest.Command(t, apptest.Env(databaseURL), "migrate")
	var said bytes.Buffer
	killed.Stderr = &said
	require.NoError(t, killed.Start())
	require.Eventually(t, func() bool {
		stalled, err := postgres.Get[bool](ctx, db, `
			SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory')`)
		return err == nil && stalled
	}, 2*time.Minute+time.Duration(*upgradedEvents)*time.Millisecond, 25*time.Millisecond)
	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())
	require.NoError(t, stall.Rollback())
	require.Regexp(t, `step \d+ of \d+: events \(done\)\n`, said.String())

	resumed, err := apptest.Command(t, apptest.Env(databaseURL), "migrate").CombinedOutput()
	require.NoError(t, err, "%s", resumed)
	require.Regexp(t, `^Upgrading the database, step 1 of \d+: messages \(`, string(resumed))
	t.Logf("%s%s\n%d events took %s", &said, resumed, *upgradedEvents, time.Since(began).Round(time.Second))
	require.Equal(t, before, digestIDs(t, db))

	// A cursor that the release gave out holds the last ID of its page.
	cursor := query.Cursor(base64.RawURLEncoding.EncodeToString([]byte(`"` + newest[0] + `"`)))
	page, err := inbox.List(ctx, db, inbox.Filter{Account: "busy"}, query.Page{Limit: 2, Cursor: cursor})
	require.NoError(t, err)
	require.Equal(t, newest[1:], []ident.Message{page.Rows[0].ID, page.Rows[1].ID})
	require.EqualValues(t, base64.RawURLEncoding.EncodeToString([]byte(`"`+newest[2]+`"`)), page.Next)
	upgrade(t, databaseURL).RequireVerified()
}

func TestAGuardThatExemptsRowsOutlivesTheUpgrade(t *testing.T) {
	t.Parallel()
	databaseURL, extra := restore(t, "testdata/release-1.sql.gz"), ident.New[ident.Entry]().String()
	db := pgtest.Open(t, databaseURL)
	db.MustExec(`
		DROP INDEX entries_one_debit_per_message;
		INSERT INTO entries SELECT (json_populate_record(e, json_build_object('id', '` + extra + `', 'posted_at', now()))).* FROM entries e WHERE kind = 'debit' LIMIT 1;
		CREATE UNIQUE INDEX entries_one_debit_per_message
			ON entries (message, (CASE WHEN id::text = ANY ('{` + extra + `}'::text[]) THEN id::text ELSE '' END)) WHERE kind = 'debit'`)
	require.NoError(t, migrations.Apply(t.Context(), db))

	missing, err := verify.MissingGuards(t.Context(), db)
	require.NoError(t, err)
	require.Empty(t, missing)
	_, err = db.ExecContext(t.Context(), `
		INSERT INTO entries SELECT (json_populate_record(e, json_build_object('id', gen_random_uuid(), 'posted_at', now()))).* FROM entries e WHERE id = stored_id($1)`, extra)
	require.ErrorContains(t, err, "entries_one_debit_per_message")
}

func TestSQLSpellsAnIDAsGoDoes(t *testing.T) {
	t.Parallel()
	ids := []ident.Thread{ident.Bound[ident.Thread]("a"), ident.Bound[ident.Thread]("z")}
	for n := range 200 {
		ids = append(ids, ident.Derive[ident.Thread](fmt.Sprint(n)))
	}
	db := pgtest.DB(t)
	for _, id := range ids {
		same, err := postgres.Get[bool](t.Context(), db, `SELECT stored_id($1) = $2 AND shown_id('thr', $2) = $1`, id.String(), id)
		require.NoError(t, err)
		require.True(t, same, id)
	}
}
