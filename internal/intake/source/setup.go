package source

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/ident"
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
