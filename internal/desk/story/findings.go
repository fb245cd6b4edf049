package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

const underReview = "We are checking whether it was posted twice."

func (r Record) postedTwice() (found []Finding) {
	twice := "Charged twice"
	if r.Payment != nil {
		twice = "Posted twice"
	}
	for _, opened := range r.Incidents {
		each := Finding{State: Closed, Badge: twice, Path: "/incidents/" + opened.ID.String(), Link: "Open the incident"}
		how := twice
		if opened.FirstEntry == "" {
			how += ", here and by an earlier system"
		}
		switch {
		case opened.State == incident.Open:
			each.State, each.Says, each.ForCustomer = Wrong, how+".", underReview
			each.Who, each.Remedy = auth.Finance, "Finance refunds or dismisses the incident."
		case opened.ClosingEntry != "":
			each.Badge, each.Says = twice+", corrected", fmt.Sprintf("%s, now corrected: one entry is %s.", how, opened.Resolution)
			each.ForCustomer = "It was posted twice by mistake. The duplicate has been undone."
			if opened.FirstEntry == "" {
				each.ForCustomer = "Our previous system had already posted it, so the duplicate has been undone."
			}
		default:
			each.Badge, each.Says = "Incident dismissed", fmt.Sprintf("Finance reviewed the second entry and kept it: “%s”.", opened.Reason)
		}
		found = append(found, each)
	}
	if len(found) == 0 && (len(r.Entries) > 1 || r.InboxRows > 1) {
		found = append(found, Finding{
			State: Wrong, Badge: "Posted twice", Says: "It was recorded more than once.", ForCustomer: underReview,
			Who: auth.Finance, Remedy: "Finance checks the books to open an incident.", Path: "/incidents", Link: "Open the incidents",
		})
	}
	return found
}

type remedy struct {
	who auth.Role
	how string
}

var holdRemedies = map[event.Reason]remedy{
	event.UnknownAccount:   {auth.Finance, "Finance adds the account, number or payer, or an operator assigns it."},
	event.UnknownMessage:   {auth.Finance, "Finance reconciles the provider’s log."},
	event.UnknownPayment:   {auth.Finance, "Finance reconciles the provider’s export."},
	event.NoRate:           {auth.Finance, "Finance adds the rate."},
	event.CurrencyMismatch: {auth.Finance, "For a message, finance adds a rate in the account’s currency. For a payment, an operator assigns or dismisses it."},
	event.InDoubt:          {auth.Operator, "An operator assigns or dismisses it."},
	event.SourcePaused:     {auth.Operator, "An operator resumes the source."},
	event.ProcessingError:  {auth.Operator, "An operator checks the server’s log."},
}

// held has a finding for each cause.
func (r Record) held() (found []Finding) {
	held := r.unapplied(event.StateHeld)
	for _, reason := range event.HoldReasons {
		if alike := matching(held, func(each Unapplied) bool { return each.Reason == reason }); len(alike) > 0 {
			found = append(found, Finding{
				State: Waiting, Badge: "Held", Says: "Held: " + statuses(alike) + ". " + alike[0].Detail,
				Who: holdRemedies[reason].who, Remedy: holdRemedies[reason].how, Path: "/events/" + alike[0].ID.String(), Link: "Open the held event",
				ForCustomer: "A report about it is waiting to be processed, so its status and the balance may still change.",
			})
		}
	}
	return found
}

func (r Record) dismissed() []Finding {
	dismissed := r.unapplied(event.StateDismissed)
	if len(dismissed) == 0 {
		return nil
	}
	return []Finding{{
		State: Closed, Badge: "Dismissed", Says: fmt.Sprintf("Dismissed: %s. The reason: “%s”.", statuses(dismissed), strings.TrimSuffix(dismissed[0].Dismissal, ".")),
		Path: "/events/" + dismissed[0].ID.String(), Link: "Open the dismissed event",
		ForCustomer: "A report about it was not processed, and has not changed the balance.",
	}}
}

