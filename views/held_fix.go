package views

import (
	"cmp"

	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/event"
)

// holdFix is a link to the page where a hold's cause is fixed.
type holdFix struct {
	label, href string
	// needs is the permission for the action on that page.
	needs auth.Permission
}

func fixFor(hold journal.Hold, held journal.Event) holdFix {
	facts := held.Facts.V
	named := cmp.Or(hold.Assigned, facts.Account)
	switch hold.Reason {
	case event.SourcePaused:
		return holdFix{"Resume the source", PathOf(held.Source), auth.Operate}
	case event.UnknownPayment:
		return holdFix{"Look for the payment", URL("/search", "q", hold.WaitsFor), auth.Read}
	case event.UnknownMessage:
		return holdFix{"Reconcile its provider’s log", URL("/reconcile", "source", held.Source.String()), auth.ManageAccounts}
	case event.UnknownAccount:
		if named != "" {
			return holdFix{"Add the account", URL("/accounts", "id", named.String()), auth.ManageAccounts}
		}
		if facts.Payment != nil && facts.Payment.Payer != "" {
			return holdFix{"Map the payer", URL("/payers", "payer", facts.Payment.Payer), auth.ManageAccounts}
		}
		if facts.Message != nil {
			if own, _ := facts.Message.Addresses(); hold.Detail == rules.NeverOwned(own) {
				return holdFix{"Add the number", URL("/numbers", "address", string(own)), auth.ManageAccounts}
			}
		}
	case event.NoRate, event.CurrencyMismatch:
		if message := facts.Message; message != nil {
			var category string
			if message.Terms != nil {
				category = message.Terms.Category
			}
			rates := URL("/rates", "direction", string(message.Status.Direction()), "channel", string(message.Channel), "category", category)
			return holdFix{"Add a rate", rates, auth.ManageAccounts}
		}
	case event.InDoubt:
	default:
		return holdFix{"See what failed", PathOf(held.ID), auth.Read}
	}
	return holdFix{"Assign or dismiss it", PathOf(held.ID), auth.Operate}
}

// eventFix is fixFor, with all that the story knows of a missing rate.
func eventFix(details story.Event) holdFix {
	found, message := fixFor(*details.Hold, details.Event), details.Event.Facts.V.Message
	if reason := details.Hold.Reason; message != nil && details.Payer != nil && (reason == event.NoRate || reason == event.CurrencyMismatch) {
		_, outside := message.Addresses()
		found.href = URL("/rates/new", "direction", string(message.Status.Direction()), "channel", string(message.Channel),
			"prefix", outside.CallingCode(), "currency", string(details.Payer.Currency))
	}
	return found
}
