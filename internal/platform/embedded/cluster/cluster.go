// Package cluster creates, starts and stops a PostgreSQL server in one folder.
//
// Every PostgreSQL process inherits a locked descriptor of that folder. The lock
// therefore says whether any of them is alive, which a pid file cannot after a
// crash. On Linux the descriptor is also their way in, so the folder may lie
// under one that their account cannot enter, such as root's home.
//
// Callers must not create, start or stop one cluster at the same time.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Superuser is the only role. It signs in through the socket without a password,
// because only the folder's owner and root can reach the socket.
const Superuser = "hookledger"

const pollInterval = 10 * time.Millisecond

// Cluster is a PostgreSQL data folder, which need not exist yet.
type Cluster struct {
	Dir string
	// Port names the socket, and the TCP port if Settings has listen_addresses.
	Port int
	// Settings are PostgreSQL's, as name=value. They outrank postgresql.conf.
	Settings []string
	// Defaults are written to postgresql.conf once, where an operator may change them.
	Defaults []string
	// Env is added to the environment of PostgreSQL's programs, as NAME=value.
	Env []string
	// Log is the file that takes the server's output.
	Log string
	// Disposable skips flushing the new cluster to disk.
	Disposable bool
	// ProcessGroup is one for the processes to join. With none they get a session
	// of their own, out of reach of the terminal's signals.
	ProcessGroup int

	account account
}

// New describes the cluster in an absolute folder.
func New(dir, log string) (*Cluster, error) {
	account, err := accountFor(dir)
	return &Cluster{Dir: dir, Port: 5432, Log: log, account: account}, err
}

// Start returns once the server takes connections, having created the cluster
// and started the server only if that was needed.
func (c *Cluster) Start(ctx context.Context) error {
	if _, err := os.Stat(c.Dir); errors.Is(err, os.ErrNotExist) {
		if err := c.create(ctx); err != nil {
			return err
		}
	}
	for {
		if c.Listening() {
			if c.postmaster().ready() {
				return nil
			}
		} else if folder, err := lockFolder(c.Dir); err == nil {
			defer folder.Close()
			return c.startServer(ctx, folder)
		} else if !errors.Is(err, errInUse) {
			return err
		}
		// The server is on its way up or down.
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

func (c *Cluster) startServer(ctx context.Context, folder *os.File) error {
	major, err := c.Major()
	if err != nil {
		return err
	}
	binaries, err := c.binaries(ctx, major)
	if err != nil {
		return err
	}
	if err := c.removeStaleLocks(); err != nil {
		return err
	}
	// The socket is named relative to the cluster, so the length of its path does not matter here.
	args := []string{"-k", socketFolder, "-p", strconv.Itoa(c.Port), "-c", "listen_addresses=", "-c", "unix_socket_permissions=0700"}
	for _, setting := range c.Settings {
		args = append(args, "-c", setting)
	}
	server, err := c.launch(filepath.Join(binaries, "postgres"), folder, args)
	if err != nil {
		return err
	}
	for {
		if found := c.postmaster(); found.pid == server.pid && found.ready() {
			return nil
		}
		select {
		case <-server.exited:
			return fmt.Errorf("the database in %s did not start: %w", c.Dir, cmp.Or(server.failure, errors.New("it was stopped")))
		case <-ctx.Done():
			return errors.Join(ctx.Err(), server.interrupt())
		case <-time.After(pollInterval):
		}
	}
}

// Shutdown is a way to stop the server.
type Shutdown syscall.Signal

const (
	// Fast ends every session and writes a checkpoint.
	Fast = Shutdown(syscall.SIGINT)
	// Immediate is a crash, from which the next start recovers.
	Immediate = Shutdown(syscall.SIGQUIT)
)

// Stop returns once no process of the server is left, whoever started it.
func (c *Cluster) Stop(ctx context.Context, how Shutdown) error {
	folder, err := lockFolder(c.Dir)
	if err == nil {
		return folder.Close()
	}
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if !errors.Is(err, errInUse) {
		return err
	}
	if pid := c.postmaster().pid; pid > 0 {
		if err := syscall.Kill(pid, syscall.Signal(how)); err != nil && !errors.Is(err, syscall.ESRCH) {
			return fmt.Errorf("cannot stop the database in %s: %w", c.Dir, err)
		}
	}
	return waitUntilFree(ctx, c.Dir)
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pollInterval):
		return nil
	}
}
