package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
)

// process is a running initdb or postgres.
type process struct {
	pid int
	// exited is closed after failure is set.
	exited  chan struct{}
	failure error
}

// launch runs a program on a locked folder, and hands it the lock.
func (c *Cluster) launch(program string, folder *os.File, args []string) (*process, error) {
	// PostgreSQL refuses a folder that others may read, which a copy or a volume mount can make it.
	if err := errors.Join(c.account.own(folder.Name()), folder.Chmod(0o700)); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(c.Log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	logStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}

	path := folder.Name()
	if c.account.borrowed != nil && runtime.GOOS == "linux" {
		path = "/proc/self/fd/3"
	} else if err := c.account.reach(path); err != nil {
		return nil, err
	}
	command := exec.Command(program, append([]string{"-D", path}, args...)...)
	c.account.apply(command)
	command.Env = append(command.Environ(), c.Env...)
	command.Stdout, command.Stderr = log, log
	command.ExtraFiles = []*os.File{folder}
	command.SysProcAttr.Setsid = c.ProcessGroup == 0
	command.SysProcAttr.Setpgid = c.ProcessGroup != 0
	command.SysProcAttr.Pgid = c.ProcessGroup
	if err := command.Start(); err != nil {
		return nil, err
	}
	started := &process{pid: command.Process.Pid, exited: make(chan struct{})}
	go func() {
		defer close(started.exited)
		if err := command.Wait(); err != nil {
			started.failure = fmt.Errorf("%s (see %s)", firstError(c.Log, logStart, err), c.Log)
		}
	}()
	return started, nil
}

func (p *process) wait(ctx context.Context) error {
	select {
	case <-p.exited:
		return p.failure
	case <-ctx.Done():
		return errors.Join(ctx.Err(), p.interrupt())
	}
}

func (p *process) interrupt() error {
	if err := syscall.Kill(p.pid, syscall.SIGINT); err != nil && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	<-p.exited
	return nil
}

// firstError is the first error that a program logged, or else how it ended.
func firstError(logPath string, from int64, ending error) string {
	log, err := os.Open(logPath)
	if err != nil {
		return ending.Error()
	}
	defer log.Close()
	output, _ := io.ReadAll(io.NewSectionReader(log, from, 64<<10))
	for line := range strings.Lines(string(output)) {
		for _, mark := range []string{"FATAL:", "PANIC:", "error:", "initdb:", "shared libraries:"} {
			if _, text, found := strings.Cut(line, mark); found {
				return strings.TrimSpace(text)
			}
		}
	}
	return ending.Error()
}
