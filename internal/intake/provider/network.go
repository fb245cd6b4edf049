package provider

import (
	"cmp"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

// This file holds what WhatsApp and RCS decide, whichever provider carries them.

// ChargeOnDelivery bills a message once it has arrived or come in.
func ChargeOnDelivery(status event.Status) event.Charge {
	if event.Delivered.Above(status) {
		return event.ChargeNone
	}
	return event.ChargeDue
}

// NetworkCharge is the usual charge, but for WhatsApp, which bills on delivery.
func NetworkCharge(channel event.Channel, status event.Status) event.Charge {
	if channel == event.WhatsApp {
		return ChargeOnDelivery(status)
	}
	return usualCharge(status)
}

// WhatsAppPricing reads the pricing object in a status, or in its conversation. It is nil if there is none.
func WhatsAppPricing(status payload.Fields) *event.Terms {
	conversation := status.Apart().Object("conversation")
	if !status.Has("pricing") {
		status = conversation
	}
	if !status.Has("pricing") {
		return nil
	}
	pricing := status.Object("pricing")
	category := cmp.Or(pricing.Word("category"), conversation.Object("origin").Word("type"))
	free := namesFreeTerms(cmp.Or(pricing.Word("type"), pricing.Word("pricing_type"))) || namesFreeTerms(category)
	return &event.Terms{Free: !pricing.Bool("billable", !free), Category: category}
}

// WhatsAppCategory gives the terms of a message of which only the category is known. It is nil for none.
func WhatsAppCategory(word string) *event.Terms {
	category := strings.TrimPrefix(categoryMarks.Replace(word), "whatsapp_")
	if category == "" {
		return nil
	}
	service := strings.TrimPrefix(category, "group_") == "service"
	return &event.Terms{Free: service || namesFreeTerms(category), Assumed: service, Category: category}
}

var categoryMarks = strings.NewReplacer(" ", "_", "-", "_")

// A referral conversion is the category of a free entry point.
func namesFreeTerms(word string) bool {
	return strings.HasPrefix(word, "free") || word == "referral_conversion"
}

// SetUserID puts a WhatsApp user's ID beside the outside number, or in its place if the person hides it.
func SetUserID(message *event.Message, id address.Address) {
	outside := &message.To
	if message.Status == event.Received {
		outside = &message.From
	}
	if *outside = cmp.Or(*outside, id); isNumber(*outside) && !isNumber(id) {
		message.UserID = id
	}
}

func isNumber(a address.Address) bool { return strings.HasPrefix(string(a), "+") }

// LimitRCSCount drops the count of an RCS message that is sold whole. Only the United States sells it by the segment, and only text.
func LimitRCSCount(message *event.Message, onlyText bool) {
	if message.Channel != event.RCS || message.Segments == 0 {
		return
	}
	if _, outside := message.Addresses(); !onlyText || message.Channel.SoldWhole(outside) {
		message.Segments = 0
	}
}

// NetworkLog is Messaging.Log for a provider that passes on the terms of WhatsApp and RCS.
func NetworkLog(row *event.Message, cost *money.Amount) {
	LimitRCSCount(row, true)
	// An inbound message goes by the rate card whatever it cost us, and an undelivered one has no cost yet.
	if row.Channel != event.WhatsApp || row.Status == event.Received {
		return
	}
	if row.Terms != nil {
		row.Terms = WhatsAppCategory(row.Terms.Category)
	}
	switch {
	case cost == nil || row.Charge == event.ChargeNone:
	case row.Terms != nil:
		row.Terms.Free, row.Terms.Assumed = cost.Sign() == 0 || strings.HasPrefix(row.Terms.Category, "free"), false
	case cost.Sign() == 0:
		row.Terms = &event.Terms{Free: true}
	}
}
