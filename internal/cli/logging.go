package cli

import (
	"crypto/rand"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
)

// logRequests gives each request an ID and one line. The line names the route
// and never the path or query, which hold phone numbers and one-time tokens.
func logRequests(log *slog.Logger) gin.HandlerFunc {
	return func(g *gin.Context) {
		started, id := time.Now(), strings.ToLower(rand.Text())
		g.Header("X-Request-Id", id)
		defer func() {
			cause := recover()
			if cause == nil {
				return
			}
			if cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it this way too.
				log.Error("panic", "request_id", id, "route", g.FullPath(), "cause", cause, "stack", string(debug.Stack()))
				if !g.Writer.Written() {
					g.AbortWithStatus(http.StatusInternalServerError)
					return
				}
			}
			// Cutting the connection is what makes half a download visibly fail.
			panic(http.ErrAbortHandler)
		}()
		g.Next()

		level := levelOf(g)
		if !log.Enabled(g.Request.Context(), level) {
			return
		}
		line := []slog.Attr{
			slog.String("request_id", id), slog.String("method", g.Request.Method), slog.String("route", g.FullPath()),
			slog.Int("status", g.Writer.Status()), slog.Int64("duration_ms", time.Since(started).Milliseconds()),
		}
		if outcome := g.Writer.Header().Get("Hookledger-Outcome"); outcome != "" {
			line = append(line, slog.String("source", g.Param("source")), slog.String("outcome", outcome))
		}
		if failure := g.Errors.Last(); failure != nil {
			line = append(line, slog.String("error", failure.Error()))
		}
		log.LogAttrs(g.Request.Context(), level, "request", line...)
	}
}

// levelOf keeps out of the usual log reads, and what comes with every message: quotes, reservations and webhooks.
func levelOf(g *gin.Context) slog.Level {
	switch path := g.Request.URL.Path; {
	case len(g.Errors) > 0:
		return slog.LevelError
	case g.Request.Method == http.MethodGet, strings.HasPrefix(path, "/webhooks/"), strings.HasPrefix(path, "/api/v1/reservations"), path == "/api/v1/quotes":
		return slog.LevelDebug
	default:
		return slog.LevelInfo
	}
}
