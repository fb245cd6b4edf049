package bulkreplay

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Tally is what a replay would do, or did. A request that had been refused whole counts
// once for each event in it. Its tags are a stored format, and the API's too.
type Tally struct {
	AlreadyApplied int   `json:"already_applied"`
	Debits         Moved `json:"debits"`
	Credits        Moved `json:"credits"`
	// WithoutMoney bring something new, such as a status, but post no entry.
	WithoutMoney int `json:"without_money"`
	Held         int `json:"held"`
	Conflicts    int `json:"conflicts"`
	Dropped      int `json:"dropped"`
	Refused      int `json:"refused"`
	// Expired have lost their raw request to retention, and NoRequest never came from one.
	Expired   int `json:"expired"`
	NoRequest int `json:"no_request"`
}

// Moved is entries of one sign. The amounts are positive.
type Moved struct {
	Count   int          `json:"count"`
	Amounts money.Totals `json:"amounts"`
}

func (m *Moved) add(amount money.Amount, currency money.Currency) {
	if m.Amounts == nil {
		m.Amounts = money.Totals{}
	}
	m.Count++
	m.Amounts.Add(currency, amount)
}

// String lists the sums: "EUR 1.00 and USD 0.0225".
func (m Moved) String() string {
	var sums []string
	for _, currency := range slices.Sorted(maps.Keys(m.Amounts)) {
		sums = append(sums, string(currency)+" "+m.Amounts[currency].String())
	}
	return strings.Join(sums, " and ")
}

func (t *Tally) add(replays []intake.Replayed) {
	for _, replayed := range replays {
		if fault.Is(replayed.Skipped, fault.KindGone) {
			t.Expired++
		} else if replayed.Skipped != nil {
			t.NoRequest++
		}
		for _, result := range replayed.Results {
			t.count(result)
		}
	}
}

func (t *Tally) count(result rules.Result) {
	switch posted := result.Posted; {
	case posted != nil && posted.Amount.Sign() < 0:
		t.Debits.add(posted.Amount.Neg(), posted.Currency)
	case posted != nil:
		t.Credits.add(posted.Amount, posted.Currency)
	case result.Outcome == event.Accepted:
		t.WithoutMoney++
	case result.Outcome == event.Duplicate:
		t.AlreadyApplied++
	case result.Outcome == event.Held:
		t.Held++
	case result.Outcome == event.Conflict:
		t.Conflicts++
	case result.Outcome == event.Dropped:
		t.Dropped++
	default:
		t.Refused++
	}
}

// Line is one kind of result, worded for a preview and for a report.
type Line struct {
	Will, Did       string
	Preview, Report Moved
}

// Lines sets the preview beside the report, leaving out what neither has.
func (r Replay) Lines() []Line {
	preview, report := r.Data.V.Preview, r.Data.V.Report
	counts := func(will, did string, previewed, reported int) Line {
		return Line{will, did, Moved{Count: previewed}, Moved{Count: reported}}
	}
	return slices.DeleteFunc([]Line{
		counts("already applied", "already applied", preview.AlreadyApplied, report.AlreadyApplied),
		{"will debit", "debited", preview.Debits, report.Debits},
		{"will credit", "credited", preview.Credits, report.Credits},
		counts("will apply without moving money", "applied without moving money", preview.WithoutMoney, report.WithoutMoney),
		counts("will be held", "held", preview.Held, report.Held),
		counts("will conflict", "in conflict", preview.Conflicts, report.Conflicts),
		counts("will be dropped", "dropped", preview.Dropped, report.Dropped),
		counts("will be refused", "refused", preview.Refused, report.Refused),
		counts("expired", "expired", preview.Expired, report.Expired),
		counts("without a request to replay", "without a request to replay", preview.NoRequest, report.NoRequest),
	}, func(line Line) bool { return line.Preview.Count == 0 && line.Report.Count == 0 })
}

// Forecast describes the preview: "130 selected: 127 already applied, 3 will debit USD 0.0225".
func (r Replay) Forecast() string {
	return r.sentence(r.Selected, "selected", func(line Line) (string, Moved) { return line.Will, line.Preview })
}

// Summary describes the report: "130 replayed: 127 already applied, 3 debited USD 0.0225".
func (r Replay) Summary() string {
	return r.sentence(r.Done, "replayed", func(line Line) (string, Moved) { return line.Did, line.Report })
}

func (r Replay) sentence(total int, verb string, side func(Line) (string, Moved)) string {
	printer := message.NewPrinter(language.English)
	var parts []string
	for _, line := range r.Lines() {
		if words, moved := side(line); moved.Count > 0 {
			parts = append(parts, strings.TrimSpace(printer.Sprintf("%d %s %s", moved.Count, words, moved)))
		}
	}
	return printer.Sprintf("%d %s: %s", total, verb, cmp.Or(strings.Join(parts, ", "), "nothing changes"))
}
