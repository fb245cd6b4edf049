package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/hookledger/hookledger/internal/platform/sso"
)

// SignInOptions configure how a server identifies a client: by its address and by single sign-on.
type SignInOptions struct {
	TrustedProxies string `env:"HOOKLEDGER_TRUSTED_PROXIES" placeholder:"NETWORKS" help:"Proxies whose X-Forwarded-For is trusted: addresses or networks separated by commas, or \"none\". Default: loopback."`

	OIDC sso.Settings `embed:"" prefix:"oidc-"`
}

func (o SignInOptions) check() error { return cmp.Or(o.trustProxies(gin.New()), o.OIDC.Check()) }

func (o SignInOptions) trustProxies(engine *gin.Engine) error {
	// A proxy passes on any other header just as the client wrote it.
	engine.RemoteIPHeaders = []string{"X-Forwarded-For"}
	var networks []string
	if o.TrustedProxies != "none" {
		networks = strings.Fields(strings.ReplaceAll(cmp.Or(o.TrustedProxies, "127.0.0.0/8,::1"), ",", " "))
	}
	if err := engine.SetTrustedProxies(networks); err != nil {
		return fmt.Errorf("HOOKLEDGER_TRUSTED_PROXIES must list addresses or networks, such as 10.0.0.0/8,192.0.2.7, or be none (%w)", err)
	}
	return nil
}
