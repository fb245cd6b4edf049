package web

import (
	"io"

	"github.com/a-h/templ"

	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) paymentRoutes() []Route {
	return append(exports("/payments", auth.Export, c.exportPayments),
		get("/payments", auth.Read, c.paymentsPage),
		get("/payments/:id", auth.Read, c.paymentPage),
		post("/payments/:id/correct", auth.MoveMoney, withReason(intake.PostDifference, "The difference is posted.")).from("/payments/:id"),
		post("/payments/:id/leave", auth.MoveMoney, withReason(intake.LeaveDifference, "The credit stays as it is.")).from("/payments/:id"),
	)
}

func (c *Console) paymentsPage(r *request) error {
	differing, err := payment.CountDiffering(r.ctx, c.DB)
	if err != nil {
		return err
	}
	return listPage(payment.ParseFilter, payment.List, func(list query.List[payment.Payment]) templ.Component { return views.PaymentsPage(list, differing) })(r)
}

func (c *Console) paymentPage(r *request) error {
	found, err := payment.Describe(r.ctx, c.DB, r.param("id"))
	if err != nil {
		return err
	}
	answer, err := story.OfPayment(r.ctx, c.DB, found.Payment)
	if err != nil {
		return err
	}
	return r.show(views.PaymentPage(found, answer))
}

func (c *Console) exportPayments(r *request, format sheet.Format) error {
	filter, err := wholeFilter(r, payment.ParseFilter)
	if err != nil {
		return err
	}
	return r.downloadSheet("payments", format, func(out io.Writer) error { return payment.Export(r.ctx, c.DB, out, format, filter) })
}
