package views

import (
	"context"

	"github.com/hookledger/hookledger/internal/desk/overview"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
)

var periodLabels = map[overview.Period]string{
	overview.Hour: "1 hour", overview.Day: "24 hours", overview.Week: "7 days", overview.Month: "30 days", overview.AllTime: "All time",
}

var outcomeNotes = map[event.Outcome]string{
	event.Accepted:          "New, and applied",
	event.Duplicate:         "Already known: nothing changed",
	event.Conflict:          "A known ID with different data",
	event.Held:              "Could not be applied on arrival",
	event.Dropped:           "A kind the source does not handle",
	event.RejectedSignature: "Signature missing or wrong",
	event.RejectedWindow:    "Timestamp outside the window",
	event.RejectedMalformed: "Signed, but unreadable",
}

// The origins that the overview counts apart from providers. A smoke run is in no counter.
var overviewOrigins = []struct {
	origin event.Origin
	label  string
}{
	{event.OriginReplay, "Forced replays"},
	{event.OriginWorker, "Released from hold"},
	{event.OriginReconciliation, "Added by reconciliation"},
}

// countedRows leads from a counter to the deliveries that it counts.
func countedRows(filter overview.Filter, window query.Window, origin event.Origin, outcome event.Outcome) string {
	return deliveriesMatching("/deliveries", journal.DeliveryFilter{Source: filter.Source, Outcome: outcome, Origin: origin, Window: window})
}

func overviewSeries(o overview.Overview) []Series {
	series := make([]Series, len(event.Outcomes))
	for i, outcome := range event.Outcomes {
		series[i] = Series{Name: Words(outcome), Tone: ToneOf(outcome), Href: countedRows(o.Filter, o.Filter.Window, event.OriginProvider, outcome)}
	}
	return series
}

func overviewBars(o overview.Overview) []Bar {
	bars := make([]Bar, len(o.Series))
	for i, span := range o.Series {
		bars[i] = Bar{At: span.Window.From, Href: countedRows(o.Filter, span.Window, event.OriginProvider, "")}
		for _, outcome := range event.Outcomes {
			bars[i].Counts = append(bars[i].Counts, span.Counts[outcome])
		}
	}
	return bars
}

// attentionItem is one thing that waits for staff.
type attentionItem struct {
	tone            Tone
	what, why, href string
}

func attentionItems(ctx context.Context, o overview.Overview) []attentionItem {
	var concerns []attentionItem
	add := func(count int, tone Tone, one, many, why, href string) {
		if count >= overview.MostCounted {
			concerns = append(concerns, attentionItem{tone, Count(count) + " or more " + many, why, href})
		} else if count > 0 {
			concerns = append(concerns, attentionItem{tone, Plural(count, one, many), why, href})
		}
	}
	add(o.OpenIncidents, Bad, "open incident", "open incidents", "A customer may have paid twice.", "/incidents?state=open")
	for _, name := range o.Refusing.V {
		concerns = append(concerns, attentionItem{Bad, name.String() + " refuses every signature", "Its secret may be wrong. Nothing from it is billed until that is fixed.", PathOf(name)})
	}
	for _, each := range o.Sources {
		if each.Paused {
			concerns = append(concerns, attentionItem{Warn, each.Name.String() + " is paused", "Its events are held. " + Sentence(each.PauseReason), PathOf(each.Name)})
		}
		state, posting := o.ReadBacks[each.Name], PathOf(each.Name)
		if state.Problem != "" {
			concerns = append(concerns, attentionItem{Warn, each.Name.String() + " cannot be read back", state.Problem, PathOf(each.Name)})
		}
		if state.Reconciliation != "" && Can(ctx, auth.ManageAccounts) {
			posting = Path("/reconcile", state.Reconciliation)
		}
		add(state.Waiting, Warn, "lost message waits for finance", "lost messages wait for finance", "Read-back of "+each.Name.String()+" found messages that had no webhook.", posting)
	}
	add(o.Held, Warn, "held event", "held events", "Not debited or filed until you fix the cause, such as a missing account or rate.", "/held")
	add(o.Conflicts, Violet, "conflict to review", "conflicts to review", "A known ID arrived again with different data.", "/conflicts?state=unreviewed")
	add(o.AwaitingTerms, Warn, "delivered message not billed", "delivered messages not billed",
		"The provider has not sent their pricing terms. Reconcile its log to bill them.", "/inbox?billing=awaiting_terms")
	add(o.WorthsDiffer, Warn, "earlier payment to review", "earlier payments to review",
		"Credited before the upgrade. The current rules give a different amount or account.", "/payments?view=worth_differs")
	if Can(ctx, auth.ManageAccounts) {
		add(o.OpenReviews, Warn, "open volume review", "open volume reviews", "An account is near its monthly threshold.", "/reviews")
	}
	if Can(ctx, auth.Administer) {
		add(o.FailingDestinations, Warn, "failing destination", "failing destinations", "Its notifications are waiting.", "/destinations")
	}
	add(o.Overdrawn, Orange, "overdrawn account", "overdrawn accounts", "The balance is below zero, and past any credit limit.", "/accounts?view=overdrawn")
	for _, unkept := range o.Unkept {
		concerns = append(concerns, attentionItem{
			Bad, Plural(unkept.Count, "refusal", "refusals") + " at " + unkept.Source.String() + " not stored",
			"The source exceeded its hourly storage limit for refused requests. They are counted, but cannot be listed or replayed.", PathOf(unkept.Source),
		})
	}
	return concerns
}

// firstStep is one line of a new installation's checklist.
type firstStep struct {
	done        bool
	title, why  string
	label, href string
	permission  auth.Permission
}

func firstSteps(o overview.Overview) []firstStep {
	endpoint, readiness := "/sources", "/sources"
	if len(o.Sources) == 1 {
		endpoint, readiness = PathOf(o.Sources[0].Name), PathOf(o.Sources[0].Name, "readiness")
	}
	return []firstStep{
		{o.Steps.Source, "Add a source", "One webhook endpoint: a provider and its signing secret.", "Add a source", "/sources", auth.Administer},
		{o.Steps.Account, "Create an account", "A prepaid customer, with one currency and one balance. Top it up on its page, or its first debit overdraws it.", "Create an account", "/accounts", auth.ManageAccounts},
		{o.Steps.Number, "Give it a number", "If a webhook names no account, the owner of the number pays.", "Add a number", "/numbers", auth.ManageAccounts},
		{o.Steps.Rate, "Set a rate", "What a segment costs the customer. Set one, or import your rate card.", "Set a rate", "/rates", auth.ManageAccounts},
		{o.Steps.Event, "Receive a first event", "Paste the source’s URL at your provider, or run “hookledger send --source NAME --from YOUR_NUMBER” with the server’s settings.", "See the URL", endpoint, auth.Read},
		{o.Steps.Smoke, "Run the smoke test", "It sends duplicates through the real endpoint into a sandbox, and checks for one debit.", "Go to the smoke test", readiness, auth.Operate},
	}
}

// nextStep is the place of the first step to take, and how many are done.
func nextStep(steps []firstStep) (next, done int) {
	for place, step := range steps {
		if step.done {
			done++
			if next == place {
				next++
			}
		}
	}
	return next, done
}
