package api

import (
	"github.com/hookledger/hookledger/internal/assure/review"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func reviewRoutes() []route {
	return []route{
		listBy("/reviews", auth.ManageAccounts, review.ParseFilter, listReviews, presentReview),
		get("/reviews/:id", auth.ManageAccounts, getReview),
		post("/reviews/:id/approve", auth.ManageAccounts, approveReview),
		get("/thresholds", auth.ManageAccounts, listThresholds),
		post("/thresholds", auth.ManageAccounts, setThreshold),
	}
}

type reviewReply struct {
	ID         review.ID      `json:"id"`
	State      review.State   `json:"state"`
	Account    ident.Account  `json:"account"`
	Month      string         `json:"month"`
	Currency   money.Currency `json:"currency"`
	Threshold  money.Amount   `json:"threshold"`
	Debited    money.Amount   `json:"debited"`
	ApprovedBy optional       `json:"approved_by"`
	Reason     optional       `json:"reason"`
	OpenedAt   instant        `json:"opened_at"`
	ApprovedAt *instant       `json:"approved_at"`
}

func presentReview(r review.Review) reviewReply {
	return reviewReply{
		ID: r.ID, State: r.State, Account: r.Account, Month: r.Month.UTC().Format("2006-01"), Currency: r.Currency,
		Threshold: r.Threshold, Debited: r.Debited, ApprovedBy: optional(r.ApprovedBy), Reason: optional(r.Reason),
		OpenedAt: instant(r.OpenedAt), ApprovedAt: (*instant)(r.ApprovedAt),
	}
}

func listReviews(c *call, filter review.Filter, page query.Page) (query.List[review.Review], error) {
	return review.List(c.ctx, c.DB, filter, page)
}

type reviewCaseReply struct {
	reviewReply
	Blockers []string `json:"blockers"`
}

func getReview(c *call) (reviewCaseReply, error) {
	found, err := review.Describe(c.ctx, c.DB, c.PublicURL, idOf[review.ID](c))
	return reviewCaseReply{presentReview(found.Review), each(found.Blockers, func(b review.Blocker) string { return b.Text })}, err
}

func approveReview(c *call, body reasonBody) (reviewReply, error) {
	approved, err := review.Approve(c.ctx, c.DB, c.actor, c.PublicURL, idOf[review.ID](c), body.Reason)
	return presentReview(approved), err
}

type thresholdReply struct {
	Currency money.Currency `json:"currency"`
	Amount   *money.Amount  `json:"amount"`
	Percent  int            `json:"percent"`
	OpensAt  *money.Amount  `json:"opens_at"`
}

func presentThreshold(t review.Threshold) thresholdReply { return thresholdReply(t) }

func listThresholds(c *call) (listReply[thresholdReply], error) {
	thresholds, err := review.Thresholds(c.ctx, c.DB)
	return whole(thresholds, presentThreshold), err
}

type thresholdBody struct {
	Currency string  `json:"currency"`
	Amount   numeral `json:"amount"`
	Percent  numeral `json:"percent"`
}

// setThreshold answers from the list, which also works out where a review opens.
func setThreshold(c *call, body thresholdBody) (thresholdReply, error) {
	set, err := review.SetThreshold(c.ctx, c.DB, c.actor, review.ThresholdForm{Currency: body.Currency, Amount: string(body.Amount), Percent: string(body.Percent)})
	if err != nil {
		return thresholdReply{}, err
	}
	thresholds, err := review.Thresholds(c.ctx, c.DB)
	for _, listed := range thresholds {
		if listed.Currency == set.Currency {
			set = listed
		}
	}
	return presentThreshold(set), err
}
