package story

import (
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// A message has a handful of events. This bounds the page of one whose sender mints an ID for every retry.
	maxEvents = 100
	// Anyone can send refused requests, so a story shows only the newest that claim its IDs.
	maxClaims = 10
)

// Story is what the pages of an event and of a message share.
type Story struct {
	Record
	Trail
	// Entry is the first of the record's, as the ledger lists it.
	Entry *ledger.Row
	// Reserved is set where the message has a reservation.
	Reserved *Reserved
	// Claims state its ID, but were refused or dropped and so are not its deliveries.
	Claims []journal.Delivery
}

// load reads one page of the events' deliveries.
func (s *Story) load(ctx context.Context, q postgres.Querier, of subject, events []ident.Event, page query.Page, claimed ...string) error {
	records, err := recordsOf(ctx, q, of)
	if err != nil {
		return err
	}
	if s.Record = records[0]; len(s.Entries) > 0 {
		row, err := ledger.Get(ctx, q, s.Entries[0].ID)
		if err != nil {
			return err
		}
		s.Entry = &row
	}
	if s.Message != nil && s.Message.Reservation != "" {
		reserved, err := reservedOf(ctx, q, s.Message.Reservation)
		if err != nil {
			return err
		}
		s.Reserved = &reserved
	}
	if s.Trail, err = trailOf(ctx, q, events, page); err != nil {
		return err
	}
	s.Claims, err = postgres.Select[journal.Delivery](ctx, q, journal.DeliveriesAmong(`id = ANY (ARRAY(`+journal.Claiming("$1::text[]")+`))`)+`
		WHERE (event IS NULL OR event <> ALL ($3)) AND source IN (SELECT name FROM sources WHERE namespace = $2)
		ORDER BY id DESC LIMIT $4`, postgres.Array(claimed), of.Namespace, postgres.Array(events), maxClaims)
	return err
}

// first returns a query's first row, or nil.
func first[Row any](ctx context.Context, q postgres.Querier, statement string, args ...any) (*Row, error) {
	rows, err := postgres.Select[Row](ctx, q, statement+` LIMIT 1`, args...)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return &rows[0], nil
}

func matching[Row any](rows []Row, keep func(Row) bool) []Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return !keep(row) })
}
