package story

import (
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Line is a message in a conversation. Its ID is empty if it is only held.
type Line struct {
	inbox.Message
	Answer Answer
	// Charge says what the customer has paid for it.
	Charge string

	moment  inbox.Moment
	subject subject
}

// OfThread reads a page of a thread, newest first by when each message happened.
// Held messages with no row here are included, if they are or could be its account's.
func OfThread(ctx context.Context, q postgres.Querier, thread inbox.Thread, text string, page query.Page) (query.List[Line], error) {
	filed, err := inbox.List(ctx, q, inbox.Filter{Thread: thread.ID, Text: text, Order: inbox.ByOccurred}, query.Page{Limit: page.Fetch(), Cursor: page.Cursor})
	if err != nil {
		return query.List[Line]{}, err
	}
	var where postgres.Where
	where.And("own = ? AND outside = ? AND thread IS DISTINCT FROM ?", thread.Own, thread.Outside, thread.ID)
	where.And(`account = ? OR (NOT EXISTS (SELECT FROM accounts WHERE id = account)
		AND (owner = ? OR NOT EXISTS (SELECT FROM tenures WHERE address = own COLLATE "C")))`, thread.Account, thread.Account)
	before, _ := query.After[inbox.Moment](page)
	where.AndIf(page.Cursor != "", "(began, event) < (?, ?)", before.At, ident.Bound[ident.Event](before.ID))
	held, err := findHeld(ctx, q, &where, []address.Address{thread.Outside}, text, page.Fetch())
	if err != nil {
		return query.List[Line]{}, err
	}
	var lines []Line
	for _, message := range filed.Rows {
		lines = append(lines, Line{Message: message, moment: message.Moment(), subject: messageSubject(&message)})
	}
	for _, message := range held {
		lines = append(lines, Line{
			Message: message.Content(), moment: inbox.Moment{At: message.Began, ID: message.Event.String()},
			subject: subject{Namespace: message.Namespace, IDs: []string{message.SubjectID}, Kind: event.MessageTypes},
		})
	}
	slices.SortFunc(lines, func(a, b Line) int { return b.moment.Compare(a.moment) })
	list, err := query.NewList(lines, page, func(line Line) inbox.Moment { return line.moment })
	if err != nil {
		return list, err
	}
	of := make([]subject, len(list.Rows))
	for i, line := range list.Rows {
		of[i] = line.subject
	}
	records, err := recordsOf(ctx, q, of...)
	for i, record := range records {
		list.Rows[i].Answer, list.Rows[i].Charge = record.Answer(), record.charge()
	}
	return list, err
}

func (r Record) charge() string {
	switch paid := r.paid(); {
	case len(r.Entries) == 0:
		return "Not debited"
	case paid.Sign() == 0 && r.refunds() > 0:
		return "Refunded"
	default:
		return "Debited " + paid.String()
	}
}

// AnswersOfThreads loads the Answer of each thread's last message, by that message's ID. Anything that is held in it comes first.
func AnswersOfThreads(ctx context.Context, q postgres.Querier, threads []inbox.Thread) (Answers, error) {
	var last []inbox.Message
	var ids []ident.Thread
	var outside []address.Address
	for _, thread := range threads {
		last, ids, outside = append(last, thread.Last), append(ids, thread.ID), append(outside, thread.Outside)
	}
	answers, err := AnswersOf(ctx, q, last)
	if err != nil {
		return nil, err
	}
	holding, err := postgres.Select[ident.Thread](ctx, q, `
		WITH held AS MATERIALIZED (
			SELECT id, `+journal.Parties+` AS pair, facts ->> 'account' AS named, facts ->> 'occurred_at' AS at
			FROM events WHERE state = 'held' AND `+journal.Parties+` && $2::text[]
		), t AS MATERIALIZED (SELECT id, account, own_address, outside_address FROM threads WHERE id = ANY ($1))
		SELECT DISTINCT t.id FROM t JOIN held ON pair @> ARRAY[own_address::text, outside_address::text]
		WHERE t.account = coalesce(
			(SELECT id FROM accounts WHERE id = coalesce((SELECT assigned FROM holds WHERE event = held.id), named)),
			(SELECT account FROM tenures WHERE address = own_address AND tstzrange(since, until) @> at::timestamptz), t.account)`,
		postgres.Array(ids), postgres.Array(outside))
	for _, thread := range threads {
		if answer := answers[thread.Last.ID]; slices.Contains(holding, thread.ID) && answer.State() != Wrong {
			answer.Findings = slices.Insert(answer.Findings, 0, Finding{State: Waiting, Badge: "Held"})
			answers[thread.Last.ID] = answer
		}
	}
	return answers, err
}
