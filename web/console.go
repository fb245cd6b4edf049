// Package web serves the console. A handler reads the request, calls one package
// under internal, and renders a page from views.
//
// Start at routes.go, which lists each area's routes. A refund, for example, is
// a POST that serve admits, submit (form.go) guards against a double click, and
// refundEntry (ledger.go) passes to ledger.PostRefund. It ends in a redirect with
// a flash message (respond.go), or in the same form with the error (problems.go).
package web

import (
	"errors"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"
	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/sso"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/static"
	"github.com/hookledger/hookledger/views"
)

// Console holds what the pages need.
type Console struct {
	DB     *sqlx.DB
	Box    *secret.Box
	Intake *intake.Intake
	// PublicURL starts the links that the console hands out. If it is https, cookies are Secure.
	PublicURL string
	Log       *slog.Logger
	// Provider is nil without single sign-on.
	Provider *sso.Provider

	AllowPrivateDestinations bool

	needs func(href string) auth.Permission
}

// Mount adds the console's routes, and makes its "not found" page the engine's.
func (c *Console) Mount(engine *gin.Engine) {
	// People choose account IDs, and one may hold a slash.
	engine.UseRawPath = true
	// A provider that follows a redirect would mistake the console's 200 for an acknowledgement.
	engine.RedirectTrailingSlash = false
	engine.GET(static.Prefix+":file", secureHeaders, gin.WrapF(static.Serve))
	engine.GET("/favicon.ico", func(g *gin.Context) { g.Redirect(http.StatusFound, static.URL("favicon.svg")) })
	routes := c.Routes()
	c.needs = pagePermissions(routes)
	for _, route := range routes {
		engine.Handle(route.Method, route.Path, c.serve(route, route.formPageIn(routes)))
	}
	engine.NoRoute(c.NotFound())
}

// NotFound answers a path that has no route with a 404, whoever asks and by whatever method.
func (c *Console) NotFound() gin.HandlerFunc {
	return func(g *gin.Context) {
		r := c.begin(g, Route{})
		// Who is asking only chooses the frame of the page.
		_ = r.identify()
		r.fail(fault.NotFound("there is no page at %.80q", r.http.URL.Path))
	}
}

func (c *Console) begin(g *gin.Context, route Route) *request {
	secureHeaders(g)
	g.Header("Cache-Control", "no-store")
	ctx := audit.WithClient(g.Request.Context(), g.ClientIP())
	return &request{console: c, gin: g, http: g.Request, ctx: ctx, route: route, frame: views.Frame{URL: g.Request.URL, Needs: c.needs}}
}

func (c *Console) serve(route Route, formPage *Route) gin.HandlerFunc {
	origins := http.NewCrossOriginProtection()
	if public, err := url.Parse(c.PublicURL); err == nil {
		// For a proxy that rewrites Host. A URL that is no origin just adds no exception.
		_ = origins.AddTrustedOrigin(public.Scheme + "://" + public.Host)
	}
	return func(g *gin.Context) {
		r := c.begin(g, route)
		defer r.release()
		err := r.admit(route, origins)
		switch posted := r.posted(); {
		case posted && errors.Is(err, errSignedOut):
			err = r.repeatSignedOut()
		case posted && err == nil:
			err = r.submit(formPage)
		case err == nil:
			err = route.handle(r)
		}
		if err != nil {
			r.fail(err)
		}
	}
}

// admit finds the caller and checks that they may use the route. No body is read before it has.
func (r *request) admit(route Route, origins *http.CrossOriginProtection) error {
	if origins.Check(r.http) != nil {
		return fault.Forbidden("this form was sent from another site, so nothing was done")
	}
	if route.Permission == Public {
		return nil
	}
	if err := r.identify(); err != nil {
		return err
	}
	if r.caller.MustEnrol && !route.needsNoCodes {
		return errMustEnrol
	}
	return r.caller.Require(route.Permission)
}

func (r *request) identify() error {
	token := r.cookie(sessionCookie)
	if token == "" {
		return errSignedOut
	}
	caller, err := auth.BySession(r.ctx, r.console.DB, token)
	if errors.Is(err, auth.ErrUnauthenticated) {
		return errSignedOut
	}
	if err != nil {
		return err
	}
	r.caller, r.actor = caller, caller.Actor
	if !caller.MustEnrol {
		r.frame.Caller = caller
	}
	return nil
}

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func secureHeaders(g *gin.Context) {
	g.Header("Content-Security-Policy", contentSecurityPolicy)
	g.Header("X-Content-Type-Options", "nosniff")
	g.Header("X-Frame-Options", "DENY")
	// Our URLs hold phone numbers and one-time tokens.
	g.Header("Referrer-Policy", "same-origin")
	g.Header("Cross-Origin-Resource-Policy", "same-origin")
}
