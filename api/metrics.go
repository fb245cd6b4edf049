package api

import (
	"context"
	"crypto/sha256"
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Well inside the ten seconds that Prometheus gives a scrape.
const scrapeKeyWithin = 2 * time.Second

// scrapers remembers, by hash, the keys whose last check on /metrics passed. Metrics matter
// most while the database is down, and that is when no key can be checked.
type scrapers struct{ passed sync.Map }

func (a *API) metrics(known *scrapers) gin.HandlerFunc {
	return func(g *gin.Context) {
		g.Header("Cache-Control", "no-store")
		hash := sha256.Sum256([]byte(g.GetHeader("Authorization")))
		switch err := a.checkScraper(g.Request); {
		case err == nil:
			known.passed.Store(hash, true)
		case !postgres.Unavailable(err):
			known.passed.Delete(hash)
			a.fail(g, err)
			return
		default:
			if _, passed := known.passed.Load(hash); !passed {
				a.fail(g, err)
				return
			}
		}
		a.Metrics.ServeHTTP(g.Writer, g.Request)
	}
}

func (a *API) checkScraper(r *http.Request) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), scrapeKeyWithin)
	defer cancel()
	caller, err := a.authenticate(r.WithContext(ctx))
	if err != nil {
		return err
	}
	return caller.Require(auth.Read)
}
