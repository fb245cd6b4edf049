package api

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// problem is an RFC 9457 problem document.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	Field  string `json:"field,omitempty"`
	Reason string `json:"reason,omitempty"`
}

var faultStatuses = map[fault.Kind]int{
	fault.KindInvalid:   http.StatusUnprocessableEntity,
	fault.KindNotFound:  http.StatusNotFound,
	fault.KindConflict:  http.StatusConflict,
	fault.KindGone:      http.StatusGone,
	fault.KindForbidden: http.StatusForbidden,
	fault.KindTooLarge:  http.StatusRequestEntityTooLarge,
	fault.KindUnfunded:  http.StatusPaymentRequired,
}

// unreadable is a request that could not be parsed at all, so that no field is at fault.
type unreadable string

func (u unreadable) Error() string { return string(u) }

// fail is the one place where an error becomes a status.
func (a *API) fail(g *gin.Context, err error) {
	if g.Writer.Written() {
		// Cutting the connection is what makes half a download visibly fail.
		a.Log.Warn("a download was cut short", "route", g.FullPath(), "error", err)
		panic(http.ErrAbortHandler)
	}
	g.Header("Content-Disposition", "")
	if errors.Is(err, auth.ErrUnauthenticated) {
		g.Header("WWW-Authenticate", `Bearer realm="hookledger"`)
		writeProblem(g, http.StatusUnauthorized, "send a valid API key in the header Authorization: Bearer KEY")
		return
	}
	if cause, ok := errors.AsType[unreadable](err); ok {
		writeProblem(g, http.StatusBadRequest, cause.Error())
		return
	}
	if known := fault.As(err); known != nil {
		problem{Status: faultStatuses[known.Kind], Detail: known.Error(), Field: known.Field, Reason: known.Reason}.write(g)
		return
	}
	_ = g.Error(err)
	if postgres.Unavailable(err) || errors.Is(err, intake.ErrUnavailable) {
		writeProblem(g, http.StatusServiceUnavailable, "the database is not answering; try again")
		return
	}
	writeProblem(g, http.StatusInternalServerError, "something went wrong on our side; the server's log has this request's ID")
}

func writeProblem(g *gin.Context, status int, detail string) {
	problem{Status: status, Detail: detail}.write(g)
}

const retryAfterSeconds = "2"

func (p problem) write(g *gin.Context) {
	p.Type, p.Title = "about:blank", http.StatusText(p.Status)
	if p.Status == http.StatusServiceUnavailable {
		g.Header("Retry-After", retryAfterSeconds)
	}
	g.Header("Content-Type", "application/problem+json")
	g.AbortWithStatusJSON(p.Status, p)
}
