package rules

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/value/event"
)

// learn merges the event into the inbox row, and reports whether any of it was new.
// The row comes out the same in every order of its events, unless they contradict each other.
func learn(message *inbox.Message, facts *event.Facts) (news bool) {
	stated := facts.Message
	if sent := facts.Sent(); !sent.IsZero() && (message.SentAt == nil || sent.Before(*message.SentAt)) {
		message.SentAt = &sent
	}
	own, outside := stated.Addresses()
	news = fill(&message.Own, own)
	news = fill(&message.Outside, outside) || news
	message.TextErased = message.TextErased || outside.Erased()
	news = fill(&message.ErrorCode, stated.ErrorCode) || news
	news = learnContent(message, stated) || news
	news = learnChannel(message, stated) || news
	// What was said of a try by another channel is not true of the message that went.
	superseded := !stated.ChannelAssumed && message.Channel.Supersedes(stated.Channel)
	if !superseded || !failure(stated.Status) {
		news = learnStatus(message, stated.Status) || news
	}
	if !superseded || !hasOwnTerms(stated.Channel) {
		news = learnTerms(message, stated.Terms) || news
	}
	if superseded || (stated.ChannelAssumed && !takesAnyCount(message)) {
		return news
	}
	if !message.Billing.Priced() && message.Segments > 0 {
		// The latest count before pricing is the truest.
		message.Segments = cmp.Or(stated.Segments, message.Segments)
	}
	return fill(&message.Segments, stated.Segments) || news
}

// takesAnyCount is false where only an event that names the message's channel can give it a count.
func takesAnyCount(message *inbox.Message) bool { return !message.Channel.SoldWhole(message.Outside) }

// hasOwnTerms is true where the network sets the terms, which end with a fallback to another channel. A sender's category does not.
func hasOwnTerms(channel event.Channel) bool { return channel == event.WhatsApp }

func failure(status event.Status) bool { return slices.Contains(event.Failures, status) }

func learnStatus(message *inbox.Message, status event.Status) (news bool) {
	if !slices.Contains(message.Statuses.V, status) {
		message.Statuses.V, news = append(slices.Clip(message.Statuses.V), status), true
	}
	if status.Above(message.Status) {
		message.Status = status
	}
	return news
}

func learnChannel(message *inbox.Message, stated *event.Message) (news bool) {
	was := message.Channel
	switch {
	case stated.ChannelAssumed:
	case message.ChannelAssumed:
		message.Channel, message.ChannelAssumed = stated.Channel, false
		if !takesAnyCount(message) {
			message.Segments = 0
		}
	case stated.Channel.Supersedes(was):
		heard := slices.DeleteFunc(slices.Clone(message.Statuses.V), failure)
		message.Channel, message.Segments, message.Status, message.Statuses.V = stated.Channel, 0, "", nil
		if hasOwnTerms(was) {
			message.Terms.V = nil
		}
		for _, status := range heard {
			learnStatus(message, status)
		}
	}
	return message.Channel != was
}

// learnTerms takes the first category. Any event that says the message is free makes it so, and an assumption gives way.
func learnTerms(message *inbox.Message, stated *event.Terms) (news bool) {
	was := message.Terms.V
	switch {
	case stated == nil || (was != nil && stated.Assumed && (was.Free || !was.Assumed)):
		return false
	case was == nil || was.Assumed:
		message.Terms.V = &event.Terms{Free: stated.Free, Assumed: stated.Assumed, Category: cmp.Or(stated.Category, message.Category())}
	default:
		message.Terms.V = &event.Terms{Free: was.Free || stated.Free, Category: cmp.Or(was.Category, stated.Category)}
	}
	return was == nil || *was != *message.Terms.V
}

func learnContent(message *inbox.Message, stated *event.Message) (news bool) {
	blank := message.Text == "" && len(message.Attachments.V) == 0
	switch {
	case message.TextErased, stated.Text == "" && len(stated.Attachments) == 0, stated.StandIn && !blank:
		return false
	case blank, message.StandIn:
		message.Text, message.Attachments.V, message.StandIn = stated.Text, stated.Attachments, stated.StandIn
		return true
	case len(message.Attachments.V) == 0 && len(stated.Attachments) > 0:
		message.Attachments.V, news = stated.Attachments, true
	}
	return fill(&message.Text, stated.Text) || news
}

func fill[T comparable](blank *T, value T) (filled bool) {
	was := *blank
	*blank = cmp.Or(was, value)
	return *blank != was
}
