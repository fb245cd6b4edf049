// Package incident handles a message or payment that was posted twice: it finds
// the extra entry, pauses its source, and lets finance undo or dismiss it.
package incident

import (
	"context"
	"fmt"
	"time"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// ID names an incident.
type ID = ident.ID[idKind]

type idKind struct{}

func (idKind) Prefix() string { return "inc_" }

// Kind says what was posted twice, and where the first posting is.
type Kind string

// The kinds. A settled message or payment was first posted by an earlier system.
const (
	SecondDebit    Kind = "second_debit"
	SecondPayment  Kind = "second_payment"
	SettledDebit   Kind = "settled_debit"
	SettledPayment Kind = "settled_payment"
)

// IsDebit reports whether the extra entry is a debit, which is refunded. A payment's is reversed.
func (k Kind) IsDebit() bool { return k == SecondDebit || k == SettledDebit }

// Describe says in a sentence what happened to the message or payment.
func (k Kind) Describe(subjectID string) string {
	return fmt.Sprintf(map[Kind]string{
		SecondDebit:    "Message %s was debited twice.",
		SecondPayment:  "Payment %s was posted twice.",
		SettledDebit:   "Message %s was debited here and by the earlier system.",
		SettledPayment: "Payment %s was posted here and by the earlier system.",
	}[k], subjectID)
}

// State is open or closed.
type State string

// The states.
const (
	Open   State = "open"
	Closed State = "closed"
)

// States lists every state.
var States = []State{Open, Closed}

// Resolution says how an incident was closed.
type Resolution string

// The resolutions.
const (
	Refunded  Resolution = "refunded"
	Reversed  Resolution = "reversed"
	Dismissed Resolution = "dismissed"
)

// Incident is one extra entry.
type Incident struct {
	ID     ID           `db:"id"`
	Kind   Kind         `db:"kind"`
	State  State        `db:"state"`
	Source ident.Source `db:"source"`
	// SubjectID is the provider's message or payment ID.
	SubjectID  string      `db:"subject_id"`
	ExtraEntry ident.Entry `db:"extra_entry"`
	// FirstEntry is the valid one. It is empty if an earlier system posted it.
	FirstEntry ident.Entry `db:"first_entry"`
	OpenedAt   time.Time   `db:"opened_at"`

	// These are the extra entry's.
	Account  ident.Account  `db:"account"`
	Amount   money.Amount   `db:"amount"`
	Currency money.Currency `db:"currency"`
	Event    ident.Event    `db:"event"`

	Resolution Resolution `db:"resolution"`
	// ClosingEntry undid the extra one.
	ClosingEntry ident.Entry `db:"closing_entry"`
	ClosedAt     *time.Time  `db:"closed_at"`
	ClosedBy     audit.Actor `db:"closed_by"`
	Reason       string      `db:"reason"`
}

var selectIncidents = postgres.SelectFrom[Incident]("incident_states")

// Get returns one incident.
func Get(ctx context.Context, q postgres.Querier, id ID) (Incident, error) {
	return postgres.Find[Incident](ctx, q, "incident", selectIncidents+`WHERE id = $1`, id)
}

// Filter narrows a list of incidents.
type Filter struct {
	State   State
	Source  ident.Source
	Account ident.Account
}

// ParseFilter reads "state", "source" and "account".
func ParseFilter(r *query.Reader) Filter {
	return Filter{State: query.OneOf(r, "state", States), Source: ident.Source(r.Text("source")), Account: ident.Account(r.Text("account"))}
}

// List returns incidents, newest first.
func List(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Incident], error) {
	var where postgres.Where
	where.AndIf(filter.State != "", "state = ?", filter.State)
	where.AndIf(filter.Source != "", "source = ?", filter.Source)
	where.AndIf(filter.Account != "", "account = ?", filter.Account)
	return query.Newest(ctx, q, selectIncidents, &where, "id", page, func(row Incident) ID { return row.ID })
}

// CountOpen counts the open incidents of every source.
func CountOpen(ctx context.Context, q postgres.Querier) (int, error) {
	return postgres.Get[int](ctx, q, `SELECT count(*) FROM incident_states WHERE state = 'open'`)
}
