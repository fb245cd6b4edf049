package sso

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// claims are what the provider says of a person.
// Entra ID's token has no groups past 200 of them. authentik's email_verified is false by default since 2025.10.
type claims struct {
	Subject       string `json:"sub"`
	IssuedTo      string `json:"azp"`
	Email         string `json:"email"`
	EmailVerified *flag  `json:"email_verified"`
	// Entra ID has no email_verified. This says that the owner of the email's domain vouches for it.
	DomainVerified *flag `json:"xms_edov"`
	Groups         names `json:"groups"`
}

func (c claims) verdict() *flag {
	if c.EmailVerified != nil {
		return c.EmailVerified
	}
	return c.DomainVerified
}

func (c claims) verified() bool { return c.Email != "" && c.verdict() != nil && bool(*c.verdict()) }

// thin reports a token that leaves claims to the userinfo endpoint, as Okta's does.
func (c claims) thin() bool { return c.Email == "" || c.verdict() == nil || c.Groups == nil }

// complete fills in what the token left out, and overrules nothing in it.
func (c *claims) complete(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token) error {
	var more claims
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err == nil {
		err = info.Claims(&more)
	}
	if err != nil || more.Subject != c.Subject {
		return fault.Forbidden("the identity provider's token lacks your groups or a verified email, and its userinfo endpoint did not give them")
	}
	if c.Email == "" {
		c.Email = more.Email
	}
	if c.verdict() == nil && strings.EqualFold(c.Email, more.Email) {
		c.EmailVerified = more.EmailVerified
	}
	if c.Groups == nil {
		c.Groups = more.Groups
	}
	return nil
}

// flag is a boolean that some providers write as text.
type flag bool

func (f *flag) UnmarshalJSON(raw []byte) error {
	*f = flag(slices.Contains([]string{`true`, `"true"`, `"1"`}, strings.ToLower(string(raw))))
	return nil
}

// names is a list that some providers write as text when it has one item.
type names []string

func (n *names) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		raw = slices.Concat([]byte("["), raw, []byte("]"))
	}
	return json.Unmarshal(raw, (*[]string)(n))
}
