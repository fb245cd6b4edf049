package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync/atomic"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// server is a process under test.
type server struct {
	address string
	db      *sqlx.DB
	command *exec.Cmd
	// sent numbers its events, so that each is new and a storm can repeat them.
	sent atomic.Int64
}

var announcement = regexp.MustCompile(`http://(127\.0\.0\.1:\d+)`)

func launch(command *exec.Cmd, db *sqlx.DB) (*server, error) {
	command.Stderr = os.Stderr
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if found := announcement.FindStringSubmatch(lines.Text()); found != nil {
			go io.Copy(io.Discard, output) //nolint:errcheck // It ends with the process.
			return &server{address: found[1], db: db, command: command}, nil
		}
	}
	return nil, errors.Join(errors.New("a server ended before it was listening"), command.Wait())
}

func (s *server) stop() {
	_ = s.command.Process.Signal(os.Interrupt)
	_ = s.command.Wait()
}

var peakLine = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakMemory is the most that the process has had resident.
func (s *server) peakMemory() string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.command.Process.Pid))
	found := peakLine.FindSubmatch(status)
	if found == nil {
		return "not known on this system"
	}
	kibibytes, _ := strconv.Atoi(string(found[1]))
	return fmt.Sprintf("%d MB", kibibytes*1024/1e6)
}

func (s *server) count(ctx context.Context, query string) (int64, error) {
	return postgres.Get[int64](ctx, s.db, query)
}

// checkBooks makes sure that the speed was of the real work: one debit for each event sent.
func (s *server) checkBooks(ctx context.Context) error { return s.checkDebits(ctx, s.sent.Load()) }

func (s *server) checkDebits(ctx context.Context, billable int64) error {
	debits, err := s.count(ctx, `SELECT count(*) FROM entries`)
	if err != nil {
		return err
	}
	paid, err := s.count(ctx, `SELECT (sum(balance) / -0.0075)::bigint FROM accounts`)
	if err == nil && (debits != billable || paid != billable) {
		return fmt.Errorf("%d billable events were sent, but there are %d debits and the balances paid for %d", billable, debits, paid)
	}
	return err
}
