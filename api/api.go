// Package api serves the webhook endpoint, the JSON API and the health checks.
//
// To add an operation, add a line to its area's routes, write its handler, and describe it in openapi.yaml:
//
//	get("/accounts/:id", auth.Read, getAccount)
//
// A handler calls a function under internal and returns a reply struct. routes.go parses the query and the body,
// and problem.go turns an error into a status. Fields are documented in openapi.yaml, which tests compare with the routes.
package api

import (
	"context"
	_ "embed"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// API holds what the handlers need.
type API struct {
	DB        *sqlx.DB
	Box       *secret.Box
	Intake    *intake.Intake
	PublicURL string
	Log       *slog.Logger

	AllowPrivateDestinations bool
	// Metrics answers GET /metrics, once the caller's key has been checked.
	Metrics http.Handler
	// Ready returns why the server should get no traffic, if it should not.
	Ready func(context.Context) error
	// Refused is called for each webhook that could not be stored.
	Refused func(cause error)

	routes []route
	keys   auth.KeyChecker
}

// Mount adds the routes.
func (a *API) Mount(engine *gin.Engine) {
	a.mountWebhooks(engine)
	checks := []string{http.MethodGet, http.MethodHead}
	engine.Match(checks, "/healthz", func(g *gin.Context) { g.String(http.StatusOK, "alive\n") })
	engine.Match(checks, "/readyz", a.ready)
	engine.GET("/metrics", a.metrics(&scrapers{}))
	engine.GET(prefix+"/openapi.yaml", func(g *gin.Context) { g.Data(http.StatusOK, "application/yaml", description) })
	customers := customerRoutes()
	a.routes = staffRoutes()
	for _, staff := range a.routes {
		engine.Handle(staff.method, prefix+staff.path, a.authorize(staff, customers))
	}
}

//go:embed openapi.yaml
var description []byte

// NotFound answers a path under /api that has no route.
func (a *API) NotFound(g *gin.Context) {
	var methods []string
	for _, known := range a.routes {
		if known.matches(g.Request.URL.Path) && !slices.Contains(methods, known.method) {
			methods = append(methods, known.method)
		}
	}
	if allowed := strings.Join(methods, ", "); allowed != "" {
		g.Header("Allow", allowed)
		writeProblem(g, http.StatusMethodNotAllowed, "this path takes "+allowed)
		return
	}
	writeProblem(g, http.StatusNotFound, "there is no such route; /api/v1/openapi.yaml lists them")
}

// A load balancer gives up on a check after a few seconds.
const readyWithin = 2 * time.Second

func (a *API) ready(g *gin.Context) {
	ctx, cancel := context.WithTimeout(g.Request.Context(), readyWithin)
	defer cancel()
	if err := a.Ready(ctx); err != nil {
		writeProblem(g, http.StatusServiceUnavailable, err.Error())
		return
	}
	g.String(http.StatusOK, "ready\n")
}