// statuses names some events: "the events “sent” and “undelivered”".
func statuses(events []Unapplied) string {
	var words []string
	for _, each := range events {
		word := "“" + strings.TrimPrefix(string(each.Type), string(event.MessageTypes)) + "”"
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	last := len(words) - 1
	if last == 0 {
		return "the event " + words[0]
	}
	return "the events " + strings.Join(words[:last], ", ") + " and " + words[last]
}

func (r Record) failed() []Finding {
	if r.Message == nil || r.Message.FailureReason() == "" {
		return nil
	}
	found := Finding{State: Closed, ForCustomer: r.Message.FailureReason().Sentence()}
	switch r.Message.Status {
	case event.Failed:
		found.Badge, found.Says = "Failed", "It failed: the provider could not send it."
	case event.Undelivered:
		found.Badge, found.Says = "Undelivered", "It was sent, but did not reach the recipient."
	default:
		found.Badge, found.Says = "Partly delivered", "It was reported both as failed and as delivered, so part of it may be missing."
	}
	if cause := r.Message.Failure; cause != "" && cause == r.Message.FailureReason() {
		found.Says += " " + cause.Sentence()
	}
	if paid := r.paid(); paid.Sign() > 0 {
		found.State, found.Who, found.Remedy = Waiting, auth.Finance, fmt.Sprintf("Finance can refund its %s %s.", r.Entries[0].Currency, paid)
		found.Path, found.Link = "/ledger/"+r.Entries[0].ID.String(), "Open the debit"
	}
	return []Finding{found}
}

// paid is what the customer is out of pocket by.
func (r Record) paid() (paid money.Amount) {
	for _, entry := range slices.Concat(r.Entries, r.Later) {
		paid = paid.Sub(entry.Amount)
	}
	return paid
}

func (r Record) unbilled() []Finding {
	if r.Message == nil || r.Message.Billing != inbox.AwaitingTerms {
		return nil
	}
	return []Finding{{
		State: Waiting, Badge: "Not billed", Says: "Not billed yet: the provider has not sent its pricing details.",
		Who: auth.Finance, Remedy: "If they do not arrive, finance reconciles the provider’s log.", Path: "/inbox?billing=awaiting_terms", Link: "See all such messages",
	}}
}

var refusalCauses = map[event.Outcome]string{
	event.RejectedSignature: "its signature was invalid",
	event.RejectedWindow:    "it was signed outside the replay window",
	event.RejectedMalformed: "its content could not be read",
}

var refusalRemedies = map[event.Outcome]string{
	event.RejectedSignature: "An operator recovers it, or marks it as reviewed.",
	event.RejectedWindow:    "An operator asks the provider to resend it, or marks it as reviewed.",
	event.RejectedMalformed: "An operator asks the sender to correct it, and marks it as reviewed.",
}

func (r Record) rejected() (found []Finding) {
	for _, rejection := range r.Rejections {
		each := Finding{State: Fine, Path: "/deliveries/" + rejection.ID.String(), Link: "Open the delivery"}
		switch rejection.Outcome {
		case event.Conflict:
			each.Badge, each.Says, each.Link = "Conflict", "It arrived again with a different "+rejection.Differences.V.Fields()+". The first version is kept.", "Compare the versions"
			each.Who, each.Remedy = auth.Support, "Support reviews the conflict."
		case event.Dropped:
			each.Badge, each.Says = "Dropped", "A request about it was dropped. "+rejection.Detail
		default:
			each.Badge, each.Says = "Refused", "A request that claims to be about it was refused: "+refusalCauses[rejection.Outcome]+"."
			each.Who, each.Remedy = auth.Operator, refusalRemedies[rejection.Outcome]
		}
		if rejection.Count > 1 {
			each.Says += " That happened " + times(rejection.Count) + "."
		}
		if rejection.Open {
			each.State = Waiting
		} else {
			each.Who, each.Remedy = "", ""
		}
		if rejection.ReviewedAt != nil {
			each.Says += " Reviewed by " + rejection.ReviewedBy + cmp.Or(quoted(rejection.ReviewNote), ".")
		} else if !rejection.Open && rejection.Outcome.Refused() && rejection.Origin == event.OriginProvider {
			each.Says += " Its event was received in another delivery."
		}
		found = append(found, each)
	}
	return found
}

func quoted(note string) string {
	if note == "" {
		return ""
	}
	return ": “" + strings.TrimSuffix(note, ".") + "”."
}

// changedSince reports a debit's corrections, and of an amount that was stated and not taken.
func (r Record) changedSince() (found []Finding) {
	if r.Message == nil || len(r.Entries) == 0 {
		return nil
	}
	first := r.Entries[0]
	add := func(badge, format string, args ...any) {
		found = append(found, Finding{State: Fine, Badge: badge, Says: fmt.Sprintf(format, args...), Path: "/ledger/" + first.ID.String(), Link: "Open the entry"})
	}
	now := first.Amount
	for _, entry := range r.Later {
		if entry.Kind != ledger.Refund && entry.Linked == first.ID {
			now = now.Add(entry.Amount)
		}
	}
	if !now.Equal(first.Amount) {
		add("Corrected", "Its debit was corrected from %s %s to %s.", first.Currency, first.Amount.Neg(), now.Neg())
	}
	switch other := r.Message.OtherAmount; {
	case other == nil, other.Equal(now.Neg()):
	case r.Message.Reservation == "":
		add("Amount differs", "Another event stated %s, which was not posted.", other)
	case other.Sign() == 0:
		add("Amount differs", "It was billed at the reserved price. It was sent differently, and the rate card has no price for that.")
	default:
		var count string
		if r.Message.Segments > 0 {
			count = fmt.Sprintf(", with a segment count of %d,", r.Message.Segments)
		}
		add("Amount differs", "It was billed at the reserved price. What the provider reported%s comes to %s, which was not posted.", count, other)
	}
	return found
}
