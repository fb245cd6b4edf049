package sso

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// Settings name the provider. With none of them set, there is no single sign-on.
type Settings struct {
	Issuer       string      `env:"HOOKLEDGER_OIDC_ISSUER" placeholder:"URL" help:"The OpenID Connect provider for single sign-on."`
	ClientID     string      `env:"HOOKLEDGER_OIDC_CLIENT_ID" placeholder:"ID" help:"Hookledger's client ID at that provider."`
	ClientSecret secret.Text `env:"HOOKLEDGER_OIDC_CLIENT_SECRET" placeholder:"SECRET" help:"Hookledger's client secret at that provider."`
	Roles        string      `env:"HOOKLEDGER_OIDC_ROLES" placeholder:"GROUP=ROLE,..." help:"The role that each of the provider's groups gives."`
}

// Check names the first setting that is missing or wrong. It does not call the provider.
func (s Settings) Check() error {
	if s == (Settings{}) {
		return nil
	}
	for _, setting := range [][2]string{{"ISSUER", s.Issuer}, {"CLIENT_ID", s.ClientID}, {"CLIENT_SECRET", s.ClientSecret.Reveal()}, {"ROLES", s.Roles}} {
		if strings.TrimSpace(setting[1]) == "" {
			return fmt.Errorf("HOOKLEDGER_OIDC_%s is required for single sign-on; set it, or unset the other HOOKLEDGER_OIDC_ variables", setting[0])
		}
	}
	if !private(s.Issuer) || strings.ContainsAny(s.Issuer, "?#") {
		return errors.New("HOOKLEDGER_OIDC_ISSUER must be an https URL with no query, such as https://login.example.com; http is for loopback only")
	}
	if strings.Contains(s.Issuer, "/.well-known/") {
		return errors.New("HOOKLEDGER_OIDC_ISSUER must be the issuer itself, without /.well-known/openid-configuration")
	}
	for _, grant := range s.grants() {
		if grant.group == "" || !auth.StaffRoles.Has(grant.role) {
			return fmt.Errorf("HOOKLEDGER_OIDC_ROLES holds %.80q, which is not GROUP=ROLE with a role from %s", grant.written, auth.StaffRoles)
		}
	}
	return nil
}

// private reports a URL whose traffic nobody on the way can read or change.
func private(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.User != nil {
		return false
	}
	loopback := parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback()
	return parsed.Scheme == "https" || (parsed.Scheme == "http" && loopback)
}

type grant struct {
	written, group string
	role           auth.Role
}

func (s Settings) grants() (grants []grant) {
	for written := range strings.SplitSeq(s.Roles, ",") {
		// A group's name may hold an equals sign, and a role's does not.
		at := strings.LastIndex(written, "=")
		role := strings.ToLower(strings.TrimSpace(written[at+1:]))
		grants = append(grants, grant{written, strings.TrimSpace(written[:max(at, 0)]), auth.Role(role)})
	}
	return grants
}

func (s Settings) rolesOf(groups []string) (roles auth.Roles) {
	for _, grant := range s.grants() {
		if slices.Contains(groups, grant.group) {
			roles = append(roles, grant.role)
		}
	}
	return roles
}
