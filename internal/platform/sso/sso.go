// Package sso signs users in through an OpenID Connect provider.
package sso

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// The console's paths that redirect to the provider, and receive its reply.
const (
	StartPath    = "/login/oidc"
	CallbackPath = StartPath + "/callback"
)

// ErrUnavailable is wrapped by any error in reaching the provider or reading its discovery document.
var ErrUnavailable = errors.New("the identity provider is unavailable")

var client = &http.Client{
	// Someone is waiting for a page.
	Timeout: 10 * time.Second,
	// A redirect could take the client secret, or the fetch of the signing keys, off https.
	CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if !private(next.URL.String()) || len(earlier) > 3 {
			return http.ErrUseLastResponse
		}
		return nil
	},
}

// Provider is first called when someone signs in, so that nothing else depends on it.
type Provider struct {
	settings    Settings
	callbackURL string
	discovered  atomic.Pointer[discovery]
}

// New takes settings that have passed Check. It returns nil where there are none.
func New(settings Settings, publicURL string) *Provider {
	if settings == (Settings{}) {
		return nil
	}
	return &Provider{settings: settings, callbackURL: publicURL + CallbackPath}
}

type discovery struct {
	*oidc.Provider
	oauth oauth2.Config
}

func (p *Provider) discover(ctx context.Context) (*discovery, error) {
	if known := p.discovered.Load(); known != nil {
		return known, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, client), p.settings.Issuer)
	var described struct {
		Keys   string   `json:"jwks_uri"`
		Scopes []string `json:"scopes_supported"`
	}
	if err == nil {
		err = provider.Claims(&described)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (check HOOKLEDGER_OIDC_ISSUER): %.300s", ErrUnavailable, err.Error())
	}
	endpoint := provider.Endpoint()
	for _, address := range []string{endpoint.AuthURL, endpoint.TokenURL, described.Keys, cmp.Or(provider.UserInfoEndpoint(), described.Keys)} {
		if !private(address) {
			return nil, fmt.Errorf("%w: HOOKLEDGER_OIDC_ISSUER describes the endpoint %.200q, which is not https", ErrUnavailable, address)
		}
	}
	scopes := []string{oidc.ScopeOpenID, oidc.ScopeEmail, oidc.ScopeProfile}
	// Some providers send no groups without this scope, and those that lack it refuse a request for it.
	if slices.Contains(described.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	found := &discovery{provider, oauth2.Config{
		ClientID: p.settings.ClientID, ClientSecret: p.settings.ClientSecret.Reveal(), Endpoint: endpoint, RedirectURL: p.callbackURL, Scopes: scopes,
	}}
	p.discovered.Store(found)
	return found, nil
}

// Depart returns the provider's page, and the ticket that the browser must keep for Return.
func (p *Provider) Depart(ctx context.Context, q postgres.Querier, trip Trip) (page string, ticket secret.Text, err error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return "", "", err
	}
	if ticket, err = saveTrip(ctx, q, trip); err != nil {
		return "", "", err
	}
	proofs := proofsOf(ticket)
	return provider.oauth.AuthCodeURL(proofs.state, oidc.Nonce(proofs.nonce), oauth2.S256ChallengeOption(proofs.verifier)), ticket, nil
}

// Return uses up the ticket, and says whom the provider's reply proves the browser to be.
func (p *Provider) Return(ctx context.Context, q postgres.Querier, ticket secret.Text, reply url.Values) (Trip, auth.Identity, error) {
	proofs := proofsOf(ticket)
	if ticket == "" || subtle.ConstantTimeCompare([]byte(reply.Get("state")), []byte(proofs.state)) != 1 {
		return Trip{}, auth.Identity{}, fault.Forbidden("this is not the sign-in that this browser last began; sign in again")
	}
	trip, err := takeTrip(ctx, q, ticket)
	if err != nil {
		return Trip{}, auth.Identity{}, err
	}
	if reply.Has("error") || reply.Get("code") == "" {
		return Trip{}, auth.Identity{}, fault.Forbidden("the identity provider did not sign you in, and said %.300q",
			cmp.Or(reply.Get("error_description"), reply.Get("error")))
	}
	identity, err := p.redeem(oidc.ClientContext(ctx, client), reply.Get("code"), proofs)
	return trip, identity, err
}

func (p *Provider) redeem(ctx context.Context, code string, proofs proofs) (auth.Identity, error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return auth.Identity{}, err
	}
	tokens, err := provider.oauth.Exchange(ctx, code, oauth2.VerifierOption(proofs.verifier))
	if err != nil {
		return auth.Identity{}, exchangeFailure(err)
	}
	signed, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: p.settings.ClientID}).Verify(ctx, signed)
	var said claims
	if err == nil {
		err = token.Claims(&said)
	}
	switch {
	case err != nil:
		return auth.Identity{}, fault.Forbidden("the identity provider's token is not valid (%.200s)", err.Error())
	case token.Nonce != proofs.nonce:
		return auth.Identity{}, fault.Forbidden("the identity provider's token has the nonce of another sign-in")
	case said.IssuedTo != "" && said.IssuedTo != p.settings.ClientID:
		return auth.Identity{}, fault.Forbidden("the identity provider's token was issued to another client")
	}
	if said.thin() && provider.UserInfoEndpoint() != "" {
		if err := said.complete(ctx, provider.Provider, tokens); err != nil {
			return auth.Identity{}, err
		}
	}
	if !said.verified() {
		return auth.Identity{}, fault.Forbidden("the identity provider did not give a verified email for you")
	}
	return auth.Identity{Issuer: p.settings.Issuer, Subject: token.Subject, Email: said.Email, Roles: p.settings.rolesOf(said.Groups)}, nil
}

// exchangeFailure leaves out the provider's own words, which may quote the client secret.
func exchangeFailure(err error) error {
	switch refusal, answered := errors.AsType[*oauth2.RetrieveError](err); {
	case !answered:
		return fmt.Errorf("%w: %.300s", ErrUnavailable, err.Error())
	case refusal.Response.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("%w: its token endpoint answered %d", ErrUnavailable, refusal.Response.StatusCode)
	case refusal.ErrorCode == "invalid_client", refusal.ErrorCode == "unauthorized_client":
		return fault.Forbidden("the identity provider refused HOOKLEDGER_OIDC_CLIENT_ID or HOOKLEDGER_OIDC_CLIENT_SECRET; tell whoever runs this server")
	default:
		return fault.Forbidden("the identity provider refused this sign-in's code (%.60q); sign in again", refusal.ErrorCode)
	}
}
