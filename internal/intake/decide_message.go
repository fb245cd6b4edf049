package intake

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

// applyMessage works on a copy of the inbox row, so that an event that ends up held leaves no trace on it.
func (d *decider) applyMessage(try attempt) verdict {
	stated := try.facts.Message
	own, outside := stated.Addresses()
	filed := d.findMessage(try)
	next := inbox.Message{
		ID: try.newMessage, Namespace: try.namespace, MessageID: stated.ID, Source: try.record.Source,
		Account: d.Owners[own], AccountInferred: true, Direction: stated.Status.Direction(), Channel: stated.Channel, Outside: outside,
		Billing: inbox.Unpriced, Event: try.record.ID, OccurredAt: try.facts.OccurredAt, FiledAt: try.delivery.ReceivedAt,
	}
	if filed != nil {
		// A conflict is final. While nobody has paid, an account that does not exist is a hold, which staff can mend.
		_, exists := d.accountFor(try, try.named)
		if differences := contradictions(filed, try, try.assigned || !exists); len(differences) > 0 {
			return conflict(event.MessageDiffers, "message", filed.Event, differences)
		}
		next = *filed
	}
	moved := try.named != "" && try.named != next.Account
	if try.named != "" {
		next.Account, next.AccountInferred = try.named, false
	}
	owner, ok := d.accountFor(try, next.Account)
	switch {
	case ok:
	case next.Account != "":
		return hold(event.UnknownAccount, "There is no account %q.", next.Account)
	case own == "":
		return hold(event.UnknownAccount, "The event names neither an account nor a sender.")
	default:
		return hold(event.UnknownAccount, "The event names no account, and no account owns %s.", own)
	}

	news := learn(&next, stated) || moved
	v := verdict{outcome: event.Accepted}
	if !next.Billing.Priced() {
		if v = d.price(try, &next, owner); v.outcome == event.Held {
			return v
		}
		news = news || v.posted != nil
	}
	news = d.noteAmount(try, &next, owner) || news
	d.planMessage(try, filed, next)
	switch {
	case news:
		return v
	case next.Entry != "":
		return verdict{outcome: event.Duplicate, signal: event.SignalMessageID}
	default:
		return verdict{outcome: event.Duplicate, signal: event.SignalInboxKey}
	}
}

// findMessage looks the message key up. Failing that, the same ID, direction,
// addresses and account are the same message, sent to two namespaces by mistake.
func (d *decider) findMessage(try attempt) *inbox.Message {
	stated := try.facts.Message
	own, outside := stated.Addresses()
	var twin *inbox.Message
	for _, filed := range d.messages[stated.ID] {
		if filed.Namespace == try.namespace || d.adopted[adoption{try.namespace, filed.ID.String()}] {
			return filed
		}
		if filed.Namespace.Sandbox() == try.namespace.Sandbox() && len(contradictions(filed, try, false)) == 0 &&
			filed.Outside == outside && (filed.Own == own || filed.Own == "" || own == "") {
			twin = filed
		}
	}
	return twin
}

// contradictions leaves out the account of a message that is not priced yet, if it was only inferred or is overruled.
func contradictions(filed *inbox.Message, try attempt, overruled bool) event.Differences {
	var differences event.Differences
	differences.Compare("direction", string(filed.Direction), string(try.facts.Message.Status.Direction()))
	if try.named != "" && (filed.Billing.Priced() || !(filed.AccountInferred || overruled)) {
		differences.Compare("account", filed.Account.String(), try.named.String())
	}
	return differences
}

// learn adds what the event tells to the row, and reports whether any of it was new.
func learn(message *inbox.Message, stated *event.Message) (news bool) {
	if !slices.Contains(message.Statuses.V, stated.Status) {
		message.Statuses.V, news = append(slices.Clip(message.Statuses.V), stated.Status), true
	}
	if stated.Status.Above(message.Status) {
		message.Status = stated.Status
	}
	if !message.Billing.Priced() {
		// The latest count before pricing is the truest, and SMS is also what an unstated channel reads as.
		if message.Segments > 0 {
			message.Segments = cmp.Or(stated.Segments, message.Segments)
		}
		if message.Channel == event.SMS {
			message.Channel = stated.Channel
		}
	}
	own, _ := stated.Addresses()
	news = fill(&message.Own, own) || news
	news = fill(&message.Segments, stated.Segments) || news
	news = fill(&message.ErrorCode, stated.ErrorCode) || news
	news = fill(&message.Terms.V, stated.Terms) || news
	if !message.TextErased {
		news = fill(&message.Text, stated.Text) || news
		if len(message.Attachments.V) == 0 && len(stated.Attachments) > 0 {
			message.Attachments.V, news = stated.Attachments, true
		}
	}
	message.Thread = inbox.ThreadOf(message.Account, message.Own, message.Outside)
	return news
}

