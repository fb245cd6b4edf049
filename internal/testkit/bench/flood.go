package main

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// flood sends forgeries as fast as they are refused, with a little good traffic beside them.
type flood struct {
	target *server
	turns  []turn
}

func (f *flood) run(ctx context.Context, more func() bool) (good turn, err error) {
	var forged turn
	var both errgroup.Group
	both.Go(func() (err error) { forged, err = f.target.drive(ctx, connections, forgeries(), more); return err })
	both.Go(func() (err error) { good, err = f.target.drive(ctx, 8, f.target.newEvents(hot), more); return err })
	err = both.Wait()
	f.turns = append(f.turns, forged)
	return good, err
}

func (f *flood) report(ctx context.Context) error {
	if len(f.turns) == 0 {
		return nil
	}
	var sent int64
	for _, done := range f.turns {
		sent += int64(done.requests)
	}
	counted, err := f.target.count(ctx, `SELECT sum(count)::bigint FROM counters WHERE outcome = 'rejected_signature'`)
	if err == nil && counted != sent {
		err = fmt.Errorf("%d forgeries were sent, but the counter says %d", sent, counted)
	}
	fmt.Printf("The flood: %.0f forgeries/s refused; %d sent and %d counted.\n", medianTurn(f.turns).perSecond, sent, counted)
	return err
}
