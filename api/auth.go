package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// authorize checks the key and its permission, and then serves the route. A customer's key never reaches
// a staff handler, so a field that is added for staff cannot leak.
func (a *API) authorize(staff route, customers []route) gin.HandlerFunc {
	own := slices.IndexFunc(customers, func(r route) bool { return r.method == staff.method && r.path == staff.path })
	return func(g *gin.Context) {
		g.Header("Cache-Control", "no-store")
		g.Header("X-Content-Type-Options", "nosniff")
		caller, err := a.authenticate(g.Request)
		if err != nil {
			a.fail(g, err)
			return
		}
		chosen := staff
		if caller.IsCustomer() && own >= 0 {
			chosen = customers[own]
		}
		if err = caller.Require(chosen.permission); err == nil {
			err = checkParams(g.Params)
		}
		if err == nil {
			err = chosen.serve(&call{a, audit.WithClient(g.Request.Context(), g.ClientIP()), g, caller, caller.Actor, g.Writer, chosen.status})
		}
		if err != nil {
			a.fail(g, err)
		}
	}
}

func (a *API) authenticate(r *http.Request) (auth.Caller, error) {
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return auth.Caller{}, auth.ErrUnauthenticated
	}
	return a.keys.Check(r.Context(), a.DB, secret.Text(strings.TrimSpace(key)))
}

// recheckKey checks the key again. A key that was disabled while its body was arriving must not create another.
func (c *call) recheckKey(permission auth.Permission) error {
	caller, err := c.authenticate(c.gin.Request)
	if err != nil {
		return err
	}
	return caller.Require(permission)
}