func fill[T comparable](blank *T, value T) (filled bool) {
	was := *blank
	*blank = cmp.Or(was, value)
	return *blank != was
}

// price decides the money of a message that has none decided yet.
func (d *decider) price(try attempt, message *inbox.Message, owner account.Account) verdict {
	accepted := verdict{outcome: event.Accepted}
	charge, terms := try.facts.Message.Charge, message.Terms.V
	if message.Billing == inbox.AwaitingTerms {
		charge = event.ChargeOnTerms
	}
	switch {
	case d.settled[settledKey{message.MessageID, try.namespace, "message"}], d.settled[settledKey{message.MessageID, message.Namespace, "message"}]:
		message.Billing = inbox.Settled
		return accepted
	case charge == event.ChargeNone:
		return accepted
	case charge == event.ChargeOnTerms && terms == nil:
		message.Billing = inbox.AwaitingTerms
		return accepted
	}

	var price money.Amount
	var how ledger.Pricing
	how.Segments, how.SegmentsAssumed = message.BilledSegments()
	switch {
	case terms != nil && terms.Free:
	case statesPrice(d.Sources[try.delivery.Source], try.facts, owner):
		// The count played no part in the price, so there is nothing for finance to correct.
		price, how.SegmentsAssumed = *try.facts.Amount, false
	default:
		rate, missing := d.card.Find(rates.Usage{
			Account: owner.ID, Currency: owner.Currency, Direction: message.Direction, Channel: message.Channel,
			Outside: message.Outside, Category: message.Category(), At: try.facts.OccurredAt,
		})
		if missing != "" && charge != event.ChargeIfRated {
			return d.unrated(try, message, owner, missing)
		}
		price, how.Rate, how.RatePrefix = rate.Price.Times(how.Segments), &rate.Price, rate.Prefix
	}

	message.Billing, message.Price, message.Event = inbox.Free, &price, try.record.ID
	if price.Sign() > 0 {
		accepted.posted = d.post(try, owner, price.Neg(), ledger.Entry{Kind: ledger.Debit, Message: message.ID, Pricing: how})
		message.Billing, message.Entry = inbox.Debited, accepted.posted.Entry
	}
	return accepted
}

// statesPrice reports whether the event's own amount is what this account pays.
func statesPrice(from sourceState, facts *event.Facts, owner account.Account) bool {
	return from.Pricing == event.PricingEvent && facts.Amount != nil && (facts.Currency == "" || facts.Currency == owner.Currency)
}

func (d *decider) unrated(try attempt, message *inbox.Message, owner account.Account, missing event.Reason) verdict {
	corridor := string(message.Direction) + " " + string(message.Channel)
	if category := message.Category(); category != "" {
		corridor += " (" + category + ")"
	}
	if d.Sources[try.delivery.Source].Pricing == event.PricingEvent && try.facts.Amount != nil {
		return hold(event.CurrencyMismatch, "The event's amount is in %s, the account %s is in %s, and no %[3]s rate covers %[4]s for %[5]s.",
			try.facts.Currency, owner.ID, owner.Currency, corridor, message.Outside)
	}
	return hold(missing, "No rate in %s, the currency of account %s, covers %s for %s.", owner.Currency, owner.ID, corridor, message.Outside)
}

// noteAmount keeps a stated amount that moved no money: as our cost, or as one that
// differs from what stands, for finance to see. Only a first cost is news.
func (d *decider) noteAmount(try attempt, message *inbox.Message, owner account.Account) (news bool) {
	from, stated := d.Sources[try.delivery.Source], try.facts.Amount
	standing := message.Price
	switch {
	case stated == nil:
		return false
	case statesPrice(from, try.facts, owner):
	case message.Cost == nil:
		message.Cost, message.CostCurrency = stated, cmp.Or(try.facts.Currency, owner.Currency)
		return true
	default:
		standing = message.Cost
	}
	if standing != nil && !standing.Equal(*stated) {
		message.OtherAmount = stated
	}
	return false
}

// planMessage makes next the inbox row.
func (d *decider) planMessage(try attempt, filed *inbox.Message, next inbox.Message) {
	try.record.Message, d.adopted[adoption{try.namespace, next.ID.String()}] = next.ID, true
	if (filed == nil || filed.Status != next.Status) && !try.quiet {
		d.inbox.News = append(d.inbox.News, inbox.News{Event: try.record.ID, Message: next})
	}
	if filed == nil {
		d.plans(next.ID.String())
		d.messages[next.MessageID] = append(d.messages[next.MessageID], &next)
		d.inbox.Filed = append(d.inbox.Filed, &next)
		d.journal.Subjects = append(d.journal.Subjects, next.MessageID)
		return
	}
	if filed.Thread != next.Thread {
		d.inbox.LeftThreads = append(d.inbox.LeftThreads, filed.Thread)
	}
	*filed = next
	if d.plans(filed.ID.String()) {
		d.inbox.Updated = append(d.inbox.Updated, filed)
	}
}
