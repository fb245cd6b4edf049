package story_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// A trait is one thing that can be true of a message, with the state that it alone comes to and what must be said of it.
type trait struct {
	name  string
	state story.State
	says  string
	add   func(*story.Record)
}

// What only staff may read is spelled with this word.
const staffOnly = "staff-only"

func withStatuses(statuses ...event.Status) func(*story.Record) {
	return func(r *story.Record) { r.Message.Status, r.Message.Statuses.V = statuses[len(statuses)-1], statuses }
}

func debit(r *story.Record) {
	id := ident.Entry(fmt.Sprint("ent_", len(r.Entries)))
	r.Entries = append(r.Entries, ledger.Entry{ID: id, Account: "acme", Message: "msg_1", Kind: ledger.Debit, Amount: money.Must("-0.01"), Currency: "USD"})
}

func later(r *story.Record, kind ledger.Kind, amount string) {
	last := r.Entries[len(r.Entries)-1]
	last.ID, last.Linked, last.Kind, last.Amount, last.Reason = "ent_later", last.ID, kind, money.Must(amount), staffOnly
	r.Later = append(r.Later, last)
}

func twice(opened incident.Incident) func(*story.Record) {
	return func(r *story.Record) {
		debit(r)
		debit(r)
		if opened.ID, opened.FirstEntry = "inc_1", "ent_0"; opened.ClosingEntry != "" {
			later(r, ledger.Refund, "0.01")
		}
		r.Incidents = []incident.Incident{opened}
	}
}

func unapplied(state event.State, reason event.Reason) func(*story.Record) {
	return func(r *story.Record) {
		r.Unapplied = []story.Unapplied{{ID: "evt_2", Type: "message.undelivered", State: state, Reason: reason, Detail: staffOnly + ".", Dismissal: staffOnly}}
	}
}

func rejection(outcome event.Outcome, open bool, note string) func(*story.Record) {
	return func(r *story.Record) {
		delivery := journal.Delivery{ID: "dlv_1", Outcome: outcome, Detail: staffOnly + ".", ReviewNote: note}
		if delivery.Differences.V = (event.Differences{{Field: "amount"}}); note != "" {
			delivery.ReviewedAt = new(time.Now())
		}
		r.Rejections = []story.Rejection{{Delivery: delivery, Open: open, Count: 1}}
	}
}

var nothing = trait{"", story.Fine, "", func(*story.Record) {}}

func holdTraits() (traits []trait) {
	for _, reason := range event.HoldReasons {
		traits = append(traits, trait{string(reason), story.Waiting, "Held: the event “undelivered”. " + staffOnly, unapplied(event.StateHeld, reason)})
	}
	return traits
}

var traits = [][]trait{
	{
		{"queued", story.Fine, "", withStatuses(event.Queued)},
		{"delivered", story.Fine, "", withStatuses(event.Sent, event.Delivered)},
		{"failed", story.Closed, "It failed", withStatuses(event.Sent, event.Failed)},
		{"undelivered", story.Closed, "did not reach", withStatuses(event.Undelivered)},
		{"failed in part", story.Closed, "part of it may be missing", withStatuses(event.Undelivered, event.Delivered)},
	},
	{
		{"unpaid", story.Fine, "Not debited.", nothing.add},
		{"awaiting terms", story.Waiting, "Not billed yet", func(r *story.Record) { r.Message.Billing = inbox.AwaitingTerms }},
		{"refunded", story.Fine, "Debited once. Refunded.", func(r *story.Record) { debit(r); later(r, ledger.Refund, "0.01") }},
		{"paid", story.Fine, "Debited once.", debit},
		{"paid, corrected", story.Fine, "corrected from USD 0.01 to 0.03", func(r *story.Record) { debit(r); later(r, ledger.Adjustment, "-0.02") }},
		{"paid, stated otherwise", story.Fine, "Another event stated 5.00", func(r *story.Record) { debit(r); r.Message.OtherAmount = new(money.Must("5")) }},
		{"paid twice, unnoticed", story.Wrong, "Debited twice.", func(r *story.Record) { debit(r); debit(r) }},
		{"paid twice", story.Wrong, "Charged twice.", twice(incident.Incident{State: incident.Open})},
		{"paid twice, repaid", story.Closed, "Debited twice. Refunded once.", twice(incident.Incident{ClosingEntry: "ent_later", Resolution: incident.Refunded})},
		{"paid twice, dismissed", story.Closed, "and kept it", twice(incident.Incident{Resolution: incident.Dismissed, Reason: staffOnly})},
	},
	append(holdTraits(), nothing, trait{"dismissed", story.Closed, "Dismissed: the event “undelivered”", unapplied(event.StateDismissed, "")}),
	{
		nothing,
		{"conflict", story.Waiting, "a different amount", rejection(event.Conflict, true, "")},
		{"reviewed conflict", story.Fine, "“" + staffOnly + " note”", rejection(event.Conflict, false, staffOnly+" note")},
		{"refused", story.Waiting, "its signature was invalid", rejection(event.RejectedSignature, true, "")},
		{"refused, then sent again", story.Fine, "outside the replay window", rejection(event.RejectedWindow, false, "")},
		{"dropped", story.Fine, "was dropped", rejection(event.Dropped, false, "")},
	},
}

