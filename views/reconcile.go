package views

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/query"
)

var logClasses = map[reconcile.Class]struct {
	name, meaning string
	tone          Tone
}{
	reconcile.Matched:     {"Matched", "In the log, and known here.", Good},
	reconcile.Lost:        {"Lost", "In the log, and no webhook told of it.", Bad},
	reconcile.NotInLog:    {"Not in the log", "Debited here, and nowhere in the file.", Warn},
	reconcile.ListedTwice: {"Listed twice", "A further row of the same message.", Violet},
	reconcile.Differs:     {"Differs", "Other segments or another cost.", Orange},
}

var logNotes = map[string]string{
	"settled":             "Settled by the earlier system",
	"held":                "Held here",
	"dismissed":           "Dismissed here",
	"never_billed":        "Filed, but never billed",
	"segments":            "Segments differ",
	"cost":                "Cost differs",
	"segments_and_cost":   "Segments and cost differ",
	"not_billable_in_log": "Debited, but not billable by the log",
	"refunded":            "Refunded",
}

var logColumnHints = map[string]string{
	"message_id": "The ID that the provider’s webhooks state.",
	"time":       "Read as UTC unless it states an offset.",
	"status":     "Needed where no column has the direction.",
	"cost":       "Its sign is ignored.",
	"account":    "Without it, the owner of your number pays.",
}

func lostResult(result string) (string, Tone) {
	switch result {
	case reconcile.Debited:
		return "Debited", Good
	case reconcile.Filed:
		return "Filed, nothing to pay", Info
	case reconcile.Known:
		return "Arrived meanwhile", Neutral
	case "conflict":
		return "Conflict", Violet
	default:
		return "Held: " + strings.ToLower(Words(result)), Warn
	}
}

func lostHeld(results []reconcile.Result) (held int) {
	for _, result := range results {
		if _, tone := lostResult(result.Result); tone == Warn {
			held += result.Messages
		}
	}
	return held
}

func reconciliationAnswer(r reconcile.Reconciliation) (Tone, string) {
	counts := r.Summary.V.Counts
	lost, others := Plural(r.Lost(), "lost message", "lost messages"), counts[reconcile.NotInLog]+counts[reconcile.Differs]+counts[reconcile.ListedTwice]
	switch {
	case r.Lost() == 0 && others == 0:
		return Good, "The log and the books agree."
	case r.Lost() == 0:
		return Warn, fmt.Sprintf("Nothing was lost. %s a look.", Plural(others, "row needs", "rows need"))
	case r.Stage == reconcile.Posting:
		return Info, "Posting " + lost + ". You can leave this page."
	case r.Stage == reconcile.Done && lostHeld(r.Results.V) > 0:
		return Warn, fmt.Sprintf("Posted %s, with %s held.", lost, Count(lostHeld(r.Results.V)))
	case r.Stage == reconcile.Done:
		return Good, "Posted " + lost + "."
	default:
		return Warn, "Found " + lost + ". Nothing is posted yet."
	}
}

func reconciliationState(r reconcile.Reconciliation) (string, Tone) {
	switch {
	case r.Lost() == 0:
		return "Nothing lost", Good
	case r.Expired:
		return "Never posted", Neutral
	default:
		return stageState(r.Stage)
	}
}

func stageState(stage reconcile.Stage) (string, Tone) {
	switch stage {
	case reconcile.Done:
		return "Posted", Good
	case reconcile.Previewed:
		return "Not posted", Warn
	default:
		return Words(stage), Info
	}
}

func correctionState(c reconcile.Correction) (string, Tone) {
	if c.Stage == reconcile.Done && c.Adjusted() == 0 {
		return "Nothing to correct", Neutral
	}
	return stageState(c.Stage)
}

func correctionAnswer(c reconcile.Correction) (Tone, string) {
	matched, wrong := Plural(c.Matched, "debit", "debits"), Plural(c.Wrong(), "debit", "debits")
	switch {
	case c.Stage == reconcile.Previewing:
		return Info, "Pricing " + matched + "."
	case c.Wrong() == 0:
		return Good, "Nothing to correct in " + matched + "."
	case c.Stage == reconcile.Previewed:
		return Warn, fmt.Sprintf("%s of %s would be corrected. Nothing is posted yet.", Count(c.Wrong()), matched)
	case c.Stage == reconcile.Posting:
		return Info, "Correcting " + wrong + ". You can leave this page."
	case c.Adjusted() < c.Wrong():
		return Warn, fmt.Sprintf("Corrected %s of %s. The rest were corrected, refunded or given another price after the preview.", Count(c.Adjusted()), wrong)
	default:
		return Good, "Corrected " + wrong + "."
	}
}

var correctionSkips = map[reconcile.Skip]string{
	reconcile.AlreadyRight:  "Right already",
	reconcile.Refunded:      "Refunded",
	reconcile.PricedByEvent: "Priced by their event",
	reconcile.Unrated:       "Without a rate today",
}

func messageSources(sources []source.Source) []Choice {
	var choices []Choice
	for _, one := range sources {
		if format := one.Format(); format != nil && format.Traits().Messages {
			choices = append(choices, Choice{Value: one.Name.String(), Label: one.Name.String()})
		}
	}
	return choices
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

// periodName is a calendar month's name, or else the window's two ends.
func periodName(window query.Window) string {
	from, to := window.From.UTC(), window.To.UTC()
	if first := time.Date(from.Year(), from.Month(), 1, 0, 0, 0, 0, time.UTC); from.Equal(first) && to.Equal(first.AddDate(0, 1, 0)) {
		return from.Format("January 2006")
	}
	return from.Format(time.DateTime) + " to " + UTC(to)
}

func periodURL(path string, window query.Window, pairs ...string) string {
	return URL(path, append(pairs, "from", Stamp(window.From), "to", Stamp(window.To))...)
}
