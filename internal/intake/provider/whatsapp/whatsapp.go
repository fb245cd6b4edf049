// Package whatsapp reads the message webhooks of Meta's WhatsApp Cloud API.
package whatsapp

import (
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// Name is this provider's name in the API.
const Name provider.Name = "whatsapp"

// maxUpdates bounds the events of one request, at five times what Meta sends.
const maxUpdates = 5000

// Provider is the Cloud API's format.
type Provider struct {
	provider.TextSecret
	provider.UsualReplies
}

// Traits describes the format.
func (Provider) Traits() provider.Traits {
	return provider.Traits{
		Name:       Name,
		Title:      "WhatsApp Cloud API",
		GlobalIDs:  true,
		Pricing:    event.PricingRates,
		OwnSecret:  true,
		Messages:   true,
		Messaging:  messaging,
		Headers:    []string{signatureHeader},
		Carrier:    provider.Carrier{Field: carrierField},
		SecretHelp: "Paste the app secret, from App settings > Basic in Meta's App Dashboard.",
		URLHelp:    "Set this URL as the callback URL under WhatsApp > Configuration, with this source's verify token, and subscribe to the messages and smb_message_echoes fields.",
		Contract: provider.Contract{
			Types:    []string{"sent", "failed", "delivered", "read", "played", inbound, echo},
			EventKey: "wamid and status",
			MoneyKey: "wamid",
		},
	}
}

// Parse reads each status and inbound message. A part of the envelope that
// cannot be read is an item of its own, and spoils nothing beside it.
// Meta may regroup updates when it retries, so each has its own key and outcome.
func (Provider) Parse(request provider.Request, _ provider.Settings) []event.Item {
	body := payload.JSON(request.Body)
	body.Require("object")
	if object := body.Label("object"); object != "whatsapp_business_account" {
		return []event.Item{body.Drop("", "The request is about a %q, not a WhatsApp Business account.", object)}
	}
	var found batch
	for entry := range body.ObjectsApart("entry") {
		for change := range entry.ObjectsApart("changes") {
			found.readChange(change)
			found.addFault(change)
		}
		found.addFault(entry)
	}
	found.addFault(body)
	switch {
	case found.full():
		return []event.Item{{Malformed: fault.Invalid("entry", "holds more than %d updates", maxUpdates)}}
	case len(found) == 0:
		return []event.Item{{Dropped: "The request holds no message and no message status."}}
	}
	return found
}

type batch []event.Item

func (b *batch) full() bool { return len(*b) > maxUpdates }

func (b *batch) addFault(part payload.Fields) {
	if part.Err() != nil && !b.full() {
		*b = append(*b, part.Item("", nil))
	}
}

func (b *batch) readChange(change payload.Fields) {
	lists := updateLists[change.Label("field")]
	if b.full() || lists == nil {
		return
	}
	value := change.Object("value")
	// A bad business number is a fault of each update under it, so that their IDs can still be found.
	metadata := value.Apart().Object("metadata")
	known := parties{own: metadata.Number("display_phone_number"), userIDs: readContacts(value.Apart())}
	for _, list := range lists {
		for update := range value.ObjectsApart(list.name) {
			if b.full() {
				return
			}
			update.Fail(metadata.Err())
			*b = append(*b, list.read(update, known))
		}
	}
}
