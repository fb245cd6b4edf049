package rules

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/value/event"
)

// applyMessage works on a copy of the inbox row, so that an event that ends up held leaves no trace on it.
func (b *Books) applyMessage(try attempt) verdict {
	stated := try.facts.Message
	own, outside := stated.Addresses()
	filed := b.findMessage(try)
	next := inbox.Message{
		ID: try.NewMessage, Namespace: try.Namespace, MessageID: stated.ID, Source: try.record.Source,
		Account: b.known.Owners[own], AccountInferred: true, Direction: stated.Status.Direction(), Channel: stated.Channel, Outside: outside,
		Billing: inbox.Unpriced, Event: try.record.ID, OccurredAt: try.facts.OccurredAt, FiledAt: try.Delivery.ReceivedAt,
	}
	if filed != nil {
		// A conflict is final. While nobody has paid, an account that does not exist is a hold, which staff can mend.
		_, exists := b.accountFor(try, try.named)
		if differences := contradictions(filed, try, try.assigned || !exists); len(differences) > 0 {
			return conflict(event.MessageDiffers, "message", filed.Event, differences)
		}
		next = *filed
	}
	moved := try.named != "" && try.named != next.Account
	if try.named != "" {
		next.Account, next.AccountInferred = try.named, false
	}
	owner, ok := b.accountFor(try, next.Account)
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
		if v = b.bill(try, &next, owner); v.outcome != event.Accepted {
			return v
		}
		news = news || v.posted != nil
	}
	news = b.noteAmount(try, &next, owner) || news
	b.planMessage(try, filed, next)
	switch {
	case news:
		v.debited = next.Entry != ""
		return v
	case next.Entry != "":
		return verdict{outcome: event.Duplicate, signal: event.SignalMessageID, debited: true}
	default:
		return verdict{outcome: event.Duplicate, signal: event.SignalInboxKey}
	}
}

// findMessage looks the message key up. Failing that, the same ID, direction,
// addresses and account are the same message, sent to two namespaces by mistake.
func (b *Books) findMessage(try attempt) *inbox.Message {
	stated := try.facts.Message
	own, outside := stated.Addresses()
	var twin *inbox.Message
	for _, filed := range b.messages[stated.ID] {
		if filed.Namespace == try.Namespace || b.adopted[Adoption{try.Namespace, filed.ID.String()}] {
			return filed
		}
		if filed.Namespace.Sandbox() == try.Namespace.Sandbox() && len(contradictions(filed, try, false)) == 0 &&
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

// planMessage makes next the inbox row.
func (b *Books) planMessage(try attempt, filed *inbox.Message, next inbox.Message) {
	try.record.Message, b.adopted[Adoption{try.Namespace, next.ID.String()}] = next.ID, true
	if (filed == nil || filed.Status != next.Status) && !try.quiet {
		b.changes.Inbox.News = append(b.changes.Inbox.News, inbox.News{Event: try.record.ID, Message: next})
	}
	if filed == nil {
		b.plans(next.ID.String())
		b.messages[next.MessageID] = append(b.messages[next.MessageID], &next)
		b.changes.Inbox.Filed = append(b.changes.Inbox.Filed, &next)
		b.changes.Journal.Subjects = append(b.changes.Journal.Subjects, next.MessageID)
		return
	}
	if filed.Thread != next.Thread {
		b.changes.Inbox.LeftThreads = append(b.changes.Inbox.LeftThreads, filed.Thread)
	}
	*filed = next
	if b.plans(filed.ID.String()) {
		b.changes.Inbox.Updated = append(b.changes.Inbox.Updated, filed)
	}
}
