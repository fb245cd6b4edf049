package ledger

import (
	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// View is a ready filter for debits that finance may want to look at again.
type View string

// The views.
const (
	// DebitedButFailed is debits whose message was reported as failed or undelivered, in whole or in part.
	DebitedButFailed View = "debited_but_failed"
	// AmountDiffers is debits whose message had another amount stated by a later event, until a correction has brought them to it.
	AmountDiffers View = "amount_differs"
	// SegmentsAssumed is debits priced as one segment for want of a count or a text, until one of those confirms or corrects them.
	SegmentsAssumed View = "segments_assumed"
	// BelowCost is debits that took less, net of their corrections, than their message cost us.
	BelowCost View = "below_cost"
)

// Conditions on "messages m". An index is spelled the same as each.
const (
	hasOtherAmount = `m.other_amount IS NOT NULL`
	// One part of a long SMS can fail while another arrives. WhatsApp reports both for a person's two devices, and that message did arrive.
	failedInPart = `m.status IN ('delivered', 'read') AND m.channel <> 'whatsapp' AND m.statuses::text ~ 'failed|undelivered'`
)

// stillDiffers is a condition on "entries e".
const stillDiffers = `(SELECT m.other_amount + e.amount + corrected <> 0 FROM messages m, standing(e.id) WHERE m.id = e.message)`

// StillAssumed is a condition on "entries e". A log's other count leaves it true until finance has corrected by that.
const StillAssumed = `(e.segments_assumed AND e.kind = 'debit' AND EXISTS (
	SELECT FROM messages told WHERE told.id = e.message AND told.channel = 'sms' AND told.segments = 0 AND told.text = ''
		AND NOT EXISTS (SELECT FROM logged_messages WHERE message_id = told.message_id AND namespace = told.namespace AND segments = 1)
		AND NOT EXISTS (SELECT FROM entries WHERE linked = e.id AND segments > 0 AND NOT segments_assumed)))`

// CostSQL is what the message m of the entry e cost us, where that is known in the entry's currency: by a webhook, else by a reconciled log.
const CostSQL = `CASE WHEN m.cost IS NULL THEN (
		SELECT cost FROM logged_messages WHERE message_id = m.message_id AND namespace = m.namespace AND cost_currency = e.currency)
	WHEN m.cost_currency = e.currency THEN m.cost END`

// Views lists every view.
var Views = []View{DebitedButFailed, AmountDiffers, SegmentsAssumed, BelowCost}

// Finding is why a reconciliation lists a debit.
type Finding string

// The findings. The first is the default.
const (
	OtherSegments Finding = "segments"
	OtherCost     Finding = "cost"
	OtherAccount  Finding = "account"
	NotBillable   Finding = "not_billable_in_log"
	NotInLog      Finding = "not_in_log"
)

// Findings lists every finding.
var Findings = []Finding{OtherSegments, OtherCost, OtherAccount, NotBillable, NotInLog}

func (f Finding) rows() string {
	switch f {
	case NotInLog:
		return `class = 'not_in_log'`
	case OtherAccount, NotBillable:
		return `class = 'differs' AND note = '` + string(f) + `'`
	case OtherCost:
		return `class = 'differs' AND note IN ('cost', 'segments_and_cost')`
	}
	return `class = 'differs' AND note IN ('segments', 'segments_and_cost')`
}

// Filter narrows the ledger. An empty field matches all. A sandbox's entries match only where Account names it.
type Filter struct {
	Account ident.Account `json:"account,omitempty"`
	// Event is our ID or the provider's. Any event of a payment leads to its entry, and
	// any event of a message to its debit, with that debit's refund and corrections.
	Event string `json:"event,omitempty"`
	// MessageID is the provider's ID or ours.
	MessageID string       `json:"message_id,omitempty"`
	Kind      Kind         `json:"kind,omitempty"`
	Status    event.Status `json:"status,omitempty"`
	View      View         `json:"view,omitempty"`
	// Reconciliation keeps only the debits that one lists for Finding.
	Reconciliation string  `json:"reconciliation,omitempty"`
	Finding        Finding `json:"finding,omitempty"`
	// Refunded keeps only the debits that have a refund, or only those that have none.
	Refunded *bool        `json:"refunded,omitempty"`
	Window   query.Window `json:"window"`
	// OurIDsOnly keeps Event and MessageID from matching a provider's ID, which a customer must not be able to probe for.
	OurIDsOnly bool `json:"our_ids_only,omitempty"`
}

// ParseFilter reads account, event, message_id, kind, status, view, reconciliation, finding, refunded, from and to.
func ParseFilter(r *query.Reader) Filter {
	filter := Filter{
		Account:   ident.Account(r.Text("account")),
		Event:     r.Text("event"),
		MessageID: r.Text("message_id"),
		Kind:      query.OneOf(r, "kind", Kinds),
		Status:    query.OneOf(r, "status", event.Statuses),
		View:      query.OneOf(r, "view", Views),
		Window:    r.Window(),

		Reconciliation: r.Text("reconciliation"),
		Finding:        query.OneOf(r, "finding", Findings),
	}
	if filter.Finding != "" && filter.Reconciliation == "" {
		r.Fail(fault.Invalid("finding", "needs a reconciliation"))
	}
	if refunded := query.OneOf(r, "refunded", []string{"true", "false"}); refunded != "" {
		filter.Refunded = new(refunded == "true")
	}
	return filter
}

// Where is the filter as conditions on "entries e". They need no other table in the query.
func (f Filter) Where() *postgres.Where {
	var where postgres.Where
	where.AndIf(f.Account != "", "e.account = ?", f.Account)
	where.AndIf(f.Account == "", account.OutsideSandboxes("e.account"))
	where.AndIf(f.Kind != "", "e.kind = ?", f.Kind)
	f.Window.Narrow(&where, "e.posted_at")
	where.AndIf(f.Status != "", "e.message IN (SELECT id FROM messages WHERE status = ?)", f.Status)
	if f.Event != "" {
		events := f.named("events", "provider_event_id", where.Arg(ident.Event(f.Event)), f.Event, &where)
		where.And(`e.id = ANY (ARRAY(` + ofMessages(`SELECT message FROM `+events) + `
			UNION ALL SELECT id FROM entries WHERE payment IN (SELECT payment FROM ` + events + `)
			UNION ALL SELECT entry FROM payment_entries JOIN entries later ON later.id = entry
				WHERE payment_entries.payment IN (SELECT payment FROM ` + events + `) AND later.payment IS NULL))`)
	}
	if f.MessageID != "" {
		messages := f.named("messages", "message_id", where.Arg(ident.Message(f.MessageID)), f.MessageID, &where)
		where.And(`e.id = ANY (ARRAY(` + ofMessages(`SELECT id FROM `+messages) + `))`)
	}

	where.AndIf(f.Reconciliation != "", "e.message IN (SELECT message FROM reconciliation_rows WHERE reconciliation = ? AND "+f.Finding.rows()+")", f.Reconciliation)
	where.AndIf(f.View != "" || f.Refunded != nil || f.Reconciliation != "", "e.kind = 'debit'")
	where.AndIf(f.View == DebitedButFailed, "e.message IN (SELECT id FROM messages m WHERE status = ANY (?) OR "+failedInPart+")", postgres.Array(event.Failures))
	where.AndIf(f.View == AmountDiffers, "e.message IN (SELECT id FROM messages m WHERE "+hasOtherAmount+")")
	where.AndIf(f.View == AmountDiffers, stillDiffers)
	where.AndIf(f.View == SegmentsAssumed, StillAssumed)
	where.AndIf(f.View == BelowCost, "(SELECT "+CostSQL+" + e.amount + corrected FROM messages m, standing(e.id) WHERE m.id = e.message) > 0")
	if f.Refunded != nil {
		where.And("(SELECT refunded_by IS NOT NULL FROM standing(e.id)) = ?", *f.Refunded)
		// This rules out nothing more, but lets the planner start from the refunds while they are few.
		where.AndIf(*f.Refunded, "e.id IN (SELECT linked FROM entries WHERE kind = ?)", Refund)
	}
	return &where
}

// named is the rows of a table that have an ID, as ours or in the provider's column.
func (f Filter) named(table, providerColumn, ours, theirs string, where *postgres.Where) string {
	if f.OurIDsOnly {
		return table + ` WHERE id = ` + ours
	}
	return table + ` WHERE id = ` + ours + ` OR ` + providerColumn + ` = ` + where.Arg(theirs)
}

// ofMessages is a query for the IDs of the entries of the messages that another gives. The debits have an index of their own.
func ofMessages(messages string) string {
	return `SELECT id FROM entries WHERE kind = 'debit' AND message = ANY (ARRAY(` + messages + `))
		UNION ALL SELECT id FROM entries WHERE kind <> 'debit' AND message = ANY (ARRAY(` + messages + `))`
}
