package main

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/intake/sender"
)

const (
	connections = 64
	// The least patient provider's time-out.
	answerWithin = 2 * time.Second
	maxBackOff   = 250 * time.Millisecond
)

// client delivers at least once, as a provider behind a load balancer would.
type client struct {
	sender  sender.Sender
	servers []*process

	acknowledged, failedTries atomic.Int64

	mutex sync.Mutex
	// replies holds every 200, by the provider's event ID.
	replies map[string][]sender.Reply
}

func newClient(signer sender.Sender, servers []*process) *client {
	return &client{sender: signer, servers: servers, replies: map[string][]sender.Reply{}}
}

// deliver returns once each event has had a 200.
func (c *client) deliver(ctx context.Context, events []*sample) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(connections)
	for place, next := range events {
		group.Go(func() error { return c.insist(ctx, *next, place) })
	}
	return group.Wait()
}

// insist gives up on any status but 200 and 503: the server's own trouble must never look like the sender's.
func (c *client) insist(ctx context.Context, next sample, place int) error {
	for ; ; next.Attempt++ {
		via := c.sender
		if via.PublicURL = c.servers[(place+next.Attempt)%len(c.servers)].url(); via.PublicURL != "" {
			try, cancel := context.WithTimeout(ctx, answerWithin)
			reply, err := via.Send(try, next)
			cancel()
			switch {
			case err != nil, reply.Status == http.StatusServiceUnavailable:
				c.failedTries.Add(1)
			case reply.Status == http.StatusOK:
				c.note(next.EventID, reply)
				return nil
			default:
				return fmt.Errorf("event %s was answered with %d: %s", next.EventID, reply.Status, reply.Detail)
			}
		}
		if err := pause(ctx, min(time.Duration(next.Attempt)*20*time.Millisecond, maxBackOff)); err != nil {
			return err
		}
	}
}

func (c *client) note(eventID string, reply sender.Reply) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.replies[eventID] = append(c.replies[eventID], reply)
	c.acknowledged.Add(1)
}
