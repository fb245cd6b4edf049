package views

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/bulk"
)

var logClasses = map[reconcile.Class]struct {
	name, meaning string
	tone          Tone
}{
	reconcile.Matched:     {"Matched", "In the log, and recorded here.", Good},
	reconcile.Lost:        {"Lost", "In the log, but no webhook arrived.", Bad},
	reconcile.NotInLog:    {"Not in the log", "Recorded here, but not in the file.", Warn},
	reconcile.ListedTwice: {"Listed twice", "Another row has the same ID.", Violet},
	reconcile.Differs:     {"Differs", "Held, failed, or a different account, count or amount.", Orange},
	reconcile.Unreadable:  {"Unreadable", "A required cell could not be read.", Pink},
}

var logNotes = map[rules.Note]string{
	"settled":             "Settled by the earlier system",
	"held":                "Held here",
	"dismissed":           "Dismissed here",
	"never_billed":        "Filed, but never billed",
	"account":             "Account differs",
	"channel":             "Sent on a different channel",
	"terms":               "Priced before its pricing terms arrived",
	"time":                "Sent when a different rate applied",
	"segments":            "Segments differ",
	"cost":                "Amount differs",
	"segments_and_cost":   "Segments and amount differ",
	"not_billable_in_log": "Debited, but failed in the log",
	"refunded":            "Refunded",
	"untold":              "The log adds missing details",
	"payment":             "Differs from the export",
}

var logColumnHints = map[string]string{
	"message_id": "The ID that the provider’s webhooks state.",
	"time":       "Read as UTC unless it states an offset.",
	"status":     "Required if no column has the direction.",
	"cost":       "What the provider charged you. Its sign is ignored.",
	"charge":     "What the customer pays for a lost message. Without it, the rate card decides.",
	"account":    "Without it, whoever owned your number at the time pays.",
}

var lostMoves = map[bulk.Result][2]string{
	reconcile.Debited: {"To debit", "Debited"}, reconcile.Corrected: {"To correct", "Corrected"},
	reconcile.Credited: {"To credit", "Credited"}, reconcile.Reversed: {"To reverse", "Reversed"},
	reconcile.Filed: {"Nothing to pay", "Filed, nothing to pay"},
}

// lostResult words what posting did or, until it has, what it would do.
func lostResult(result bulk.Result, posted bool) (string, Tone) {
	if words, moves := lostMoves[result]; moves && posted {
		return words[1], Good
	} else if moves {
		return words[0], Info
	}
	switch result {
	case reconcile.Known:
		return "Arrived meanwhile", Neutral
	case bulk.Changed:
		return "Skipped: changed", Orange
	case reconcile.Conflict:
		return "Conflict", Violet
	default:
		return "Held: " + strings.ToLower(Words(result)), Warn
	}
}

func lostHeld(results bulk.Totals) (held int) {
	for _, result := range results {
		if reconcile.IsHeld(result.Result) {
			held += result.Items
		}
	}
	return held
}

func logNoun(r reconcile.Reconciliation) string {
	if r.Summary.V.Payments {
		return "payment"
	}
	return "message"
}

func reconciliationTitle(r reconcile.Reconciliation) string {
	switch summary := r.Summary.V; {
	case summary.ReadBack:
		return "Read-back of " + r.Source.String()
	case summary.Payments:
		return "Payments of " + r.Source.String()
	}
	return "Log of " + r.Source.String()
}

func reconciliationAnswer(r reconcile.Reconciliation) (Tone, string) {
	tone, sentence := lostAnswer(r)
	if r.Others() == 0 {
		return tone, sentence
	}
	if r.Lost() > 0 {
		return Warn, sentence + " " + Plural(r.Others(), "other row needs", "other rows need") + " a look."
	}
	return Warn, Plural(r.Others(), "row needs", "rows need") + " a look."
}

func lostAnswer(r reconcile.Reconciliation) (Tone, string) {
	lost, changed := Plural(r.Lost(), "lost "+logNoun(r), "lost "+logNoun(r)+"s"), r.Totals().Of(bulk.Changed).Items()
	switch {
	case r.Lost() == 0:
		return Good, "The log and the books agree."
	case r.State == bulk.Running:
		return Info, "Posting " + lost + ". You can leave this page."
	case r.State == bulk.Finished && changed > 0:
		return Warn, fmt.Sprintf("Posted %s of %s, and skipped %s.", Count(r.Lost()-changed), lost, Count(changed))
	case r.State == bulk.Finished && lostHeld(r.Totals()) > 0:
		return Warn, fmt.Sprintf("Posted %s, with %s held.", lost, Count(lostHeld(r.Totals())))
	case r.State == bulk.Finished:
		return Good, "Posted " + lost + "."
	default:
		return Warn, "Found " + lost + ". Nothing is posted yet."
	}
}

func reconciliationState(r reconcile.Reconciliation) (string, Tone) {
	switch {
	case r.Agrees():
		return "Agrees", Good
	case r.Lost() == 0, r.State == bulk.Finished && r.Others() > 0:
		return "Needs a look", Warn
	case r.State == bulk.Expired:
		return "Never posted", Neutral
	default:
		return stageState(r.Progress)
	}
}

func stageState(p bulk.Progress) (string, Tone) {
	switch {
	case p.State == bulk.Previewing:
		return "Previewing", Info
	case p.State == bulk.Running:
		return "Posting", Info
	case p.State == bulk.Ready:
		return "Not posted", Warn
	case p.Report.V.Of(bulk.Changed).Items() > 0:
		return "Some skipped", Warn
	default:
		return "Posted", Good
	}
}

func logHeaderChoices(header []string) []Choice {
	return append([]Choice{{Label: "Not in the file"}}, Names(header)...)
}

func logColumns(header []string) []Column {
	columns := make([]Column, len(header))
	for i, name := range header {
		columns[i] = Column(name)
	}
	return columns
}

func segmentsOrDash(count int) string {
	return cmp.Or(strings.TrimPrefix(Count(count), "0"), "—")
}
