package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const (
	// A long batch gets more connections, as larger groups cost less an event. It still outlasts them many times, so that its fault meets traffic.
	fewestConnections, mostConnections, eventsPerConnection = 64, 256, 20
	// The least patient provider's time-out.
	answerWithin = 2 * time.Second
	maxBackOff   = 250 * time.Millisecond
)

// client delivers at least once, as a provider behind a load balancer would.
type client struct {
	sender  sender.Sender
	servers []*process

	platform *http.Client
	key      secret.Text
	bookings map[string]booking

	acknowledged, failedTries atomic.Int64

	mutex sync.Mutex
	// replies holds every 200, by the provider's event ID.
	replies map[string][]sender.Reply
	// grants holds the reference of every reservation that was answered with.
	grants map[string]string
}

func newClient(s *site, bookings map[string]booking) *client {
	return &client{
		sender: s.sender, servers: s.servers, replies: map[string][]sender.Reply{},
		platform: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: mostConnections}}, key: s.senderKey, bookings: bookings, grants: map[string]string{},
	}
}

// deliver returns once each event has had a 200.
func (c *client) deliver(ctx context.Context, events []*sample) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(max(len(events)/eventsPerConnection, fewestConnections), mostConnections))
	for place, next := range events {
		group.Go(func() error { return c.send(ctx, *next, place) })
	}
	return group.Wait()
}

// send gives up on any status but 200 and 503: the server's own trouble must never look like the sender's.
func (c *client) send(ctx context.Context, next sample, place int) error {
	if err := c.prepare(ctx, &next, place); err != nil {
		return err
	}
	return c.retry(ctx, place, func(ctx context.Context, server string, attempt int) error {
		via := c.sender
		via.PublicURL, next.Attempt = server, attempt
		reply, err := via.Send(ctx, next)
		switch {
		case err != nil, reply.Status == http.StatusServiceUnavailable:
			return errTryAgain
		case reply.Status != http.StatusOK:
			return fmt.Errorf("event %s was answered with %d: %s", next.EventID, reply.Status, reply.Detail)
		}
		c.note(next.EventID, reply)
		return nil
	})
}

var errTryAgain = errors.New("no answer, or a 503")

// retry takes the servers in turn until a try ends in anything but errTryAgain.
func (c *client) retry(ctx context.Context, place int, try func(ctx context.Context, server string, attempt int) error) error {
	for attempt := 0; ; attempt++ {
		if server := c.servers[(place+attempt)%len(c.servers)].url(); server != "" {
			limited, cancel := context.WithTimeout(ctx, answerWithin)
			err := try(limited, server, attempt)
			if cancel(); !errors.Is(err, errTryAgain) {
				return err
			}
			c.failedTries.Add(1)
		}
		if err := pause(ctx, min(time.Duration(attempt)*20*time.Millisecond, maxBackOff)); err != nil {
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
