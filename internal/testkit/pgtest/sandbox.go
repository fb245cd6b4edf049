package pgtest

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/hookledger/hookledger/internal/platform/embedded/cluster"
)

// janitorScript waits for its input to close, which the test binary's death also
// does. Then it stops its process group, which the server has joined, and removes the folder.
const janitorScript = `
trap '' QUIT
echo ready
read -r _
kill -s QUIT 0
tries=0
while [ -e "$1/postgres/postmaster.pid" ] && [ $((tries += 1)) -lt 500 ]; do sleep 0.02; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }
`

// sandbox is a cluster in a temporary folder, neither of which outlives the test binary.
type sandbox struct {
	*cluster.Cluster
	janitor      *exec.Cmd
	janitorInput io.Closer
}

func newSandbox() (*sandbox, error) {
	// TMPDIR may be too long for a socket's path.
	dir, err := os.MkdirTemp("/tmp", "hookledger-pgtest-")
	if err != nil {
		return nil, err
	}
	box := &sandbox{janitor: exec.Command("/bin/sh", "-c", janitorScript, "pgtest", dir)}
	if err := box.startJanitor(); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	box.Cluster, err = cluster.New(filepath.Join(dir, "postgres"), filepath.Join(dir, "postgres.log"))
	if err = errors.Join(err, os.Chmod(dir, 0o711)); err != nil {
		return nil, errors.Join(err, box.remove())
	}
	box.Disposable = true
	box.ProcessGroup = box.janitor.Process.Pid
	return box, nil
}

func (s *sandbox) startJanitor() (err error) {
	s.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if s.janitorInput, err = s.janitor.StdinPipe(); err != nil {
		return err
	}
	output, err := s.janitor.StdoutPipe()
	if err != nil {
		return err
	}
	if err := s.janitor.Start(); err != nil {
		return err
	}
	_, err = bufio.NewReader(output).ReadString('\n')
	return err
}

func (s *sandbox) remove() error { return errors.Join(s.janitorInput.Close(), s.janitor.Wait()) }

// file is a path beside the cluster's folder.
func (s *sandbox) file(name string) string { return filepath.Join(filepath.Dir(s.Dir), name) }

// write makes a file that the server's account can read.
func (s *sandbox) write(name, content string) error {
	return os.WriteFile(s.file(name), []byte(content), 0o644) //nolint:gosec // A test server's, in a folder that cannot be listed.
}
