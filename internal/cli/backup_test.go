package cli_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/embedded"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

func refusal(t *testing.T, env []string, args ...string) string {
	t.Helper()
	stdout, stderr, code := run(t, apptest.Command(t, env, args...))
	require.Equal(t, 2, code, stdout+stderr)
	require.Equal(t, 1, strings.Count(stderr, "\n"), stderr)
	return stderr
}

func joinEmbedded(t *testing.T, dir string) *embedded.Database {
	t.Helper()
	database, err := embedded.Open(t.Context(), dir)
	require.NoError(t, err)
	return database
}

// traffic sends webhooks until it is stopped, and remembers those that were acknowledged.
type traffic struct {
	stop  func()
	mutex sync.Mutex
	ids   []string
}

func startTraffic(t *testing.T, from *apptest.Source) *traffic {
	ctx, cancel := context.WithCancel(t.Context())
	var senders sync.WaitGroup
	load := &traffic{stop: func() { cancel(); senders.Wait() }}
	t.Cleanup(load.stop)
	for sender := range 4 {
		senders.Go(func() {
			for n := 0; ctx.Err() == nil && n < 50_000; n++ {
				id := fmt.Sprintf("e-%d-%d", sender, n)
				if reply, err := from.Send(ctx, apptest.Message(id, id, event.Sent)); err == nil && reply.Outcome == event.Accepted {
					load.mutex.Lock()
					load.ids = append(load.ids, id)
					load.mutex.Unlock()
				}
			}
		})
	}
	return load
}

func (l *traffic) acknowledged() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.ids)
}

func TestABackupTakenUnderLoadRestoresWhole(t *testing.T) {
	t.Parallel()
	dir, restored, file := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "books.tar.gz")
	// The key in use is not the folder's.
	env := []string{"HOOKLEDGER_DATA_DIR=" + dir, "HOOKLEDGER_SECRET_KEY=" + apptest.SecretKey.Reveal()}
	server := apptest.Serve(t, env)
	original := joinEmbedded(t, dir)
	desk := apptest.Start(t, apptest.On(original.URL()))
	desk.Account(apptest.Acme, apptest.Own)
	hooks := desk.Source("hooks", "standard")
	email := desk.User(auth.Admin)
	_, err := auth.SignIn(t.Context(), desk.DB, auth.Attempt{Email: email, Password: apptest.Password})
	require.NoError(t, err)
	succeed(t, env, "user", "reset", "--email", desk.User(auth.Finance))
	require.NotZero(t, desk.Count("sessions")*desk.Count("password_links"))
	desk.Stop()
	require.NoError(t, original.Close())
	require.Contains(t, refusal(t, env[:1], "backup", file), "the same HOOKLEDGER_SECRET_KEY as the server")

	load := startTraffic(t, hooks.Via(server.URL))
	apptest.Eventually(t, "webhooks flow", func() bool { return len(load.acknowledged()) >= 100 })
	before := load.acknowledged()
	succeed(t, env, "backup", file)
	load.stop()
	require.Greater(t, len(load.acknowledged()), len(before), "the server went on taking webhooks")
	require.Equal(t, event.Accepted, hooks.Via(server.URL).Deliver(apptest.Message("late", "late", event.Sent)).Outcome)
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
	require.Contains(t, refusal(t, env, "restore", "--replace", file), "stop it before you restore")
	require.Zero(t, server.Stop())

	env = []string{"HOOKLEDGER_DATA_DIR=" + restored}
	printed := succeed(t, append(env, "HOOKLEDGER_PUBLIC_URL=https://hooks.example.test"), "restore", file)
	page := regexp.MustCompile(`https://hooks\.example\.test/outages/(gap_\w+)\n`).FindStringSubmatch(printed)
	require.NotNil(t, page, printed)
	server = apptest.Serve(t, env)
	require.Contains(t, succeed(t, env, "verify"), "The books are clean")

	database := joinEmbedded(t, restored)
	defer func() { require.NoError(t, database.Close()) }()
	db := pgtest.Open(t, database.URL())
	count := func(from string, args ...any) int {
		found, err := postgres.Get[int](t.Context(), db, "SELECT count(*) FROM "+from, args...)
		require.NoError(t, err)
		return found
	}
	require.Equal(t, len(before), count("messages m JOIN entries e ON e.id = m.entry WHERE message_id = ANY ($1)", postgres.Array(before)))
	require.Equal(t, 1, count("outages WHERE id = $1 AND restored", page[1]))
	require.Zero(t, count("sessions")+count("password_links"))
	require.Equal(t, event.Duplicate, hooks.Via(server.URL).Deliver(apptest.Message(before[0], before[0], event.Sent)).Outcome)
	require.Equal(t, event.Accepted, hooks.Via(server.URL).Deliver(apptest.Message("late", "late", event.Sent)).Outcome)
}

