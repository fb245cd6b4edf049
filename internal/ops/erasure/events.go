package erasure

import (
	"context"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// keyedEvent is an event of one of the person's messages.
type keyedEvent struct {
	journal.Event
	key messageKey
}

// eventsOf reads the columns of the messages' events. They include id, subject_id, namespace and message.
func eventsOf(ctx context.Context, q postgres.Querier, keys []messageKey, columns string) (found []keyedEvent, err error) {
	subjects, err := subjectsOf(ctx, q, keys)
	if err != nil {
		return nil, err
	}
	filed, stated := map[ident.Message]messageKey{}, map[event.Key]messageKey{}
	for _, key := range keys {
		if stated[event.Key{Namespace: key.Namespace, ID: key.MessageID}] = key; key.Message != "" {
			filed[key.Message] = key
		}
	}
	err = query.Each(ctx, q, func(stored journal.Event) error {
		key, ours := filed[stored.Message]
		if !ours {
			key, ours = stated[event.Key{Namespace: stored.Namespace, ID: stored.SubjectID}]
		}
		if ours {
			found = append(found, keyedEvent{stored, key})
		}
		return nil
	}, `SELECT `+columns+` FROM events WHERE subject_id = ANY ($1) AND starts_with(type, 'message.')`, postgres.Array(subjects))
	return found, err
}

// An event of a group's message may have its bare ID, or that with the recipient: on WhatsApp, with their number or their user ID.
func subjectsOf(ctx context.Context, q postgres.Querier, keys []messageKey) ([]string, error) {
	var subjects, groups []string
	for _, key := range keys {
		bare, _, grouped := strings.Cut(key.MessageID, ":")
		subjects = append(subjects, key.MessageID, bare, key.MessageID+":"+string(key.Outside))
		if grouped && strings.HasPrefix(bare, "wamid.") {
			groups = append(groups, bare)
		}
	}
	recipients, err := journal.Recipients(ctx, q, groups)
	for _, recipient := range recipients {
		subjects = append(subjects, recipient.ID)
	}
	return subjects, err
}

func (p person) eraseEvents(ctx context.Context, tx *postgres.Tx, keys []messageKey) error {
	found, err := eventsOf(ctx, tx, keys, postgres.Columns[journal.Event]())
	if err != nil {
		return err
	}
	events, notices := make([]journal.ErasedEvent, len(found)), make([]destination.Erased, len(found))
	for i, row := range found {
		erased := journal.ErasedEvent{Event: row.Event, StandIn: p.standIns[row.key.Outside]}
		veil := func(id string) string {
			return p.veil(strings.ReplaceAll(id, row.key.MessageID, row.key.Veiled), row.key.Outside)
		}
		stated := erased.Facts.V.Message
		erased.ProviderEventID, erased.SubjectID = stated.Veil(veil(erased.ProviderEventID)), veil(erased.SubjectID)
		stated.ID, stated.Alias = veil(stated.ID), veil(stated.Alias)
		stated.Erase(erased.StandIn)
		events[i], notices[i] = erased, destination.Erased{Event: row.ID, StandIn: erased.StandIn}
	}
	if err := journal.Erase(ctx, tx, events, p.addresses); err != nil {
		return err
	}
	return destination.Erase(ctx, tx, notices)
}
