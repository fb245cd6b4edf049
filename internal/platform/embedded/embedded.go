// Package embedded runs Hookledger's private PostgreSQL in its data folder.
//
// Any number of processes may use it at once. The first starts the server and
// the last to leave stops it. Both are decided by file locks, which a killed
// process cannot leave behind.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/adrg/xdg"
	"github.com/gofrs/flock"

	"github.com/hookledger/hookledger/internal/platform/embedded/cluster"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const (
	databaseName  = "hookledger"
	lockInterval  = 20 * time.Millisecond
	watchInterval = 2 * time.Second
	// stopTimeout covers the last checkpoint on a slow disk.
	stopTimeout = 5 * time.Minute
)

// What a data folder holds.
const (
	clusterName = "postgres"
	keyName     = "secret.key"
	logName     = "postgres.log"
	controlName = "control.lock"
	usersName   = "users.lock"
)

// leftOut is set by the linker for the container image, in which a data folder would be thrown away with the container.
var leftOut string

var errLeftOut = errors.New("the container image keeps no database of its own; set DATABASE_URL to a PostgreSQL 15+ server")

// tuning is where a new database starts from; its postgresql.conf has the last word.
var tuning = []string{
	"shared_buffers = 256MB",
	"work_mem = 16MB",
	"maintenance_work_mem = 256MB",
	"max_connections = 200",
	"max_wal_size = 4GB",
	"checkpoint_timeout = 15min",
	"random_page_cost = 1.1",
	"log_checkpoints = off",
	"log_error_verbosity = terse # an error's details can quote a message's text",
}

// DefaultDataDir is the platform's usual place for a user's application data.
func DefaultDataDir() string {
	if rootNeedsOpenPath() {
		return "/Library/Application Support/hookledger"
	}
	return filepath.Join(xdg.DataHome, "hookledger")
}

// rootNeedsOpenPath reports that the server's account must be able to enter every folder above its own.
func rootNeedsOpenPath() bool { return os.Geteuid() == 0 && runtime.GOOS != "linux" }

// Database is one process's use of the embedded server.
type Database struct {
	cluster *cluster.Cluster
	socket  *cluster.Socket
	key     secret.Text
	// control is held to start, stop, join or leave; users is shared by all who have joined.
	control, users *flock.Flock

	stopWatching context.CancelFunc
	watcher      sync.WaitGroup
}

// Open joins the server of a data folder, creating and starting it if need be.
// The context bounds only that: the server stays up until Close.
func Open(ctx context.Context, dataDir string) (*Database, error) {
	dir, control, err := takeControl(ctx, dataDir)
	if err != nil {
		return nil, err
	}
	defer control.Close()
	return open(ctx, dir, control, filepath.Join(dir, logName))
}

// takeControl makes and locks a data folder, and settles any restore that was interrupted in it.
func takeControl(ctx context.Context, dataDir string) (dir string, control *flock.Flock, err error) {
	if leftOut != "" {
		return "", nil, errLeftOut
	}
	if dir, err = makeDataDir(dataDir); err != nil {
		return "", nil, unusable(dataDir, err)
	}
	control = flock.New(filepath.Join(dir, controlName))
	if _, err := control.TryLockContext(ctx, lockInterval); err != nil {
		return "", nil, unusable(dir, err)
	}
	if _, err := settleRestore(ctx, dir); err != nil {
		return "", nil, errors.Join(err, control.Close())
	}
	return dir, control, nil
}

// open needs the control lock.
func open(ctx context.Context, dir string, control *flock.Flock, log string) (_ *Database, err error) {
	d := &Database{control: control, users: flock.New(filepath.Join(dir, usersName)), stopWatching: func() {}}
	if d.cluster, err = cluster.New(filepath.Join(dir, clusterName), log); err != nil {
		return nil, err
	}
	d.cluster.Defaults = tuning
	if d.key, err = loadKey(filepath.Join(dir, keyName)); err != nil {
		return nil, unusable(dir, err)
	}
	if d.socket, err = d.cluster.Socket(); err != nil {
		return nil, err
	}
	if err := d.join(ctx); err != nil {
		return nil, errors.Join(err, d.leave())
	}
	ctx, d.stopWatching = context.WithCancel(context.WithoutCancel(ctx))
	d.watcher.Go(func() { d.watch(ctx) })
	return d, nil
}

func makeDataDir(dataDir string) (string, error) {
	dir, err := filepath.Abs(dataDir)
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, folderMode())
}

func folderMode() os.FileMode {
	if rootNeedsOpenPath() {
		return 0o711
	}
	return 0o700
}

func unusable(dir string, err error) error {
	if pathError, ok := errors.AsType[*os.PathError](err); ok {
		return fmt.Errorf("cannot use the data folder %s (%w); set HOOKLEDGER_DATA_DIR to a folder that you can write to", dir, pathError)
	}
	return err
}

func (d *Database) join(ctx context.Context) error {
	if err := d.users.RLock(); err != nil {
		return err
	}
	if err := d.cluster.Start(ctx); err != nil {
		return err
	}
	admin, err := postgres.General.Open(d.socket.URL("postgres"))
	if err != nil {
		return err
	}
	defer admin.Close()
	exists, err := postgres.Get[bool](ctx, admin, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", databaseName)
	if err == nil && !exists {
		_, err = admin.ExecContext(ctx, "CREATE DATABASE "+databaseName)
	}
	return err
}

// watch trims the server's log and starts it again if it dies, since no service manager knows of it.
func (d *Database) watch(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchInterval):
		}
		if err := d.trimLog(); err != nil {
			slog.ErrorContext(ctx, "cannot trim the embedded database's log", "error", err)
		}
		if d.cluster.Listening() {
			continue
		}
		slog.WarnContext(ctx, "the embedded database has stopped; starting it again", "log", d.cluster.Log)
		if err := d.restart(ctx); err != nil && ctx.Err() == nil {
			slog.ErrorContext(ctx, "cannot start the embedded database", "error", err)
		}
	}
}

func (d *Database) restart(ctx context.Context) error {
	// Start would put an empty database in the place of one that was moved away.
	if _, err := os.Stat(d.cluster.Dir); err != nil {
		return err
	}
	if _, err := d.control.TryLockContext(ctx, lockInterval); err != nil {
		return err
	}
	defer d.control.Close()
	return d.cluster.Start(ctx)
}

// URL reaches the database until Close.
func (d *Database) URL() string { return d.socket.URL(databaseName) }

// SecretKey encrypts this database's stored secrets. It is made once.
func (d *Database) SecretKey() secret.Text { return d.key }

// Close leaves the server, and stops it if no other process is using it.
func (d *Database) Close() error {
	d.stopWatching()
	d.watcher.Wait()
	if err := d.control.Lock(); err != nil {
		return errors.Join(err, d.users.Close(), d.socket.Close())
	}
	defer d.control.Close()
	return d.leave()
}

// leave needs the control lock.
func (d *Database) leave() error {
	if err := errors.Join(d.socket.Close(), d.users.Unlock()); err != nil {
		return err
	}
	last, err := d.users.TryLock()
	if !last {
		return err
	}
	defer d.users.Close()
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	return d.cluster.Stop(ctx, cluster.Fast)
}
