package web

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/monthend/period"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) periodRoutes() []Route {
	return slices.Concat(
		[]Route{
			get("/close", auth.ManageAccounts, c.closePage),
			post("/close", auth.ManageAccounts, c.closePeriod).from("/close"),
			get("/close/late", auth.ManageAccounts, c.latePage),
			get("/close/costs", auth.ManageAccounts, c.costsSince),
		},
		exports("/close/accounts", auth.ManageAccounts, c.exportReport("accounts", period.Report.ExportAccounts)),
		exports("/close/totals", auth.ManageAccounts, c.exportReport("totals", period.Report.ExportTotals)),
		exports("/close/journal", auth.ManageAccounts, c.exportReport("journal", period.Report.ExportJournal)),
		exports("/close/late", auth.ManageAccounts, c.exportLate),
	)
}

// period reads the period and page in the URL.
func (r *request) period() (query.Window, query.Page, error) {
	reader := r.query()
	window, page := period.ParseWindow(reader), reader.Page()
	return window, page, reader.Done()
}

func (c *Console) closePage(r *request) error {
	window, page, err := r.period()
	if err != nil || window.From.IsZero() {
		kept, keptErr := period.Latest(r.ctx, c.DB)
		return r.showFiltered(views.ClosePage(kept, time.Now()), cmp.Or(keptErr, err))
	}
	report, err := period.Review(r.ctx, c.DB, window)
	if err != nil {
		return err
	}
	lines, err := report.Page(page)
	if err != nil {
		return err
	}
	return r.show(views.ReportPage(report, lines))
}

func (c *Console) closePeriod(r *request) error {
	window, _, err := r.period()
	if err != nil {
		return err
	}
	if _, err := period.Close(r.ctx, c.DB, r.actor, window); err != nil {
		return err
	}
	return r.done(views.URL("/close", "from", views.Stamp(window.From), "to", views.Stamp(window.To)), "The period is closed.")
}

func (c *Console) report(r *request) (period.Report, error) {
	window, _, err := r.period()
	if err != nil {
		return period.Report{}, err
	}
	return period.Read(r.ctx, c.DB, window)
}

func (c *Console) costsSince(r *request) error {
	kept, err := c.report(r)
	if err != nil {
		return err
	}
	current, err := period.Current(r.ctx, c.DB, kept.Window())
	if err != nil {
		return err
	}
	return r.showFragment("Costs reported since the close", views.CostsSince(kept.Totals(), current.Totals()))
}

func (c *Console) latePage(r *request) error {
	window, page, err := r.period()
	if err = cmp.Or(err, window.RequireBounds()); err != nil {
		return err
	}
	late, err := period.ListLate(r.ctx, c.DB, window, page)
	if err != nil {
		return err
	}
	return r.show(views.LatePostingsPage(window, late))
}

func periodFileName(what string, window query.Window, format sheet.Format) string {
	return "close-" + what + window.From.Format("-20060102") + window.To.Format("-20060102") + format.Extension()
}

func (c *Console) exportReport(what string, write func(period.Report, io.Writer, sheet.Format) error) func(*request, sheet.Format) error {
	return func(r *request, format sheet.Format) error {
		report, err := c.report(r)
		if err != nil {
			return err
		}
		return r.export(periodFileName(what, report.Window(), format), format, func(out io.Writer) error {
			return write(report, out, format)
		})
	}
}

func (c *Console) exportLate(r *request, format sheet.Format) error {
	window, _, err := r.period()
	if err = cmp.Or(err, window.RequireBounds()); err != nil {
		return err
	}
	return r.export(periodFileName("late", window, format), format, func(out io.Writer) error {
		return period.ExportLate(r.ctx, c.DB, out, format, window)
	})
}
