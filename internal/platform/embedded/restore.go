package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/hookledger/hookledger/internal/platform/embedded/cluster"
)

// A restore is made in a folder of its own inside the data folder, and one rename commits it.
// Whoever takes control next throws a draft away, and moves one that is ready into place.
const (
	draftName = "restore.draft"
	readyName = "restore.ready"
	// asideName collects what the data folder held before.
	asideName = "replaced"
)

// Restore is one way to put a backup in a data folder.
type Restore struct {
	DataDir string
	// Replace allows a data folder that has a database, which is then moved aside.
	Replace bool
	// Prepare gets the recovered database's URL before anyone else can use it. Its error calls the restore off.
	Prepare func(url string) error
}

// From restores a backup, whole or not at all. It returns the folder that now has the earlier database or key, if there was one.
func (r Restore) From(ctx context.Context, archive *Archive) (aside string, err error) {
	dir, control, err := takeControl(ctx, r.DataDir)
	if err != nil {
		return "", err
	}
	defer control.Close()
	err = r.draft(ctx, dir, archive)
	aside, settleErr := settleRestore(context.WithoutCancel(ctx), dir)
	made := []string{controlName, usersName, logName}
	if aside != "" {
		made = append(made, filepath.Base(aside))
	}
	return aside, errors.Join(err, settleErr, giveToOwner(dir, made...))
}

func (r Restore) draft(ctx context.Context, dir string, archive *Archive) error {
	present, err := r.makeWay(ctx, dir)
	if err != nil {
		return err
	}
	if err := present.Provide(ctx, archive.about.Postgres); err != nil {
		return fmt.Errorf("the backup needs PostgreSQL %d, which is not installed and could not be downloaded (%w); install that version", archive.about.Postgres, err)
	}
	draft := filepath.Join(dir, draftName)
	if err := os.Mkdir(draft, folderMode()); err != nil {
		return unusable(dir, err)
	}
	if err := archive.unpack(ctx, draft); err != nil {
		return err
	}
	// Without it PostgreSQL would not recover the backup, and with no cluster at all we would create one.
	if absent(filepath.Join(draft, clusterName, "backup_label")) {
		return archive.explain(errUnexpectedFile)
	}
	if err := saveKey(filepath.Join(draft, keyName), archive.Key); err != nil {
		return err
	}
	if err := giveToOwner(dir, draftName); err != nil {
		return err
	}
	database, err := open(ctx, draft, flock.New(filepath.Join(draft, controlName)), present.Log)
	if err != nil {
		return err
	}
	if err := errors.Join(r.Prepare(database.URL()), database.Close()); err != nil {
		return err
	}
	if err := cluster.SyncFolder(draft); err != nil {
		return err
	}
	return move(draft, filepath.Join(dir, readyName))
}

// makeWay leaves the data folder's own server stopped. The control lock keeps it so.
func (r Restore) makeWay(ctx context.Context, dir string) (*cluster.Cluster, error) {
	present, err := cluster.New(filepath.Join(dir, clusterName), filepath.Join(dir, logName))
	if err != nil {
		return nil, err
	}
	users := flock.New(filepath.Join(dir, usersName))
	defer users.Close()
	if alone, err := users.TryLock(); err != nil {
		return nil, unusable(dir, err)
	} else if !alone {
		return nil, fmt.Errorf("Hookledger is running on %s; stop it before you restore", dir)
	}
	if !r.Replace && !absent(present.Dir) {
		return nil, fmt.Errorf("%s has a database already; add --replace to move it aside, or set HOOKLEDGER_DATA_DIR to a new folder", dir)
	}
	// It outlives a Hookledger that was killed.
	return present, present.Stop(ctx, cluster.Fast)
}

// giveToOwner hands what root has made to the user whose data folder it is, who runs the server.
func giveToOwner(dir string, names ...string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	if os.Geteuid() != 0 || owner.Uid == 0 {
		return nil
	}
	for _, name := range names {
		if err := cluster.Give(dir, name, owner.Uid, owner.Gid); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// settleRestore needs the control lock. It can be interrupted anywhere, and run again.
func settleRestore(ctx context.Context, dir string) (aside string, err error) {
	if draft := filepath.Join(dir, draftName); !absent(draft) {
		abandoned := cluster.Cluster{Dir: filepath.Join(draft, clusterName)}
		if err := abandoned.Stop(ctx, cluster.Immediate); err != nil {
			return "", err
		}
		return "", os.RemoveAll(draft)
	}
	ready := filepath.Join(dir, readyName)
	if absent(ready) {
		return "", nil
	}
	replaced := filepath.Join(ready, asideName)
	for _, name := range []string{keyName, clusterName} {
		restored, place := filepath.Join(ready, name), filepath.Join(dir, name)
		if absent(restored) {
			continue
		}
		if !absent(place) {
			if err := os.MkdirAll(replaced, folderMode()); err != nil {
				return "", err
			}
			if err := move(place, filepath.Join(replaced, name)); err != nil {
				return "", err
			}
		}
		if err := move(restored, place); err != nil {
			return "", err
		}
	}
	if !absent(replaced) {
		aside = filepath.Join(dir, asideName+time.Now().UTC().Format("-20060102-150405.000"))
		if err := move(replaced, aside); err != nil {
			return "", err
		}
	}
	return aside, os.RemoveAll(ready)
}

// move is a rename that is on disk before the next step.
func move(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return errors.Join(cluster.SyncFolder(filepath.Dir(to)), cluster.SyncFolder(filepath.Dir(from)))
}
