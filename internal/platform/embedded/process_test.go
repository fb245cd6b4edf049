package embedded_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/embedded"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
)

const (
	dataDirVariable = "EMBEDDED_TEST_DATA_DIR"
	patience        = 2 * time.Minute
	tick            = 5 * time.Millisecond
)

// TestMain doubles as a command that uses the database until its input closes.
func TestMain(m *testing.M) {
	dir, ok := os.LookupEnv(dataDirVariable)
	if !ok {
		os.Exit(m.Run())
	}
	// Like a server that is draining, it outlives Ctrl-C.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if dir == "" {
		dir = embedded.DefaultDataDir()
	}
	database, err := embedded.Open(context.Background(), dir)
	if err == nil {
		fmt.Println(database.URL(), database.SecretKey().Reveal())
		_, _ = io.Copy(io.Discard, os.Stdin)
		err = database.Close()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// process is one run of that command.
type process struct {
	t        *testing.T
	command  *exec.Cmd
	input    io.Closer
	output   io.Reader
	errors   bytes.Buffer
	url, key string
}

func launch(t *testing.T, dir string, adjust ...func(*exec.Cmd)) *process {
	t.Helper()
	program, err := os.Executable()
	require.NoError(t, err)
	p := &process{t: t, command: exec.Command(program)}
	p.command.Env = append(os.Environ(), dataDirVariable+"="+dir, "GORACE=atexit_sleep_ms=0")
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.command.Stderr = &p.errors
	for _, change := range adjust {
		change(p.command)
	}
	p.input, err = p.command.StdinPipe()
	require.NoError(t, err)
	p.output, err = p.command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, p.command.Start())
	t.Cleanup(func() { _ = p.end() })
	return p
}

func open(t *testing.T, dir string, adjust ...func(*exec.Cmd)) *process {
	t.Helper()
	return launch(t, dir, adjust...).ready()
}

func (p *process) ready() *process {
	p.t.Helper()
	if _, err := fmt.Fscanln(bufio.NewReader(p.output), &p.url, &p.key); err != nil {
		p.t.Fatal(p.end(), p.errors.String())
	}
	return p
}

func (p *process) end() error {
	_ = p.input.Close()
	return p.command.Wait()
}

func (p *process) close() {
	p.t.Helper()
	err := p.end()
	require.NoError(p.t, err, p.errors.String())
}

func (p *process) kill() {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Kill())
	require.Error(p.t, p.command.Wait())
}

// refusal is the one line with which the command failed.
func (p *process) refusal() string {
	p.t.Helper()
	require.Error(p.t, p.end())
	message := strings.TrimSpace(p.errors.String())
	require.NotContains(p.t, message, "\n")
	return message
}

func (p *process) ask(query string) (answer string) {
	p.t.Helper()
	db := pgtest.Open(p.t, p.url)
	defer db.Close()
	require.NoError(p.t, db.Get(&answer, query))
	return answer
}

func (p *process) write() { p.ask("CREATE TABLE notes AS SELECT 'kept' AS note; SELECT 1") }

func (p *process) requireWritten() {
	p.t.Helper()
	require.Equal(p.t, "kept", p.ask("SELECT note FROM notes"))
}

func pidFile(dir string) string { return filepath.Join(dir, "postgres", "postmaster.pid") }

func serverPID(t *testing.T, dir string) int {
	t.Helper()
	content, err := os.ReadFile(pidFile(dir))
	require.NoError(t, err)
	line, _, _ := strings.Cut(string(content), "\n")
	pid, err := strconv.Atoi(line)
	require.NoError(t, err)
	return pid
}

func mode(t *testing.T, path string) os.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode().Perm()
}
