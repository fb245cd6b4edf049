package api

import (
	"github.com/hookledger/hookledger/internal/monthend/movein"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/internal/value/money"
)

func importRoutes() []route {
	return []route{
		postFile("/settled/import", auth.ManageAccounts, parsePreview, moveIn(movein.Settled)),
		postFile("/accounts/import", auth.ManageAccounts, parsePreview, moveIn(movein.Accounts)),
		postFile("/adjustments/import", auth.MoveMoney, parsePreview, moveIn(movein.Adjustments)),
	}
}

type importReply struct {
	Preview        bool         `json:"preview"`
	Rows           int          `json:"rows"`
	New            int          `json:"new"`
	Unchanged      int          `json:"unchanged"`
	Repeated       int          `json:"repeated"`
	Totals         money.Totals `json:"totals"`
	Posted         money.Totals `json:"posted"`
	AlreadyPosted  int          `json:"already_posted"`
	Incidents      int          `json:"incidents"`
	IgnoredColumns []string     `json:"ignored_columns"`
	PassedOver     []string     `json:"passed_over"`
}

func moveIn(kind movein.Kind) func(*call, bool, *upload.File) (importReply, error) {
	return func(c *call, preview bool, file *upload.File) (importReply, error) {
		var summary movein.Summary
		var err error
		if preview {
			summary, err = movein.Preview(c.ctx, c.DB, kind, file)
		} else {
			summary, err = movein.Import(c.ctx, c.DB, c.actor, kind, file)
		}
		return importReply{
			Preview: preview, Rows: summary.Rows, New: summary.New, Unchanged: summary.Unchanged, Repeated: summary.Repeated,
			Totals: summary.Totals, Posted: summary.Posted,
			AlreadyPosted: summary.AlreadyPosted, Incidents: summary.Incidents, IgnoredColumns: all(summary.IgnoredColumns),
			PassedOver: all(summary.PassedOver),
		}, err
	}
}

// parsePreview reads whether an import should only say what it would do.
func parsePreview(r *query.Reader) bool {
	return query.OneOf(r, "preview", []string{"true", "false"}) == "true"
}