func eachCombination(chosen []trait, visit func([]trait)) {
	if len(chosen) == len(traits) {
		visit(chosen)
		return
	}
	for _, next := range traits[len(chosen)] {
		eachCombination(append(slices.Clone(chosen), next), visit)
	}
}

func TestTheAnswerIsTrueOfEveryCombinationOfStates(t *testing.T) {
	t.Parallel()
	eachCombination(nil, func(chosen []trait) {
		record := story.Record{Message: &inbox.Message{ID: "msg_1", Account: "acme", Channel: event.SMS, MessageID: staffOnly, ErrorCode: staffOnly}, InboxRows: 1}
		worst, name := slices.Index(story.States, story.Fine), ""
		for _, each := range chosen {
			each.add(&record)
			worst, name = min(worst, slices.Index(story.States, each.state)), name+"/"+each.name
		}
		failed := chosen[0].state != story.Fine
		refundable := failed && strings.HasPrefix(chosen[1].name, "paid")
		if refundable {
			worst = min(worst, slices.Index(story.States, story.Waiting))
		}

		answer := record.Answer()
		require.Equal(t, story.States[worst], answer.State(), name)
		require.True(t, strings.HasPrefix(answer.String(), answer.Headline()), name)
		require.Equal(t, answer.State() == story.Fine, answer.Headline() == answer.Counts, name)
		require.Equal(t, refundable, strings.Contains(answer.String(), "Finance can refund"), name)
		page := answer.Counts
		for _, found := range answer.Findings {
			needsSomeone := found.State == story.Wrong || found.State == story.Waiting
			require.Equal(t, needsSomeone, found.Who != "" && found.Remedy != "" && found.Path != "", "%s: %+v", name, found)
			page += " " + found.Sentence()
		}
		for _, each := range chosen {
			require.Contains(t, page, each.says, name)
			if each.state != story.Fine {
				require.Contains(t, answer.String(), each.says, name)
			}
		}

		held, incomplete := chosen[2].state == story.Waiting, chosen[2].name != "" || chosen[3].state == story.Waiting
		// A queued message's next report may be in what was set aside.
		incomplete = incomplete || (chosen[0].name == "queued" && (chosen[3].name == "reviewed conflict" || chosen[3].name == "dropped"))
		require.Equal(t, failed || incomplete, record.Progress() == "", name)
		ticket := story.Message{Story: story.Story{Record: record}}.Ticket()
		require.NotContains(t, ticket, staffOnly, name)
		require.NotContains(t, ticket, "USD -", name)
		require.Equal(t, held, strings.Contains(ticket, "waiting to be processed"), name)
		require.Equal(t, incomplete, strings.Contains(ticket, "Last confirmed status"), name)
		require.Equal(t, failed, strings.Contains(ticket, "could not be sent") || strings.Contains(ticket, "did not reach"), name)
		require.Equal(t, answer.State() == story.Wrong, strings.Contains(ticket, "under review"), name)
		require.Equal(t, len(record.Entries)+len(record.Later), strings.Count(ticket, "Ledger entry"), name)
	})
}
