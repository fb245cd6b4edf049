package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// booking is what the platform reserves under one reference.
type booking struct {
	account  ident.Account
	to       address.Address
	segments int
	// linked is set where the message's events do not carry the reservation.
	linked bool
}

// prepare does what a platform does before a message goes out. It does so before each event, and so repeats itself.
func (c *client) prepare(ctx context.Context, next *sample, place int) error {
	if rival, found := c.bookings[next.EventID]; found {
		if _, err := c.reserve(ctx, next.EventID, rival, place); err != nil {
			return err
		}
	}
	booked, found := c.bookings[next.SubjectID]
	if !found {
		return nil
	}
	id, err := c.reserve(ctx, next.SubjectID, booked, place)
	if err != nil || !booked.linked {
		next.Reservation = id
		return err
	}
	_, err = c.ask(ctx, place+1, "/"+id.String()+"/link", fmt.Sprintf(`{"source": %q, "message_id": %q}`, c.sender.Source.Name, next.SubjectID))
	return err
}

// reserve returns no ID where the funds are spent.
func (c *client) reserve(ctx context.Context, reference string, booked booking, place int) (ident.Reservation, error) {
	id, err := c.ask(ctx, place, "", fmt.Sprintf(
		`{"account": %q, "reference": %q, "to": %q, "segments": %d, "expires_in_seconds": 86400}`, booked.account, reference, booked.to, booked.segments))
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if id != "" {
		c.grants[id.String()] = reference
	}
	return id, err
}

func (c *client) ask(ctx context.Context, place int, path, body string) (ident.Reservation, error) {
	var answer struct {
		ID     ident.Reservation
		Detail string
	}
	err := c.retry(ctx, place, func(ctx context.Context, server string, _ int) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, server+"/api/v1/reservations"+path, strings.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+c.key.Reveal())
		reply, err := c.platform.Do(request)
		if err != nil {
			return errTryAgain
		}
		defer reply.Body.Close()
		switch err := json.NewDecoder(reply.Body).Decode(&answer); {
		case err != nil, reply.StatusCode == http.StatusServiceUnavailable:
			return errTryAgain
		case reply.StatusCode >= http.StatusBadRequest && reply.StatusCode != http.StatusPaymentRequired:
			return fmt.Errorf("%s was answered with %d: %s", body, reply.StatusCode, answer.Detail)
		}
		return nil
	})
	return answer.ID, err
}
