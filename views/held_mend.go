package views

import (
	"cmp"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/value/event"
)

// MendLink names the page that mends a hold's cause.
func MendLink(hold journal.Hold, held journal.Event) (label, href string) {
	facts := held.Facts.V
	named := cmp.Or(hold.Assigned, facts.Account)
	switch hold.Reason {
	case event.SourcePaused:
		return "Resume the source", PathOf(held.Source)
	case event.UnknownPayment:
		return "Look for the payment", URL("/search", "q", hold.WaitsFor)
	case event.UnknownMessage:
		return "Reconcile its provider’s log", URL("/reconcile", "source", held.Source.String())
	case event.UnknownAccount:
		if named != "" {
			return "Add the account", URL("/accounts", "id", named.String())
		}
		if facts.Payment != nil && facts.Payment.Payer != "" {
			return "Map the payer", URL("/payers", "payer", facts.Payment.Payer)
		}
		if facts.Message != nil {
			if own, _ := facts.Message.Addresses(); hold.Detail == rules.NeverOwned(own) {
				return "Add the number", URL("/numbers", "address", string(own))
			}
		}
	case event.NoRate, event.CurrencyMismatch:
		if message := facts.Message; message != nil {
			var category string
			if message.Terms != nil {
				category = message.Terms.Category
			}
			return "Add a rate", URL("/rates", "direction", string(message.Status.Direction()), "channel", string(message.Channel), "category", category)
		}
	default:
		return "See what failed", PathOf(held.ID)
	}
	return "Assign or dismiss it", PathOf(held.ID)
}
