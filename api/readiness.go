package api

import (
	"github.com/hookledger/hookledger/internal/assure/readiness"
	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func readinessRoutes() []route {
	return []route{
		get("/sources/:name/readiness", auth.Read, getReadiness),
	}
}

type readinessReply struct {
	Ready         bool                 `json:"ready"`
	Smoke         readiness.SmokeState `json:"smoke"`
	OpenIncidents int                  `json:"open_incidents"`
	Answers       []answerReply        `json:"answers"`
}

type answerReply struct {
	Question string       `json:"question"`
	Yes      bool         `json:"yes"`
	Evidence []proofReply `json:"evidence"`
}

type proofReply struct {
	Holds    bool           `json:"holds"`
	Text     string         `json:"text"`
	Run      smoke.ID       `json:"run,omitempty"`
	Delivery ident.Delivery `json:"delivery,omitempty"`
}

func presentAnswer(a readiness.Answer) answerReply {
	return answerReply{a.Question, a.Yes, each(a.Proofs, func(p readiness.Proof) proofReply { return proofReply{p.Holds, p.Text, p.Run, p.Delivery} })}
}

func getReadiness(c *call) (readinessReply, error) {
	report, err := readiness.Of(c.ctx, c.DB, c.PublicURL, c.source())
	return readinessReply{report.Ready(), report.Smoke, report.OpenIncidents, each(report.Answers, presentAnswer)}, err
}
