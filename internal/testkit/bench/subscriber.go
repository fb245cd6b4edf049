package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/hookledger/hookledger/internal/ops/destination"
)

// subscriber is a destination on loopback that takes every notification: two for each new event.
type subscriber struct {
	target *server
	turns  []turn
}

func subscribe(ctx context.Context, lab *lab, target *server) (*subscriber, error) {
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
	}))
	lab.cleanups = append(lab.cleanups, receiver.Close)
	_, _, err := destination.Create(ctx, target.db, lab.box, actor, destination.Draft{URL: receiver.URL, AllowPrivate: true})
	return &subscriber{target: target}, err
}

// run then waits for the backlog to go out, so that sending it falls into no other work's turn.
func (s *subscriber) run(ctx context.Context, more func() bool) (turn, error) {
	started := time.Now()
	intake, err := s.target.drive(ctx, connections, s.target.newEvents(hot), more)
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for backlog := (destination.Backlog{Waiting: 1}); err == nil && backlog.Waiting > 0; time.Sleep(100 * time.Millisecond) {
		backlog, err = destination.TotalBacklog(ctx, s.target.db)
	}
	s.turns = append(s.turns, turn{perSecond: float64(2*intake.requests) / time.Since(started).Seconds()})
	return intake, err
}

func (s *subscriber) report() {
	if len(s.turns) > 0 {
		fmt.Printf("The destination: %.0f notifications/s, from the first event until its backlog was gone.\n", medianTurn(s.turns).perSecond)
	}
}