// tarGz takes names and contents in turn.
func tarGz(t *testing.T, files ...string) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for file := range slices.Chunk(files, 2) {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
		_, err := archive.Write([]byte(file[1]))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, zipped.Close())
	return packed.Bytes()
}

func names(t *testing.T, dir string) (found []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

func TestARestoreIsWholeOrNothingAndDestroysNothing(t *testing.T) {
	t.Parallel()
	dir, files := filepath.Join(t.TempDir(), "data"), t.TempDir()
	env, file := []string{"HOOKLEDGER_DATA_DIR=" + dir}, filepath.Join(files, "good")
	addKey := func(name string) { succeed(t, env, "key", "create", "--name", name, "--role", "finance") }
	keysIn := func(dir string) []string {
		database := joinEmbedded(t, dir)
		defer func() { require.NoError(t, database.Close()) }()
		found, err := postgres.Select[string](t.Context(), pgtest.Open(t, database.URL()), "SELECT name FROM api_keys ORDER BY id")
		require.NoError(t, err)
		return found
	}
	require.Contains(t, refusal(t, env, "backup", file), "there is no database in")
	require.NoDirExists(t, dir)
	addKey("before")
	succeed(t, env, "backup", file)
	require.Equal(t, []string{"good"}, names(t, files))
	good, err := os.ReadFile(file)
	require.NoError(t, err)
	addKey("after")
	untouched := names(t, dir)

	// What --distribute leaves in a database, and by which a connection knows it.
	database := joinEmbedded(t, dir)
	db := pgtest.Open(t, database.URL())
	db.MustExec(`CREATE FUNCTION commit_in_two_phases() RETURNS int RETURN 1; CREATE FUNCTION refuse_unfinished_commits() RETURNS int RETURN 1`)
	require.Contains(t, refusal(t, env, "backup", file+"2"), "would leave out the workers' rows")
	db.MustExec(`DROP FUNCTION commit_in_two_phases, refuse_unfinished_commits`)
	require.NoError(t, errors.Join(db.Close(), database.Close()))

	elsewhere := append(slices.Clone(env), "DATABASE_URL=postgres://127.0.0.1/none")
	require.Contains(t, refusal(t, elsewhere, "backup", file+"2"), "use pg_dump")
	require.Contains(t, refusal(t, elsewhere, "restore", file), "use pg_restore")
	require.Contains(t, refusal(t, env, "backup", file), "exists already")
	require.Contains(t, refusal(t, append(env, "HOOKLEDGER_SECRET_KEY="+secret.Random().Reveal()), "backup", file+"2"), "another key", "with no secret stored yet")
	require.Contains(t, refusal(t, env, "backup", filepath.Join(files, "absent", "file")), "cannot write a backup in")
	require.Contains(t, refusal(t, env, "restore", file), "add --replace")
	require.Contains(t, refusal(t, env, "restore", file+"2"), "cannot read the backup")
	require.Contains(t, refusal(t, append(env, "HOOKLEDGER_SECRET_KEY="+secret.Random().Reveal()), "restore", "--replace", file), "is not the key in the backup")

	const manifest = "hookledger-backup.json"
	unzipped, err := gzip.NewReader(bytes.NewReader(good))
	require.NoError(t, err)
	start := tar.NewReader(unzipped)
	_, err = start.Next()
	require.NoError(t, err)
	var about bytes.Buffer
	_, err = about.ReadFrom(start)
	require.NoError(t, err)
	flipped := slices.Clone(good)
	flipped[len(good)/2] ^= 1
	key := secret.Random().Reveal()
	for _, bad := range []struct {
		content []byte
		want    string
	}{
		{[]byte("PGDMP"), "is not a file that hookledger backup made"},
		{tarGz(t, "notes.txt", "hello"), "is not a file that hookledger backup made"},
		{good[:len(good)/2], "is cut short"},
		{good[:len(good)-1], "is cut short"},
		{flipped, "is damaged"},
		{tarGz(t, manifest, about.String(), "secret.key", key), "is damaged"},
		{tarGz(t, manifest, about.String(), "secret.key", key, "postgres/../../stray", ""), "is damaged"},
		{tarGz(t, manifest, `{"format": 1, "postgres": 99}`, "secret.key", key), "needs PostgreSQL 99"},
		{tarGz(t, manifest, `{"format": 2}`), "a newer Hookledger"},
	} {
		require.NoError(t, os.WriteFile(file+".bad", bad.content, 0o600))
		require.Contains(t, refusal(t, env, "restore", "--replace", file+".bad"), bad.want)
		require.Equal(t, untouched, names(t, dir), bad.want)
	}

	aside := regexp.MustCompile(`is now in (.*)\.\n`).FindStringSubmatch(succeed(t, env, "restore", "--replace", file))
	require.Equal(t, []string{"before"}, keysIn(dir))
	require.Equal(t, []string{"before", "after"}, keysIn(aside[1]))
}
