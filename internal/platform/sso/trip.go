package sso

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"errors"
	"time"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

const (
	// TripLifetime leaves time for the provider's own password and second factor.
	TripLifetime = 15 * time.Minute
	// Anyone can begin a trip, so its row is kept small.
	maxNextBytes = 2000
)

// Trip is the state of a sign-in while the browser is at the provider.
type Trip struct {
	// Next is the page to go on to.
	Next string `db:"next_page"`
	// Linking is the local user who asked to sign in by the provider from now on, if one did.
	Linking auth.UserID `db:"linking"`
}

// proofs tie the provider's reply to one browser. Each is derived from that browser's ticket, so the database holds none.
type proofs struct{ state, nonce, verifier string }

func proofsOf(ticket secret.Text) proofs {
	spell := func(purpose string) string { return base64.RawURLEncoding.EncodeToString(derive(ticket, purpose)) }
	return proofs{spell("state"), spell("nonce"), spell("verifier")}
}

func derive(ticket secret.Text, purpose string) []byte {
	sum := sha256.Sum256([]byte(purpose + "\x00" + ticket.Reveal()))
	return sum[:]
}

func saveTrip(ctx context.Context, q postgres.Querier, trip Trip) (secret.Text, error) {
	if len(trip.Next) > maxNextBytes {
		trip.Next = "/"
	}
	ticket := secret.Random()
	// One that would last twice its time was made while the clock ran ahead.
	_, err := q.ExecContext(ctx, `
		WITH outdated AS (DELETE FROM provider_trips WHERE expires_at NOT BETWEEN now() AND now() + 2 * make_interval(secs => $4))
		INSERT INTO provider_trips (token_hash, next_page, linking, expires_at) VALUES ($1, $2, $3, now() + make_interval(secs => $4))`,
		derive(ticket, "row"), text.Text(trip.Next), string(trip.Linking), TripLifetime.Seconds())
	return ticket, err
}

func takeTrip(ctx context.Context, q postgres.Querier, ticket secret.Text) (Trip, error) {
	trip, err := postgres.Get[Trip](ctx, q,
		`DELETE FROM provider_trips WHERE token_hash = $1 AND expires_at > now() RETURNING next_page, linking`, derive(ticket, "row"))
	if errors.Is(err, sql.ErrNoRows) {
		return Trip{}, fault.Forbidden("this sign-in is used up or has expired; sign in again")
	}
	return trip, err
}
