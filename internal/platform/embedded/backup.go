package embedded

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hookledger/hookledger/internal/platform/embedded/cluster"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// OpenExisting is Open for a command that would do harm on a new, empty database.
func OpenExisting(ctx context.Context, dataDir string) (*Database, error) {
	if leftOut == "" && absent(filepath.Join(dataDir, clusterName)) && absent(filepath.Join(dataDir, readyName)) {
		return nil, fmt.Errorf("there is no database in %s; set HOOKLEDGER_DATA_DIR to the folder that the server uses", dataDir)
	}
	return Open(ctx, dataDir)
}

func absent(name string) bool {
	_, err := os.Lstat(name)
	return errors.Is(err, fs.ErrNotExist)
}

// Backup writes the database and a key to a new, private file, while others go on using it.
// The file gets its name only once it is whole and on disk.
func (d *Database) Backup(ctx context.Context, name string, key secret.Text) error {
	taken := fmt.Errorf("%s exists already; give the backup another name", name)
	if !absent(name) {
		return taken
	}
	// A backup that is killed leaves this file, which is safe to delete.
	draft, err := os.CreateTemp(filepath.Dir(name), ".hookledger-partial-")
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write a backup in %s: %w", filepath.Dir(name), failed.Err)
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := d.writeBackup(ctx, draft, key); err != nil {
		return fmt.Errorf("cannot back up the database: %w", err)
	}
	// Unlike a rename, a link replaces nothing. Some disks and shares have no links.
	if err := os.Link(draft.Name(), name); err != nil {
		if !absent(name) {
			return taken
		}
		if err := os.Rename(draft.Name(), name); err != nil {
			return err
		}
	}
	return cluster.SyncFolder(filepath.Dir(name))
}

func (d *Database) writeBackup(ctx context.Context, file *os.File, key secret.Text) error {
	major, err := d.cluster.Major()
	if err != nil {
		return err
	}
	about := manifest{Format: archiveFormat, Postgres: major, BeganAt: time.Now().UTC()}
	clusterTar, sent := io.Pipe()
	var sender sync.WaitGroup
	sender.Go(func() { sent.CloseWithError(d.socket.BaseBackup(ctx, sent)) })
	defer sender.Wait()
	defer clusterTar.Close()

	buffered := bufio.NewWriterSize(file, 64<<10)
	if err := writeArchive(buffered, about, key, clusterTar); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return file.Sync()
}
