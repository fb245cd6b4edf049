package apptest

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/cli"
)

// A test binary started with this variable is the program instead, so real
// processes need no build of their own and run under the same race detector.
const programVariable = "HOOKLEDGER_TEST_AS_PROGRAM"

func init() {
	if os.Getenv(programVariable) != "" {
		os.Exit(cli.Main(os.Args[1:]))
	}
}

// Command is `hookledger args…` with only the given settings, each "NAME=value".
func Command(t testing.TB, env []string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	command := exec.Command(self, args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "HOOKLEDGER_") || strings.HasPrefix(setting, "DATABASE_URL=")
	})
	command.Env = slices.Concat(command.Env, []string{programVariable + "=1"}, env)
	return command
}

// Env is the settings that put a process on a test's database.
func Env(databaseURL string) []string {
	return []string{"DATABASE_URL=" + databaseURL, "HOOKLEDGER_SECRET_KEY=" + SecretKey.Reveal(), "HOOKLEDGER_ALLOW_PRIVATE_DESTINATIONS=true"}
}

// Process is `hookledger serve` in a process of its own.
type Process struct {
	URL     string
	command *exec.Cmd
	exited  chan struct{}
	mutex   sync.Mutex
	output  bytes.Buffer
}

var welcome = regexp.MustCompile(`(?s)(?:Listens|Console): +(http://127\S+).*Sign in`)

// Serve starts a server on a free port, and waits until it says that it is running.
func Serve(t testing.TB, env []string, args ...string) *Process {
	t.Helper()
	process := &Process{exited: make(chan struct{})}
	process.command = Command(t, append([]string{"HOOKLEDGER_ADDR=127.0.0.1:0"}, env...), append([]string{"serve"}, args...)...)
	process.command.Stdout, process.command.Stderr = process, process
	require.NoError(t, process.command.Start())
	go func() {
		_ = process.command.Wait()
		close(process.exited)
	}()
	t.Cleanup(func() {
		process.Stop()
		require.NotContains(t, process.Output(), "DATA RACE")
	})
	Eventually(t, "the server is running", func() bool {
		select {
		case <-process.exited:
			require.Fail(t, "the server exited", process.Output())
		default:
		}
		return welcome.MatchString(process.Output())
	})
	process.URL = welcome.FindStringSubmatch(process.Output())[1]
	return process
}

// Kill is kill -9.
func (p *Process) Kill() { p.signal(syscall.SIGKILL) }

// Stop is Ctrl-C. It returns the exit code.
func (p *Process) Stop() int {
	p.signal(syscall.SIGINT)
	return p.command.ProcessState.ExitCode()
}

func (p *Process) signal(signal syscall.Signal) {
	_ = p.command.Process.Signal(signal) // It may have exited already.
	<-p.exited
}

// Output is all that the process has printed and logged.
func (p *Process) Output() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.String()
}

func (p *Process) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.Write(text)
}
