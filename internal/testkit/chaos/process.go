package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"time"
)

const keptOutputBytes = 8 << 10

var announcement = regexp.MustCompile(`Console: +(http://127\.0\.0\.1:\d+)\n`)

// process is `hookledger serve`, which may be stopped and started again. One goroutine at a time does that.
type process struct {
	program string
	env     []string

	command *exec.Cmd
	exited  chan struct{}

	mutex   sync.Mutex
	address string
	output  []byte
}

// start returns once the server says where it listens. Like a service manager, it tries again if the server exits.
func (p *process) start(ctx context.Context) error {
	for range 5 {
		command, exited := exec.Command(p.program, "serve"), make(chan struct{})
		command.Env = append([]string{"HOOKLEDGER_ADDR=127.0.0.1:0"}, p.env...)
		command.Stdout, command.Stderr = p, p
		p.clearOutput()
		if err := command.Start(); err != nil {
			return err
		}
		p.command, p.exited = command, exited
		go func() {
			_ = command.Wait() // Its state is read by whoever stopped it.
			p.setAddress("")
			close(exited)
		}()
		if err := await(ctx, 10*time.Millisecond, func() bool { return p.url() != "" || !p.running() }); err != nil || p.running() {
			return err
		}
	}
	return fmt.Errorf("the server does not start:\n%s", p.outputTail())
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.command != nil
	}
}

func (p *process) kill() { p.stop(syscall.SIGKILL) }

func (p *process) stop(signal syscall.Signal) {
	if p.command != nil {
		_ = p.command.Process.Signal(signal) // It may have exited already.
		<-p.exited
	}
}

// url is empty while the server is down, as its port may be someone else's by then.
func (p *process) url() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.address
}

func (p *process) setAddress(address string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.address = address
}

func (p *process) clearOutput() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.output = nil
}

func (p *process) outputTail() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return string(p.output)
}

func (p *process) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.output = append(p.output, text...)
	if p.address == "" {
		if found := announcement.FindSubmatch(p.output); found != nil {
			p.address = string(found[1])
		}
	}
	p.output = p.output[max(0, len(p.output)-keptOutputBytes):]
	return len(text), nil
}
