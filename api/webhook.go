package api

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func (a *API) mountWebhooks(engine *gin.Engine) {
	bodies := &bodyBudget{}
	engine.POST("/webhooks/:source", func(g *gin.Context) { a.receive(g, bodies) })
	engine.GET("/webhooks/:source", func(g *gin.Context) {
		switch isEvent, err := a.Intake.TakesGET(g.Request.Context(), ident.Source(g.Param("source"))); {
		case err != nil:
			a.refuseWebhook(g, err)
		case isEvent:
			a.receive(g, bodies)
		default:
			a.handshake(g)
		}
	})
}

func (a *API) receive(g *gin.Context, bodies *bodyBudget) {
	body, err := bodies.read(g.Writer, g.Request)
	defer bodies.release(body)
	var receipt intake.Receipt
	if err == nil {
		receipt, err = a.Intake.Receive(intake.Inbound{
			Source: ident.Source(g.Param("source")), Target: g.Request.URL.RequestURI(), Header: g.Request.Header, Body: body,
		})
	}
	if err != nil {
		a.refuseWebhook(g, err)
		return
	}
	reply(g, receipt)
}

func (a *API) refuseWebhook(g *gin.Context, err error) {
	switch {
	case errors.Is(err, intake.ErrChallenge):
		g.Header("WWW-Authenticate", `Basic realm="hookledger"`)
		writeProblem(g, http.StatusUnauthorized, err.Error())
	case errors.Is(err, errBodyCutShort):
		writeProblem(g, http.StatusBadRequest, err.Error())
	case errors.Is(err, errTooManyBytes):
		a.Refused(err)
		writeProblem(g, http.StatusServiceUnavailable, err.Error())
	case fault.As(err) != nil:
		a.fail(g, err)
	default:
		// Whatever the internal error, the sender must retry.
		_ = g.Error(err)
		a.Refused(err)
		writeProblem(g, http.StatusServiceUnavailable, "the event could not be stored just now; send it again")
	}
}

// eventReply is what a sender learns of one event.
type eventReply struct {
	Outcome  event.Outcome  `json:"outcome"`
	Signal   event.Signal   `json:"signal,omitempty"`
	Event    ident.Event    `json:"event,omitempty"`
	Delivery ident.Delivery `json:"delivery,omitempty"`
	Reason   event.Reason   `json:"reason,omitempty"`
	Detail   string         `json:"detail,omitempty"`
}

func reply(g *gin.Context, receipt intake.Receipt) {
	replies := make([]eventReply, len(receipt.Results))
	for i, result := range receipt.Results {
		replies[i] = eventReply{result.Outcome, result.Signal, result.Event, result.ID, result.Reason, result.Detail}
		if result.Outcome == event.RejectedSignature {
			// Why a signature failed would help a forger. Staff find it on the delivery's page.
			replies[i].Reason, replies[i].Detail = "", ""
		}
	}
	status := receipt.Status()
	if status == http.StatusServiceUnavailable {
		g.Header("Retry-After", retryAfterSeconds)
	}
	if g.Request.Method == http.MethodGet {
		g.Header("Cache-Control", "no-store")
	}
	if len(replies) == 1 {
		g.Header("Hookledger-Outcome", string(replies[0].Outcome))
	}
	switch body := receipt.Body(); {
	case body != nil:
		plainText(g, *body)
	case len(replies) == 1:
		g.JSON(status, replies[0])
	default:
		g.JSON(status, struct {
			Events []eventReply `json:"events"`
		}{replies})
	}
}

func plainText(g *gin.Context, body string) {
	g.Header("X-Content-Type-Options", "nosniff")
	g.Data(http.StatusOK, "text/plain; charset=utf-8", []byte(body))
}

func (a *API) handshake(g *gin.Context) {
	answer, err := a.Intake.Handshake(g.Request.Context(), ident.Source(g.Param("source")), g.Request.URL.Query())
	if fault.Is(err, fault.KindInvalid) {
		g.Header("Allow", http.MethodPost)
		writeProblem(g, http.StatusMethodNotAllowed, err.Error())
		return
	} else if err != nil {
		a.fail(g, err)
		return
	}
	plainText(g, answer)
}
