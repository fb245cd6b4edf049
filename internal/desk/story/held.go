package story

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// maxHeld is how many held messages a page shows. Each may have a long text.
const maxHeld = 50

// HeldMessage is a message with events that are held, represented by the newest of them. It is for staff alone.
type HeldMessage struct {
	Namespace event.Namespace `db:"namespace"`
	SubjectID string          `db:"subject_id"`
	Event     ident.Event     `db:"event"`
	Reason    event.Reason    `db:"reason"`
	// Account is whose it is or would be, and is empty where nothing says.
	Account ident.Account   `db:"account"`
	Own     address.Address `db:"own"`
	Outside address.Address `db:"outside"`
	Began   time.Time       `db:"began"`
	// Stated is from the event that says most of the content.
	Stated postgres.JSON[event.Message] `db:"stated"`
}

// Content is the message as the inbox would show it.
func (h HeldMessage) Content() inbox.Message {
	stated := h.Stated.V
	content := inbox.Message{Direction: stated.Status.Direction(), Text: stated.Text, TextErased: stated.TextErased, OccurredAt: h.Began}
	content.Attachments.V = stated.Attachments
	return content
}

// Held is the newest held messages.
type Held struct {
	Messages []HeldMessage
	// More is set where there are older ones.
	More bool
}

// HeldWith returns the held messages of the filter's number that have no inbox row. It heeds the filter's account and text too.
func HeldWith(ctx context.Context, q postgres.Querier, filter inbox.Filter) (Held, error) {
	if filter.Number == "" {
		return Held{}, nil
	}
	var where postgres.Where
	where.And("filed IS NULL")
	where.AndIf(filter.Account != "", "account = ?", filter.Account)
	found, err := findHeld(ctx, q, &where, address.Candidates(filter.Number), filter.Text, maxHeld+1)
	return Held{Messages: found[:min(len(found), maxHeld)], More: len(found) > maxHeld}, err
}

// findHeld gathers the held events that state one of the addresses, and keeps the messages that meet the condition.
// A message is the account's that staff assigned; else that an event named; else its row's; else our number's owner's at its time.
func findHeld(ctx context.Context, q postgres.Querier, where *postgres.Where, addresses []address.Address, text string, limit int) ([]HeldMessage, error) {
	where.AndIf(text != "", "stated ->> 'text' ILIKE ?", postgres.Containing(text))
	// The planner cannot tell how many events there are. A full join keeps it from reading the messages again for each.
	statement := `
		WITH stating AS MATERIALIZED (
			SELECT id, namespace, subject_id, type, facts -> 'message' AS stated, facts ->> 'account' AS named, facts ->> 'occurred_at' AS occurred_at
			FROM events WHERE state = 'held' AND starts_with(type, 'message.') AND ` + event.OutsideSandboxes + `
				AND ` + journal.Parties + ` && ` + where.Arg(postgres.Array(addresses)) + `::text[]
		), m AS MATERIALIZED (
			SELECT id, namespace, message_id, account, thread, own_address, outside_address
			FROM messages WHERE message_id = ANY (ARRAY(SELECT subject_id FROM stating))
		), waiting AS (
			SELECT namespace, subject_id, max(id) AS event, max(assigned) AS assigned, max(named) AS named,
				max(stated ->> CASE type WHEN 'message.received' THEN 'to' ELSE 'from' END) AS own,
				max(stated ->> CASE type WHEN 'message.received' THEN 'from' ELSE 'to' END) AS outside,
				min(least(occurred_at::timestamptz, (stated ->> 'began_at')::timestamptz)) AS began,
				(array_agg(reason ORDER BY id DESC))[1] AS reason,
				(array_agg(stated ORDER BY length(stated ->> 'text') DESC NULLS LAST, stated -> 'attachments' IS NULL, id DESC))[1] AS stated
			FROM stating JOIN holds ON holds.event = id
			GROUP BY namespace, subject_id
		), held AS MATERIALIZED (
			SELECT waiting.namespace, subject_id, event, reason, began, stated, m.id AS filed, m.thread,
				coalesce(own, m.own_address, '') AS own, coalesce(outside, m.outside_address, '') AS outside,
				owner, coalesce(assigned, named, m.account, owner) AS account
			FROM waiting FULL JOIN m ON m.message_id = subject_id AND m.namespace = waiting.namespace
			LEFT JOIN LATERAL (SELECT account AS owner FROM tenures WHERE address = own COLLATE "C" AND tstzrange(since, until) @> began) tenure ON true
		) ` + postgres.SelectFrom[HeldMessage]("held") + where.SQL() + `AND event IS NOT NULL ORDER BY began DESC, event DESC LIMIT ` + where.Arg(limit)
	return query.Within(ctx, query.Patience, "this number has too many held events; search for the outside number", func(ctx context.Context) ([]HeldMessage, error) {
		return postgres.Select[HeldMessage](ctx, q, statement, where.Args...)
	})
}
