package cluster

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// socketFolder is the cluster's own folder. In a pid file it also marks a server that this package started.
const socketFolder = "."

var errInUse = errors.New("the folder is in use")

// lockFolder opens and locks a folder. The lock lasts until every copy of the
// descriptor is closed, so it is never undone explicitly.
func lockFolder(dir string) (*os.File, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = errInUse
	}
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

func waitUntilFree(ctx context.Context, dir string) error {
	for {
		folder, err := lockFolder(dir)
		if err == nil {
			return folder.Close()
		}
		if !errors.Is(err, errInUse) {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// postmaster is what the pid file says. It is empty if the file is absent or half written.
type postmaster struct {
	pid          int
	socketFolder string
	status       string
}

func (c *Cluster) pidFile() string { return filepath.Join(c.Dir, "postmaster.pid") }

func (c *Cluster) postmaster() postmaster {
	content, _ := os.ReadFile(c.pidFile())
	var lines [8]string
	copy(lines[:], strings.Split(string(content), "\n"))
	pid, _ := strconv.Atoi(lines[0])
	return postmaster{pid: pid, socketFolder: lines[4], status: strings.TrimSpace(lines[7])}
}

func (p postmaster) ready() bool { return p.status == "ready" }

// removeStaleLocks is for the holder of the folder's lock, who knows that our last
// server is gone. PostgreSQL would go by its process ID, which may be another's by
// now. The pid file of a server that someone started by hand is left to PostgreSQL.
func (c *Cluster) removeStaleLocks() error {
	if last := c.postmaster(); last.pid != 0 && last.socketFolder != socketFolder {
		return nil
	}
	return errors.Join(os.RemoveAll(c.pidFile()), os.RemoveAll(filepath.Join(c.Dir, c.socketName()+".lock")))
}

func (c *Cluster) socketName() string { return ".s.PGSQL." + strconv.Itoa(c.Port) }
