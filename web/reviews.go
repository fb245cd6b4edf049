package web

import (
	"context"

	"github.com/hookledger/hookledger/internal/assure/review"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) reviewRoutes() []Route {
	return []Route{
		get("/reviews", auth.ManageAccounts, c.reviewsPage),
		post("/reviews/thresholds", auth.ManageAccounts, c.setReviewThreshold).from("/reviews"),
		get("/reviews/:id", auth.ManageAccounts, c.reviewPage),
		post("/reviews/:id/approve", auth.ManageAccounts, c.approveReview).from("/reviews/:id"),
	}
}

func (c *Console) reviewsPage(r *request) error {
	thresholds, err := review.Thresholds(r.ctx, c.DB)
	if err != nil {
		return err
	}
	list, err := listed(r, review.ParseFilter,
		func(ctx context.Context, _ postgres.Querier, filter review.Filter, page query.Page) (query.List[review.Review], error) {
			return review.List(ctx, c.DB, filter, page)
		})
	return r.showFiltered(views.ReviewsPage(list, thresholds), err)
}

func (c *Console) setReviewThreshold(r *request) error {
	form := review.ThresholdForm{Currency: r.field("currency"), Amount: r.field("amount"), Percent: r.field("percent")}
	set, err := review.SetThreshold(r.ctx, c.DB, r.actor, form)
	if err != nil {
		return err
	}
	return r.done("/reviews", "Reviews now open at %d%% of %s %s.", set.Percent, set.Currency, set.Amount)
}

func (c *Console) reviewPage(r *request) error {
	found, err := review.Describe(r.ctx, c.DB, c.PublicURL, review.ID(r.param("id")))
	if err != nil {
		return err
	}
	return r.show(views.ReviewPage(found))
}

func (c *Console) approveReview(r *request) error {
	approved, err := review.Approve(r.ctx, c.DB, r.actor, c.PublicURL, review.ID(r.param("id")), r.field("reason"))
	if err != nil {
		return err
	}
	return r.done(views.Path("/reviews", approved.ID), "The review is approved.")
}
