package embedded_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/testkit/pgtest"
)

func TestIsDurablePrivateAndKeepsItsKey(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	atHome := func(command *exec.Cmd) { command.Env = append(command.Env, "XDG_DATA_HOME="+home) }
	dir := filepath.Join(home, "hookledger")

	first := open(t, "", atHome)
	for setting, want := range map[string]string{
		"fsync": "on", "full_page_writes": "on", "data_checksums": "on",
		"listen_addresses": "", "server_encoding": "UTF8", "shared_buffers": "256MB",
	} {
		require.Equal(t, want, first.ask("SHOW "+setting), setting)
	}
	require.Equal(t, "привет", first.ask("SELECT lower('ПРИВЕТ')"))
	for name, want := range map[string]os.FileMode{".": 0o700, "postgres": 0o700, "secret.key": 0o600, "postgres.log": 0o600} {
		require.Equal(t, want, mode(t, filepath.Join(dir, name)), name)
	}
	first.write()
	first.close()
	require.NoFileExists(t, pidFile(dir))

	second := open(t, dir)
	second.requireWritten()
	require.Equal(t, first.key, second.key)
}

func TestWorksInAwkwardFolders(t *testing.T) {
	t.Parallel()
	for name, relative := range map[string]string{
		"spaces and signs":      `my data/"é" $x+'y'&%`,
		"comma":                 "a,b",
		"too long for a socket": strings.Repeat("long/", 40),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			closed, err := os.MkdirTemp("/tmp", "")
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, os.RemoveAll(closed)) })

			byRelativePath := open(t, relative, func(command *exec.Cmd) { command.Dir = closed })
			byRelativePath.write()
			open(t, filepath.Join(closed, relative)).requireWritten()
			require.Equal(t, os.FileMode(0o700), mode(t, closed))
		})
	}
}

func TestLastToLeaveStopsTheServer(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	starter := open(t, dir)
	starter.write()
	pid := serverPID(t, dir)
	joiner := open(t, dir)

	starter.close()
	open(t, dir).close()
	joiner.requireWritten()
	require.Equal(t, pid, serverPID(t, dir))

	joiner.close()
	require.NoFileExists(t, pidFile(dir))
}

func TestProcessesThatStartTogetherShareOneServerAndKey(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	processes := []*process{launch(t, dir), launch(t, dir), launch(t, dir), launch(t, dir)}
	processes[0].ready().write()
	for _, other := range processes[1:] {
		other.ready().requireWritten()
		require.Equal(t, processes[0].key, other.key)
	}

	for _, process := range processes {
		require.NoError(t, process.input.Close())
	}
	for _, process := range processes {
		process.close()
	}
	require.NoFileExists(t, pidFile(dir))
}

func TestCtrlCDoesNotReachTheServer(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	draining := open(t, dir)
	session, err := pgtest.Open(t, draining.url).Conn(t.Context())
	require.NoError(t, err)
	defer session.Close()

	require.NoError(t, syscall.Kill(-draining.command.Process.Pid, syscall.SIGINT))

	_, err = session.ExecContext(t.Context(), "SELECT pg_sleep(0.2)")
	require.NoError(t, err)
}

func TestAdoptsTheServerOfAKilledProcess(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	killed := open(t, dir)
	killed.write()
	pid := serverPID(t, dir)
	killed.kill()

	next := open(t, dir)
	next.requireWritten()
	require.Equal(t, pid, serverPID(t, dir))
	next.close()
	require.NoFileExists(t, pidFile(dir))
}

func TestRecoversWhenTheServerWasKilledTooAndItsIDIsReused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	killed := open(t, dir)
	killed.write()
	pid := serverPID(t, dir)
	killed.kill()
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))

	// PostgreSQL believes a pid file that names any live process of its own account.
	bystander := exec.Command("sleep", "300")
	if info, err := os.Stat(pidFile(dir)); err == nil && os.Geteuid() == 0 {
		owner := info.Sys().(*syscall.Stat_t)
		bystander.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	}
	require.NoError(t, bystander.Start())
	defer bystander.Process.Kill() //nolint:errcheck // It has already ended if the test got to its end.
	content, err := os.ReadFile(pidFile(dir))
	require.NoError(t, err)
	content = bytes.Replace(content, []byte(strconv.Itoa(pid)), []byte(strconv.Itoa(bystander.Process.Pid)), 1)
	require.NoError(t, os.WriteFile(pidFile(dir), content, 0o600))

	next := open(t, dir)
	next.requireWritten()
	next.close()
	require.NoError(t, bystander.Process.Kill())
	require.EqualError(t, bystander.Wait(), "signal: killed", "it was sent another signal first")
}

