package api

import (
	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/fault"
)

func verifyRoutes() []route {
	return []route{
		post("/verify", auth.ManageAccounts, verifyBooks),
		get("/verify", auth.Read, getLatestCheck),
	}
}

type checkReply struct {
	ID         verify.CheckID `json:"id"`
	Clean      bool           `json:"clean"`
	Entries    int64          `json:"entries"`
	Messages   int64          `json:"messages"`
	Findings   []findingReply `json:"findings"`
	Unlisted   int64          `json:"unlisted"`
	Actor      audit.Actor    `json:"actor"`
	FinishedAt instant        `json:"finished_at"`
}

type findingReply struct {
	Rule    verify.Rule `json:"rule"`
	Subject string      `json:"subject"`
	Account optional    `json:"account"`
	Detail  string      `json:"detail"`
}

func presentCheck(check verify.Check) checkReply {
	findings := each(check.Findings.V, func(f verify.Finding) findingReply {
		return findingReply{f.Rule, f.Subject, optional(f.Account), f.Detail}
	})
	return checkReply{check.ID, check.Clean(), check.Entries, check.Messages, findings, check.Unlisted(), check.Actor, instant(check.FinishedAt)}
}

func verifyBooks(c *call, _ none) (checkReply, error) {
	check, err := verify.Run(c.ctx, c.DB, c.actor)
	return presentCheck(check), err
}

func getLatestCheck(c *call) (*checkReply, error) {
	check, err := verify.Latest(c.ctx, c.DB)
	if err == nil && check == nil {
		err = fault.NotFound("the books have not been checked yet; POST here to check them")
	}
	return ifAny(check, presentCheck), err
}
