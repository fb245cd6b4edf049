package source

import (
	"context"
	"crypto/rand"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// PasteURL is the endpoint as it goes into the provider's console.
func (s Source) PasteURL(publicURL string) string {
	return s.Endpoint(publicURL) + s.Format().Traits().URLSuffix
}

// Carrying is the value for the provider's Carrier that makes a message take a reservation's ID along.
func (s Source) Carrying(publicURL string, id ident.Reservation) string {
	traits := s.Format().Traits()
	if !traits.Carrier.IsURL {
		return id.String()
	}
	return provider.WithReservation(s.Endpoint(publicURL), id) + traits.URLSuffix
}

// Handshakes reports whether the provider proves the endpoint with a verify token.
func (s Source) Handshakes() bool {
	_, handshakes := s.Format().(provider.Handshaker)
	return handshakes
}

// LocalOnly reports a public URL that no other machine can call.
func LocalOnly(publicURL string) bool {
	parsed, err := url.Parse(publicURL)
	if err != nil {
		return false
	}
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	return strings.HasSuffix("."+strings.ToLower(parsed.Hostname()), ".localhost")
}

// ParseOptions reads options as a form sends them. An empty one is left out.
func ParseOptions(windowSeconds, pricing, livemode string) (Options, error) {
	options := Options{Pricing: pricing}
	if windowSeconds != "" {
		seconds, err := strconv.Atoi(windowSeconds)
		if err != nil {
			return Options{}, fault.Invalid("window_seconds", "must be a whole number, such as 300")
		}
		options.WindowSeconds = &seconds
	}
	livemode, err := query.Choose("livemode", livemode, []string{"true", "false"})
	if livemode != "" {
		options.Livemode = new(livemode == "true")
	}
	return options, err
}

// ParseOverlap reads how long the other secrets stay valid in a rotation.
func ParseOverlap(text string) (*time.Duration, error) {
	overlap, err := time.ParseDuration(text)
	if err != nil {
		return nil, fault.Invalid("overlap", "must be a length of time, such as 24h")
	}
	return &overlap, nil
}

// NewHandshakeToken makes a verify token, and ends the earlier ones. The provider
// sends it only when the URL is saved, so no overlap is needed.
func NewHandshakeToken(ctx context.Context, db *sqlx.DB, box *secret.Box, actor audit.Actor, name ident.Source) (secret.Text, error) {
	token := secret.Text(rand.Text())
	if _, err := AddSecret(ctx, db, box, actor, name, Rotation{Purpose: Handshake, Secret: token, Overlap: new(time.Duration)}); err != nil {
		return "", err
	}
	return token, nil
}