func TestRestartsAServerThatDies(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	user := open(t, dir)
	user.write()
	pid := serverPID(t, dir)

	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))

	db := pgtest.Open(t, user.url)
	require.Eventually(t, func() bool { return db.Ping() == nil }, patience, 20*tick)
	user.requireWritten()
	require.NotEqual(t, pid, serverPID(t, dir))
}

func TestRecoversFromAnInterruptedCreation(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	interrupted := launch(t, dir)
	require.Eventually(t, func() bool {
		// On a busy machine the draft may be finished before it is seen.
		found, _ := filepath.Glob(filepath.Join(dir, "postgres*", "PG_VERSION"))
		return len(found) > 0
	}, patience, tick)
	interrupted.kill()

	open(t, dir).write()
	require.NoDirExists(t, filepath.Join(dir, "postgres.new"))
}

func TestOpensACopyThatLostItsOwnersAndModes(t *testing.T) {
	t.Parallel()
	dir, restored := t.TempDir(), filepath.Join(t.TempDir(), "restored")
	original := open(t, dir)
	original.write()
	original.close()

	require.NoError(t, os.CopyFS(restored, os.DirFS(dir)))

	open(t, restored).requireWritten()
}

func TestRefusesInOneSentence(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ file, content, want string }{
		"a file in the folder's place": {"data", "", "set HOOKLEDGER_DATA_DIR"},
		"a damaged key":                {"data/secret.key", "oops", "restore it from a backup"},
		"a version that is gone":       {"data/postgres/PG_VERSION", "99\n", "needs PostgreSQL 99, which is not installed"},
		"someone else's files":         {"data/postgres/notes.txt", "", "holds no PostgreSQL database"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			path := filepath.Join(dir, test.file)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
			require.NoError(t, os.WriteFile(path, []byte(test.content), 0o600))

			require.Contains(t, launch(t, filepath.Join(dir, "data")).refusal(), test.want)

			content, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, test.content, string(content))
		})
	}
}

func TestPassesOnWhyTheServerDidNotStart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	open(t, dir).close()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "postgres", "postgresql.auto.conf"), []byte("work_mem = lots\n"), 0o600))

	message := launch(t, dir).refusal()
	require.Contains(t, message, "contains errors")
	require.Contains(t, message, filepath.Join(dir, "postgres.log"))
}

func TestOrdinaryUserAndRoot(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 || runtime.GOOS != "linux" {
		t.Skip("only root on Linux can run this as two users")
	}
	const uid = 65534 // nobody
	public, err := os.MkdirTemp("/tmp", "")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(public)) })
	require.NoError(t, os.Chown(public, uid, uid))
	asUser := func(command *exec.Cmd) {
		// The test binary's own folder is closed to others.
		command.Path = "/proc/self/exe"
		command.Dir = "/"
		command.SysProcAttr.Credential = &syscall.Credential{Uid: uid, Gid: uid}
	}

	usersDir := filepath.Join(public, "user")
	user := open(t, usersDir, asUser)
	user.write()
	user.close()

	// As with sudo, root starts the user's database, and it stays the user's.
	root := open(t, usersDir)
	user = open(t, usersDir, asUser)
	root.close()
	user.requireWritten()
	user.close()
	require.NoFileExists(t, pidFile(usersDir))

	require.NoError(t, os.Chmod(public, 0o777))
	nameless := launch(t, filepath.Join(public, "nameless"), asUser, func(command *exec.Cmd) { command.SysProcAttr.Credential.Uid = 54321 })
	require.Contains(t, nameless.refusal(), "user does not exist")

	rootsDir := filepath.Join(public, "root")
	open(t, rootsDir)
	require.Contains(t, launch(t, rootsDir, asUser).refusal(), "permission denied")
}
