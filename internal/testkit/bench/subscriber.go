package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/hookledger/hookledger/internal/ops/destination"
)

// subscriber is a destination on loopback that takes every notification: two for each new event.
type subscriber struct {
	target *server
	// during and after are the notifications a second beside the load, and from its end until none was waiting.
	during, after []turn
	heard         atomic.Int64
}

func subscribe(ctx context.Context, lab *lab, target *server) (*subscriber, error) {
	s := &subscriber{target: target}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		s.heard.Add(1)
	}))
	lab.cleanups = append(lab.cleanups, receiver.Close)
	_, _, err := destination.Create(ctx, target.db, lab.box, actor, destination.Draft{URL: receiver.URL, AllowPrivate: true})
	return s, err
}

// run then waits for the backlog to go out, so that sending it falls into no other work's turn.
func (s *subscriber) run(ctx context.Context, more func() bool) (turn, error) {
	started, before := time.Now(), s.heard.Load()
	intake, err := s.target.drive(ctx, connections, s.target.newEvents(hot), more)
	ended, meanwhile := time.Now(), s.heard.Load()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	// Counting a long backlog would take the cores that are sending it.
	for err == nil && s.heard.Load() < 2*s.target.sent.Load() {
		time.Sleep(10 * time.Millisecond)
		err = ctx.Err()
	}
	s.during = append(s.during, turn{perSecond: float64(meanwhile-before) / ended.Sub(started).Seconds()})
	s.after = append(s.after, turn{perSecond: float64(s.heard.Load()-meanwhile) / time.Since(ended).Seconds()})
	for backlog := (destination.Backlog{Waiting: 1}); err == nil && backlog.Waiting > 0; time.Sleep(100 * time.Millisecond) {
		backlog, err = destination.TotalBacklog(ctx, s.target.db)
	}
	return intake, err
}

// check makes sure that each event's two notifications were queued, and that all that was queued was heard once.
func (s *subscriber) check(ctx context.Context) error {
	queued, err := s.target.count(ctx, `SELECT count(*) FROM notifications`)
	if events, heard := s.target.sent.Load(), s.heard.Load(); err == nil && (queued < 2*events || heard != queued) {
		return fmt.Errorf("%d events queued %d notifications, and the destination heard %d", events, queued, heard)
	}
	return err
}

func (s *subscriber) report() {
	if len(s.during) > 0 {
		fmt.Printf("The destination: %.0f notifications/s beside the load, and %.0f/s from its end until the backlog was gone.\n",
			medianTurn(s.during).perSecond, medianTurn(s.after).perSecond)
	}
}
