package api

import (
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/internal/value/money"
)

type rateImport struct {
	rates.Options
	preview bool
}

func parseRateImport(r *query.Reader) rateImport {
	return rateImport{rates.ParseOptions(r), parsePreview(r)}
}

type rateImportReply struct {
	Preview         bool              `json:"preview"`
	Rows            int               `json:"rows"`
	New             int               `json:"new"`
	Changed         int               `json:"changed"`
	Unchanged       int               `json:"unchanged"`
	Repeated        int               `json:"repeated"`
	Totals          money.Totals      `json:"totals"`
	PassedOverCount int               `json:"passed_over_count"`
	PassedOver      []passedRateReply `json:"passed_over"`
	SkippedLines    []string          `json:"skipped_lines"`
	HiddenCount     int               `json:"hidden_count"`
	Hidden          []hiddenRateReply `json:"hidden"`
	Changes         []rateChangeReply `json:"changes"`
	IgnoredColumns  []string          `json:"ignored_columns"`
}

type passedRateReply struct {
	Row    string `json:"row"`
	Reason string `json:"reason"`
}

type hiddenRateReply struct {
	By     rateTerms `json:"by"`
	Dearer rateTerms `json:"dearer"`
}

type rateChangeReply struct {
	rateTerms
	OldPrice *money.Amount `json:"old_price"`
	Unusual  optional      `json:"unusual"`
}

func importRates(c *call, asked rateImport, file *upload.File) (rateImportReply, error) {
	var summary rates.Summary
	var err error
	if asked.preview {
		summary, err = rates.Preview(c.ctx, c.DB, file, asked.Options)
	} else {
		summary, err = rates.Import(c.ctx, c.DB, c.actor, file, asked.Options)
	}
	return rateImportReply{
		Preview: asked.preview, Rows: summary.Rows, New: summary.New, Changed: summary.Changed, Unchanged: summary.Unchanged,
		Repeated: summary.Repeated, Totals: summary.Totals, IgnoredColumns: all(summary.IgnoredColumns),
		PassedOverCount: summary.PassedOverCount, SkippedLines: all(summary.Skipped), HiddenCount: summary.Hidden.Count,
		PassedOver: each(summary.PassedOver, func(p rates.PassedOver) passedRateReply { return passedRateReply{p.Row, p.Reason} }),
		Hidden: each(summary.Hidden.Hidings, func(h rates.Hiding) hiddenRateReply {
			return hiddenRateReply{presentRateTerms(h.By), presentRateTerms(h.Dearer)}
		}),
		Changes: each(summary.Changes, func(r rates.Change) rateChangeReply {
			return rateChangeReply{presentRateTerms(r.Rate), r.Old, optional(r.Oddity)}
		}),
	}, err
}
