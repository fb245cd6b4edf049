package api

import (
	"cmp"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func eventRoutes() []route {
	return []route{
		list("/events", auth.Read, journal.ParseEventFilter, journal.ListEvents, presentEventRow),
		get("/events/:id", auth.Read, getEvent),
	}
}

type eventHeadReply struct {
	ID              ident.Event     `json:"id"`
	ProviderEventID string          `json:"provider_event_id"`
	Source          ident.Source    `json:"source"`
	Namespace       event.Namespace `json:"namespace"`
	Type            event.Type      `json:"type"`
	State           event.State     `json:"state"`
	SubjectID       string          `json:"subject_id"`
	Dismissal       optional        `json:"dismissal"`
	ReceivedAt      instant         `json:"received_at"`
}

func presentEvent(e journal.Event) eventHeadReply {
	return eventHeadReply{e.ID, e.ProviderEventID, e.Source, e.Namespace, e.Type, e.State, e.SubjectID, optional(e.Dismissal), instant(e.ReceivedAt)}
}

type eventRowReply struct {
	eventHeadReply
	Account    optional `json:"account"`
	HoldReason optional `json:"hold_reason"`
}

func presentEventRow(r journal.EventRow) eventRowReply {
	return eventRowReply{presentEvent(r.Event), optional(r.Account), optional(r.HoldReason)}
}

type trailReply struct {
	Answer         string          `json:"answer"`
	Standing       story.State     `json:"standing"`
	Findings       []story.Finding `json:"findings"`
	Ticket         string          `json:"ticket"`
	Entry          *entryReply     `json:"entry"`
	ExtraEntries   []entryReply    `json:"extra_entries"`
	Corrections    []entryReply    `json:"corrections"`
	Deliveries     []deliveryReply `json:"deliveries"`
	MoreDeliveries bool            `json:"more_deliveries"`
}

// presentTrail loads the entries again, so that they are just as the ledger lists them.
func (c *call) presentTrail(answer story.Answer, ticket string, found story.Story) (trailReply, error) {
	reply := trailReply{
		Answer: answer.String(), Standing: answer.State(), Findings: all(answer.Findings), Ticket: ticket,
		Entry: ifAny(found.Entry, presentEntry), ExtraEntries: []entryReply{}, Corrections: []entryReply{},
		Deliveries: each(found.Deliveries.Rows, presentDelivery), MoreDeliveries: found.Deliveries.Next != "",
	}
	if found.Entry == nil {
		return reply, nil
	}
	idOf := func(entry ledger.Entry) ident.Entry { return entry.ID }
	extra, extraErr := ledger.Load(c.ctx, c.DB, each(found.Entries[1:], idOf))
	later, laterErr := ledger.Load(c.ctx, c.DB, each(found.Later, idOf))
	reply.ExtraEntries, reply.Corrections = each(extra, presentEntry), each(later, presentEntry)
	return reply, cmp.Or(extraErr, laterErr)
}

type eventStoryReply struct {
	eventHeadReply
	Message *messageReply `json:"message"`
	Hold    *holdReply    `json:"hold"`
	trailReply
}

func getEvent(c *call) (eventStoryReply, error) {
	found, err := story.OfEvent(c.ctx, c.DB, idOf[ident.Event](c), query.First(query.MaxLimit))
	if err != nil {
		return eventStoryReply{}, err
	}
	answer, ticket := found.Answer(), found.Ticket()
	if found.Event.State != event.StateApplied {
		// An event that was not applied made neither.
		found.Message, found.Entry = nil, nil
	}
	trail, err := c.presentTrail(answer, ticket, found.Story)
	return eventStoryReply{presentEvent(found.Event), ifAny(found.Message, presentMessage), ifAny(found.Hold, presentHold), trail}, err
}
