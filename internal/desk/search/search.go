// Package search finds whatever a person pastes from a ticket: one of our IDs,
// a provider's, a platform's reference, a phone number however it is typed, or an account.
package search

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Limit is the most rows of each kind that a search returns.
const Limit = 20

// Results is everything that matches a text.
type Results struct {
	// Text is what was looked for: as typed, or tidied if that found nothing.
	Text string
	// Exact is set where the text can mean one thing only.
	Exact Hit

	Accounts []account.Account
	// Numbers are our own, with their accounts.
	Numbers []OwnedNumber
	// Former were ours, and have no owner now.
	Former  []address.Address
	Threads query.List[inbox.Thread]
	// Answers is of the threads' last messages.
	Answers story.Answers
	Events  query.List[journal.EventRow]
	// Reservations have the text as their reference.
	Reservations query.List[reservation.Reservation]
	// Unkeyed state the text as an ID or a number, but were refused, dropped or in conflict.
	Unkeyed []journal.Delivery
	// Settled is set where an earlier system settled a message or payment with this ID.
	Settled bool
}

// Hit names one record. At most one field is set.
type Hit struct {
	Event    ident.Event    `db:"event"`
	Delivery ident.Delivery `db:"delivery"`
	Message  ident.Message  `db:"message"`
	Thread   ident.Thread   `db:"thread"`
	Entry    ident.Entry    `db:"entry"`
	Payment  ident.Payment  `db:"payment"`
	Account  ident.Account  `db:"account"`
	Source   ident.Source   `db:"source"`

	Reservation ident.Reservation `db:"reservation"`
}

// OwnedNumber is one of our addresses.
type OwnedNumber struct {
	Address address.Address `db:"address"`
	Account ident.Account   `db:"account"`
}

// Empty reports that nothing was found.
func (r Results) Empty() bool {
	return r.Exact == Hit{} && r.besideReservations()+len(r.Reservations.Rows)+len(r.Unkeyed) == 0
}

// besideReservations counts the other records that were found.
func (r Results) besideReservations() int {
	count := len(r.Accounts) + len(r.Numbers) + len(r.Former) + len(r.Threads.Rows) + len(r.Events.Rows)
	if r.Settled {
		count++
	}
	return count
}

// Find searches for text, which must be fit for SQL as query.Reader returns it.
func Find(ctx context.Context, db *sqlx.DB, text string) (Results, error) {
	results, err := find(ctx, db, text)
	if tidied := tidy(text); err == nil && results.Empty() && tidied != text {
		return find(ctx, db, tidied)
	}
	return results, err
}

var minted = regexp.MustCompile(`(?i)^[a-z]{3}_[0-9a-z]{26}$`)

// tidy removes what comes along when an ID is copied from a mail or a chat: quotes, a full stop, marks that do not show.
func tidy(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text)
	text = strings.Trim(text, " \"'`“”‘’<>[].,;:#")
	if minted.MatchString(text) {
		return strings.ToLower(text)
	}
	return text
}

func find(ctx context.Context, q postgres.Querier, text string) (r Results, err error) {
	if r.Text = text; text == "" {
		return r, nil
	}
	if minted.MatchString(text) {
		if r.Exact, err = ownID(ctx, q, text); err != nil || r.Exact != (Hit{}) {
			return r, err
		}
	}
	if r.Events, err = journal.ListEvents(ctx, q, journal.EventFilter{Search: text}, query.First(Limit)); err != nil {
		return r, err
	}
	if r.Threads, err = inbox.ListThreads(ctx, q, inbox.ThreadFilter{Number: text}, query.First(Limit)); err != nil {
		return r, err
	}
	if r.Answers, err = story.AnswersOfThreads(ctx, q, r.Threads.Rows); err != nil {
		return r, err
	}
	words := append(postgres.Array(address.Candidates(text)), text)
	if r.Unkeyed, err = journal.Claims(ctx, q, words, Limit); err != nil {
		return r, err
	}
	r.Accounts, err = postgres.Select[account.Account](ctx, q, account.Select+`
		WHERE NOT sandbox AND (id::text COLLATE "default" ILIKE $2 OR name ILIKE $2)
		ORDER BY id <> $1, lower(name) <> lower($1), id LIMIT $3`, text, postgres.Containing(text), Limit)
	if err != nil {
		return r, err
	}
	if err = r.findNumbers(ctx, q); err != nil {
		return r, err
	}
	if r.Settled, err = postgres.Get[bool](ctx, q, `SELECT EXISTS (SELECT FROM settled WHERE subject_id = $1)`, text); err != nil {
		return r, err
	}
	if r.Reservations, err = reservation.List(ctx, q, reservation.Filter{Reference: text}, query.First(Limit)); err != nil {
		return r, err
	}
	if r.Exact = r.only(); r.Exact == (Hit{}) && r.besideReservations()+len(r.Reservations.Rows) == 0 {
		r.Exact, err = postgres.Get[Hit](ctx, q, `
			SELECT (SELECT name FROM sources WHERE name = $1) AS source, (SELECT min(id) FROM payments WHERE payment_id = $1 AND event IS NULL) AS payment`, text)
	}
	return r, err
}

