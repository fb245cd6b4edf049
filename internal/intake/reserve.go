package intake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Quote says what Reserve would do now, and writes nothing.
func Quote(ctx context.Context, q postgres.Querier, ask reservation.Ask) (rules.Quote, error) {
	owner, err := account.Customer(ctx, q, "account", ask.Account)
	if err != nil {
		return rules.Quote{}, err
	}
	card, err := rates.LoadCard(ctx, q, []ident.Account{owner.ID}, []address.Address{ask.Outside})
	return rules.QuoteFor(card, owner, ask, now()), err
}

// Grant is the reply to a request for a reservation.
type Grant struct {
	reservation.Reservation
	// Repeated is set where an earlier ask made the reservation.
	Repeated bool
	// Passes has one for each source whose messages can carry a reservation's ID.
	Passes []Pass
}

// Pass is what a platform gives a source's provider with the message, so that its webhooks carry the reservation.
type Pass struct {
	Source ident.Source `json:"source"`
	Field  string       `json:"field"`
	Value  string       `json:"value"`
}

// Reserve sets a message's price aside, and answers once that is durable. It shares its commit with whatever else is waiting.
// After ErrUnavailable the reservation may exist, and the same ask then returns it.
func (in *Intake) Reserve(ask reservation.Ask) (Grant, error) {
	a := toReserve(ask)
	found, err := in.order(a)
	if err != nil {
		return Grant{}, err
	}
	grant := Grant{Reservation: found, Repeated: found.ID != a.Order.Reservation}
	for _, name := range slices.Sorted(maps.Keys(a.sources)) {
		from := source.Source{Name: name, Provider: a.sources[name].Provider, Mapping: a.sources[name].Mapping}
		if format := from.Format(); format != nil && format.Traits().Carrier.Field != "" {
			grant.Passes = append(grant.Passes, Pass{name, format.Traits().Carrier.Field, from.Carrying(in.config.PublicURL, found.ID)})
		}
	}
	return grant, nil
}

func toReserve(ask reservation.Ask) *arrival {
	return &arrival{Arrival: rules.Arrival{Order: &rules.Order{Reservation: ident.New[ident.Reservation](), Ask: &ask, AskedAt: now()}}}
}

// Link says which of a source's messages a reservation is for.
func (in *Intake) Link(ctx context.Context, by reservation.Asker, id ident.Reservation, name ident.Source, messageID string) (linked reservation.Reservation, err error) {
	messageID = strings.TrimSpace(messageID)
	if err := cmp.Or(text.CheckID("source", name.String()), text.CheckID("message_id", messageID)); err != nil {
		return linked, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	from, err := in.sources.get(ctx, name)
	switch {
	case fault.Is(err, fault.KindNotFound):
		return linked, fault.Invalid("source", "%v", err)
	case err != nil:
		return linked, err
	case !from.Format().Traits().Messages:
		return linked, fault.Invalid("source", "%s carries payments, and no messages", name)
	}
	// The recipients of a group's message have a key each. Those that are filed come first, as any of them may refuse the link.
	members, err := postgres.Select[string](ctx, in.config.General, `
		WITH m AS MATERIALIZED (SELECT message_id, event FROM messages WHERE message_id > $1 || ':' AND message_id < $1 || ';' AND namespace = $2),
		aliased AS MATERIALIZED (SELECT id FROM events WHERE id = ANY (ARRAY(SELECT event FROM m)) AND facts -> 'message' ->> 'alias' = $1)
		SELECT message_id FROM m WHERE event IN (SELECT id FROM aliased) ORDER BY message_id`, messageID, from.Namespace)
	if err != nil {
		return linked, err
	}
	for _, key := range append(members, messageID) {
		a := toLink(id, name, event.Key{Namespace: from.Namespace, ID: key})
		a.Order.InGroup, a.Order.Asker = key != messageID, by
		if linked, err = in.order(a); err != nil {
			break
		}
	}
	return linked, err
}

func toLink(id ident.Reservation, from ident.Source, message event.Key) *arrival {
	a := newArrival(from, message.Namespace, event.OriginWorker, now())
	a.Delivery.SubjectID, a.NewEntry, a.Order = message.ID, ident.New[ident.Entry](), &rules.Order{Reservation: id, Links: true}
	return a
}

// LinkAlone is Link for a smoke run, whose keys are not in the source's namespace.
func LinkAlone(ctx context.Context, db *sqlx.DB, id ident.Reservation, from ident.Source, message event.Key) error {
	return postgres.InTx(ctx, db, "linking reservation "+id.String(), func(tx *postgres.Tx) error {
		_, _, err := orderIn(ctx, tx, toLink(id, from, message))
		return err
	})
}

// Release gives an open reservation's money back. Any other stays as it is.
func (in *Intake) Release(by reservation.Asker, id ident.Reservation) (reservation.Reservation, error) {
	return in.order(toRelease(by, id))
}

func toRelease(by reservation.Asker, id ident.Reservation) *arrival {
	return &arrival{Arrival: rules.Arrival{Order: &rules.Order{Reservation: id, Asker: by}}}
}

func (in *Intake) order(a *arrival) (reservation.Reservation, error) {
	ctx, cancel := context.WithTimeout(context.Background(), answerWithin)
	defer cancel()
	results, err := in.committer.submit(ctx, []*arrival{a})
	if err != nil {
		return reservation.Reservation{}, err
	}
	return *results[0].Reservation, nil
}

// ReserveAlone is Reserve in a transaction of its own, for a caller that may run where no committer does.
func ReserveAlone(ctx context.Context, db *sqlx.DB, ask reservation.Ask) (granted reservation.Reservation, err error) {
	err = postgres.InTx(ctx, db, "reserving for account "+ask.Account.String(), func(tx *postgres.Tx) error {
		granted, _, err = orderIn(ctx, tx, toReserve(ask))
		return err
	})
	return granted, err
}

// ReleaseByHand is Release for staff, who say why.
func ReleaseByHand(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Reservation, reason string) error {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return err
	}
	return postgres.InTx(ctx, db, "releasing reservation "+id.String(), func(tx *postgres.Tx) error {
		found, changed, err := orderIn(ctx, tx, toRelease(reservation.Asker{Actor: actor}, id))
		switch {
		case err != nil:
			return err
		case !changed:
			return fault.Conflict("the reservation is %s already, and holds no money", found.State)
		}
		return audit.Record(ctx, tx, actor, "reservation.release", id.String(), reason)
	})
}

// orderIn carries out an order in the caller's transaction, and reports whether it changed a stored reservation.
func orderIn(ctx context.Context, tx *postgres.Tx, a *arrival) (found reservation.Reservation, changed bool, err error) {
	err = changeBooks(ctx, tx, []*arrival{a}, func(books *rules.Books) (err error) {
		found, err = books.Fulfil(&a.Arrival)
		changed = len(books.Changes().Reservations.Changed) > 0
		return err
	})
	return found, changed, err
}
