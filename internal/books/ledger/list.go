package ledger

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Row is an entry with what staff read beside it.
type Row struct {
	Entry
	// These three IDs are the provider's.
	ProviderEventID string `db:"provider_event_id" json:"provider_event_id"`
	MessageID       string `db:"message_id" json:"message_id"`
	PaymentID       string `db:"payment_id" json:"payment_id"`
	// Status is where the message stands now.
	Status    event.Status    `db:"status" json:"status"`
	Direction event.Direction `db:"direction" json:"direction"`
	Channel   event.Channel   `db:"channel" json:"channel"`
	Own       address.Address `db:"own_address" json:"own_address"`
	Outside   address.Address `db:"outside_address" json:"outside_address"`
	// OtherAmount is an amount that a later event stated, and that moved nothing.
	OtherAmount *money.Amount `db:"other_amount" json:"other_amount,omitempty"`
	// Cost is what its message cost us, where that is known in the entry's currency.
	Cost *money.Amount `db:"cost" json:"cost,omitempty"`
	// RefundedBy is a debit's refund, if it has one.
	RefundedBy ident.Entry `db:"refunded_by" json:"refunded_by,omitempty"`
	// Corrected sums a debit's corrections, and NetSegments is its count after them.
	Corrected   money.Amount `db:"corrected" json:"corrected,omitzero"`
	NetSegments int          `db:"net_segments" json:"net_segments"`
	// LinkedElsewhere is set where Linked is another account's, as after a payment has moved.
	LinkedElsewhere bool `db:"linked_elsewhere" json:"linked_elsewhere,omitempty"`
	// StillAssumed is set while nothing has told a debit's count.
	StillAssumed bool `db:"still_assumed" json:"still_assumed"`
}

// Net is the amount that stands: a debit's after its corrections, and any other entry's own.
func (r Row) Net() money.Amount { return r.Amount.Add(r.Corrected) }

// OwnLinked is Linked, for a customer's eyes.
func (r Row) OwnLinked() ident.Entry {
	if r.LinkedElsewhere {
		return ""
	}
	return r.Linked
}

// selectRows reads Rows from entries, which is that table or a part of it.
func selectRows(entries string) string {
	return `
		SELECT ` + postgres.ColumnsOf[Entry]("e") + `, coalesce(v.provider_event_id, '') AS provider_event_id,
			coalesce(m.message_id, '') AS message_id, coalesce(p.payment_id, CASE WHEN starts_with(v.type, 'payment.') THEN v.subject_id END, '') AS payment_id,
			coalesce(m.direction, '') AS direction, coalesce(m.channel, '') AS channel,
			coalesce(m.own_address, '') AS own_address, coalesce(m.outside_address, '') AS outside_address,
			coalesce(m.status, '') AS status, m.other_amount, ` + CostSQL + ` AS cost, s.refunded_by,
			CASE e.kind WHEN 'debit' THEN s.corrected ELSE 0 END AS corrected, ` + StillAssumed + ` AS still_assumed,
			e.linked IS NOT NULL AND EXISTS (SELECT FROM entries WHERE id = e.linked AND account <> e.account) AS linked_elsewhere,
			coalesce((SELECT segments FROM entries WHERE id = s.repriced_by), e.segments) AS net_segments
		FROM ` + entries + ` e CROSS JOIN standing(e.id) s
		LEFT JOIN events v ON v.id = e.event
		LEFT JOIN messages m ON m.id = e.message
		LEFT JOIN payments p ON p.id = e.payment `
}

// Place is an entry's sort key.
type Place struct {
	PostedAt time.Time   `json:"t"`
	ID       ident.Entry `json:"id"`
}

// Place is where the entry stands in the ledger.
func (e Entry) Place() Place { return Place{e.PostedAt, e.ID} }

// Valid reports whether a cursor held the place of an entry.
func (p Place) Valid() bool {
	return p.PostedAt.Year() > 1 && p.ID.Valid()
}

// List returns a page of the ledger, newest first.
func List(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Row], error) {
	after, err := query.After[Place](page)
	if err != nil {
		return query.List[Row]{}, err
	}
	onPage, args := filter.pageSQL(after, page.Fetch())
	read := func(ctx context.Context) (query.List[Row], error) {
		return query.Read(ctx, q, page, Row.Place, selectRows(onPage)+newestFirst, args...)
	}
	if filter.View == BelowCost || filter.View == SegmentsAssumed {
		return query.Within(ctx, query.Patience, "narrow it to an account or a shorter period", read)
	}
	return read(ctx)
}

// Get returns one entry, a sandbox's too.
func Get(ctx context.Context, q postgres.Querier, id ident.Entry) (Row, error) {
	return postgres.Find[Row](ctx, q, "entry", selectRows("entries")+`WHERE e.id = $1`, id)
}

// Load returns those of the entries that exist, oldest first.
func Load(ctx context.Context, q postgres.Querier, ids []ident.Entry) ([]Row, error) {
	return postgres.Select[Row](ctx, q, selectRows("entries")+`WHERE e.id = ANY ($1) ORDER BY e.posted_at, e.id`, postgres.Array(ids))
}

// Detail is an entry and what has become of it.
type Detail struct {
	Row
	// Later is the entries that refund, reverse or correct it, oldest first.
	Later []Row
	// Refundable is what a refund would return now. Where that is nothing, NoRefund says why.
	Refundable money.Amount
	NoRefund   string
}

// Describe returns an entry's Detail.
func Describe(ctx context.Context, q postgres.Querier, id ident.Entry) (Detail, error) {
	row, err := Get(ctx, q, id)
	if err != nil {
		return Detail{}, err
	}
	detail := Detail{Row: row}
	if detail.Later, err = postgres.Select[Row](ctx, q, selectRows("entries")+`WHERE e.linked = $1 ORDER BY e.posted_at`, id); err != nil {
		return Detail{}, err
	}
	standings, err := Standings(ctx, q, []ident.Entry{id})
	if err != nil {
		return Detail{}, err
	}
	if refusal := fault.As(standings[id].checkRefund()); refusal != nil {
		detail.NoRefund = refusal.Message
	} else {
		detail.Refundable = standings[id].Paid()
	}
	return detail, nil
}

// Sum is some entries of one currency.
type Sum struct {
	Entries int          `db:"entries"`
	Amount  money.Amount `db:"amount"`
}

// Total is all of a filter's entries in one currency, and the same by kind.
type Total struct {
	Currency money.Currency
	Sum
	Kinds map[Kind]Sum
}

// Totals sums the whole filter, by currency. It reads every entry that matches, so a page loads it late.
func Totals(ctx context.Context, q postgres.Querier, filter Filter) ([]Total, error) {
	where := filter.Where()
	sums, err := postgres.Select[struct {
		Currency money.Currency
		Kind     Kind
		Sum
	}](ctx, q, `
		SELECT currency, kind, count(*) AS entries, sum(amount) AS amount FROM entries e`+where.SQL()+`
		GROUP BY currency, kind ORDER BY currency`, where.Args...)
	var totals []Total
	for _, sum := range sums {
		if len(totals) == 0 || totals[len(totals)-1].Currency != sum.Currency {
			totals = append(totals, Total{Currency: sum.Currency, Kinds: map[Kind]Sum{}})
		}
		total := &totals[len(totals)-1]
		total.Kinds[sum.Kind] = sum.Sum
		total.Sum = Sum{total.Entries + sum.Entries, total.Amount.Add(sum.Amount)}
	}
	return totals, err
}