// findNumbers takes the text as it is too, as an earlier release stored some addresses that are now read otherwise.
func (r *Results) findNumbers(ctx context.Context, q postgres.Querier) error {
	found, err := postgres.Select[OwnedNumber](ctx, q, `
		SELECT address, max(account) FILTER (WHERE until IS NULL) AS account FROM tenures WHERE address = ANY ($1) GROUP BY address ORDER BY address`,
		postgres.Array(append(address.Candidates(r.Text), address.Address(r.Text))))
	for _, number := range found {
		if number.Account == "" {
			r.Former = append(r.Former, number.Address)
		} else {
			r.Numbers = append(r.Numbers, number)
		}
	}
	return err
}

// ownID looks in every table, as a provider's IDs may start as ours do. A payment
// is shown by the event that posted it, unless staff entered it, and a request by its first delivery.
func ownID(ctx context.Context, q postgres.Querier, id string) (Hit, error) {
	if request := ident.Request(id); request.Valid() {
		first, err := journal.FirstDelivery(ctx, q, request)
		return Hit{Delivery: first}, err
	}
	return postgres.Get[Hit](ctx, q, `
		SELECT coalesce((SELECT id FROM events WHERE id = $2), (SELECT event FROM payments WHERE id = $1)) AS event,
			(SELECT id FROM deliveries WHERE id = $3) AS delivery,
			(SELECT id FROM messages WHERE id = $4) AS message,
			(SELECT id FROM payments WHERE id = $1 AND event IS NULL) AS payment,
			(SELECT id FROM reservations WHERE id = $1) AS reservation,
			(SELECT id FROM threads WHERE id = $5) AS thread,
			(SELECT id FROM entries WHERE id = $6) AS entry`,
		id, ident.Event(id), ident.Delivery(id), ident.Message(id), ident.Thread(id), ident.Entry(id))
}

// only is the one record that the results amount to, if they do. An event's or
// message's page lists the refused deliveries that claim its ID, so those are ignored here.
func (r Results) only() Hit {
	accounts := slices.DeleteFunc(slices.Clone(r.Accounts), func(found account.Account) bool {
		return !strings.EqualFold(found.ID.String(), r.Text) && !strings.EqualFold(found.Name, r.Text)
	})
	events, threads := r.Events.Rows, r.Threads.Rows
	switch reserved := r.Reservations.Rows; {
	case len(reserved) == 1 && r.besideReservations() == 0:
		return Hit{Reservation: reserved[0].ID}
	case len(reserved) > 0:
		return Hit{}
	case len(accounts) == 1 && len(events) == 0 && !slices.ContainsFunc(r.Unkeyed, r.states):
		return Hit{Account: accounts[0].ID}
	case len(accounts)+len(r.Numbers)+len(r.Former) > 0:
		return Hit{}
	case len(threads) == 1 && len(r.Unkeyed) == 0 && !slices.ContainsFunc(events, func(row journal.EventRow) bool { return row.Message == "" }):
		return Hit{Thread: threads[0].ID}
	case len(threads) > 0:
		return Hit{}
	case len(events) > 0 && (len(r.Unkeyed) == 0 || slices.ContainsFunc(events, r.keys)):
		return r.onlySubject()
	case len(events) == 0 && len(r.Unkeyed) == 1 && !r.Settled && r.states(r.Unkeyed[0]):
		return Hit{Delivery: r.Unkeyed[0].ID}
	default:
		return Hit{}
	}
}

// states reports whether the text is one of the delivery's own IDs, and not just elsewhere in its request.
func (r Results) states(delivery journal.Delivery) bool {
	return delivery.ProviderEventID == r.Text || delivery.SubjectID == r.Text
}

func (r Results) keys(row journal.EventRow) bool {
	return row.ProviderEventID == r.Text || row.SubjectID == r.Text
}

// onlySubject is the event with that ID, else the message or payment that all the events are about.
func (r Results) onlySubject() Hit {
	events := r.Events.Rows
	lead := events[len(events)-1]
	for _, row := range events {
		if row.Namespace != lead.Namespace || row.SubjectID != lead.SubjectID {
			if row.Message == "" || row.Message != lead.Message {
				return Hit{}
			}
		}
	}
	if named := slices.DeleteFunc(slices.Clone(events), func(row journal.EventRow) bool { return row.ProviderEventID != r.Text }); len(named) == 1 {
		return Hit{Event: named[0].ID}
	}
	for _, row := range events {
		if row.Message != "" {
			return Hit{Message: row.Message}
		}
	}
	if len(events) == 1 || !slices.ContainsFunc(events, func(row journal.EventRow) bool { return row.State == event.StateApplied }) {
		return Hit{Event: events[0].ID}
	}
	return Hit{}
}
