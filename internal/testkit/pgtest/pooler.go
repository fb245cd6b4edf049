package pgtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/testkit/installed"
)

// PoolMode is how long PgBouncer leaves a client one of the server's sessions.
type PoolMode string

// The modes that can run a transaction.
const (
	SessionMode     PoolMode = "session"
	TransactionMode PoolMode = "transaction"
)

// Only what PgBouncer cannot run without is set. Everything else is its default.
const poolerConfig = `
[databases]
* = host=%s port=%d

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = %s
`

const noPooler = "this needs Debian's pgbouncer, installed or unpacked into bin/pgbouncer as .ci/run does"

var poolerPaths = []string{installed.InBin("pgbouncer/usr/sbin/pgbouncer"), "/usr/sbin/pgbouncer", "pgbouncer"}

// Pooler is a real PgBouncer on loopback. It ends with the process at the latest.
type Pooler struct {
	box     *sandbox
	program string
	address string
	url     string
	command *exec.Cmd
}

// Pooled returns a URL that reaches the database through PgBouncer. Without one it skips the test, or in CI fails it.
func Pooled(t testing.TB, databaseURL string, mode PoolMode, settings ...string) string {
	t.Helper()
	installed.Require(t, noPooler, poolerPaths...)
	pooler, err := StartPooler(t.Context(), databaseURL, mode, settings...)
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(pooler.logTail())
		}
		require.NoError(t, pooler.Close())
	})
	return pooler.URL()
}

// StartPooler is Pooled for programs. Settings are lines of pgbouncer.ini.
func StartPooler(ctx context.Context, databaseURL string, mode PoolMode, settings ...string) (*Pooler, error) {
	program := installed.Find(poolerPaths...)
	if program == "" {
		return nil, errors.New(noPooler)
	}
	database, err := pq.NewConfig(databaseURL)
	if err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	box, err := newSandbox()
	if err != nil {
		return nil, err
	}
	p := &Pooler{box: box, program: program, address: "127.0.0.1:" + strconv.Itoa(port)}
	password := cmp.Or(database.Password, "unused")
	p.url = (&url.URL{Scheme: "postgres", User: url.UserPassword(database.User, password), Host: p.address, Path: database.Database}).String()
	config := fmt.Sprintf(poolerConfig, database.Host, database.Port, port, box.file("users"), mode) + strings.Join(settings, "\n") + "\n"
	err = errors.Join(box.write("users", fmt.Sprintf("%q %q\n", database.User, password)), box.write("pgbouncer.ini", config))
	if err = cmp.Or(err, p.Start(ctx)); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// URL has no sslmode, and stays the same across restarts.
func (p *Pooler) URL() string { return p.url }

// Start returns once it listens.
func (p *Pooler) Start(ctx context.Context) error {
	args := []string{p.box.file("pgbouncer.ini")}
	if os.Geteuid() == 0 {
		// It refuses root, and only the server's own account can reach a test server's socket.
		args = append(args, "--user", "postgres")
	}
	log, err := os.Create(p.box.Log)
	if err != nil {
		return err
	}
	defer log.Close()
	p.command = exec.Command(p.program, args...)
	p.command.Stderr, p.command.SysProcAttr = log, &syscall.SysProcAttr{Setpgid: true, Pgid: p.box.ProcessGroup}
	if err := p.command.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", p.address); err == nil {
			return conn.Close()
		}
	}
	return fmt.Errorf("PgBouncer did not start: %s", p.logTail())
}

func (p *Pooler) logTail() string {
	said, _ := os.ReadFile(p.box.Log)
	return string(said[max(0, len(said)-2048):])
}

// Kill is kill -9.
func (p *Pooler) Kill() {
	if p.command != nil && p.command.Process != nil {
		_, _ = p.command.Process.Kill(), p.command.Wait()
	}
}

// Close ends it and removes its files.
func (p *Pooler) Close() error {
	p.Kill()
	return p.box.remove()
}
