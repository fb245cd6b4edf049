package period

import (
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/monthend/readback"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// OpenKind is a sort of thing for finance to settle before it closes a period and books its journal.
type OpenKind string

// The kinds, in the order of their list.
const (
	HeldEvents       OpenKind = "held_events"
	AssumedCounts    OpenKind = "assumed_counts"
	AwaitingTerms    OpenKind = "awaiting_terms"
	OpenIncidents    OpenKind = "incidents"
	Outages          OpenKind = "outages"
	WorthsDiffer     OpenKind = "payments_to_review"
	Overlaps         OpenKind = "overlapping_periods"
	NotReconciled    OpenKind = "not_reconciled"
	RowsNeedingALook OpenKind = "findings"
)

// OpenItem is some things of one kind. Its tags are a stored format.
type OpenItem struct {
	Kind  OpenKind `db:"kind" json:"kind"`
	Count int      `db:"count" json:"count"`
	// Source is set for the last two kinds, and Reconciliation for the last.
	Source         ident.Source `db:"source" json:"source"`
	Reconciliation reconcile.ID `db:"reconciliation" json:"reconciliation"`
}

// AssumedFilter picks the debits that AssumedCounts counts.
func AssumedFilter(window query.Window) ledger.Filter {
	return ledger.Filter{View: ledger.SegmentsAssumed, Refunded: new(false), Window: window}
}

// StillOpen lists what finance may want to settle before it closes a period.
func StillOpen(ctx context.Context, q postgres.Querier, window query.Window) ([]OpenItem, error) {
	gaps, err := outage.Open(ctx, q)
	if err != nil {
		return nil, err
	}
	gaps = slices.DeleteFunc(gaps, func(gap outage.Gap) bool { return !gap.StartedAt.Before(window.To) || gap.EndedAt.Before(window.From) })
	differing, err := payment.CountDiffering(ctx, q)
	if err != nil {
		return nil, err
	}
	totals, err := ledger.Totals(ctx, q, AssumedFilter(window))
	if err != nil {
		return nil, err
	}
	assumed := 0
	for _, total := range totals {
		assumed += total.Entries
	}
	counts, err := postgres.Get[struct{ Held, Awaiting, Overlaps int }](ctx, q, `
		SELECT (SELECT count(*) FROM events
				WHERE state = 'held' AND `+event.OutsideSandboxes+` AND least(received_at, (facts ->> 'occurred_at')::timestamptz) < $2) AS held,
			(SELECT count(*) FROM messages WHERE billing = 'awaiting_terms' AND `+event.OutsideSandboxes+` AND occurred_at >= $1 AND occurred_at < $2) AS awaiting,
			(SELECT count(*) FROM period_reports WHERE starts < $2 AND ends > $1) AS "overlaps"`,
		window.From, window.To)
	if err != nil {
		return nil, err
	}
	incidents, err := incident.CountOpen(ctx, q)
	if err != nil {
		return nil, err
	}
	active, err := sourcesWithTraffic(ctx, q)
	if err != nil {
		return nil, err
	}
	bySource, err := postgres.Select[OpenItem](ctx, q, unreconciled, window.From, window.To, postgres.Array(active))
	items := []OpenItem{
		{Kind: HeldEvents, Count: counts.Held}, {Kind: AssumedCounts, Count: assumed}, {Kind: AwaitingTerms, Count: counts.Awaiting},
		{Kind: OpenIncidents, Count: incidents}, {Kind: Outages, Count: len(gaps)}, {Kind: WorthsDiffer, Count: differing},
		{Kind: Overlaps, Count: counts.Overlaps},
	}
	return slices.DeleteFunc(append(items, bySource...), func(item OpenItem) bool { return item.Count == 0 }), err
}

// sourcesWithTraffic lists the sources that have ever brought an event of real traffic.
func sourcesWithTraffic(ctx context.Context, q postgres.Querier) (active []ident.Source, err error) {
	names, err := postgres.Select[ident.Source](ctx, q, `SELECT name FROM sources`)
	for i := 0; i < len(names) && err == nil; i++ {
		var found []ident.Source
		found, err = postgres.Select[ident.Source](ctx, q, `
			SELECT source FROM deliveries WHERE source = $1 AND outcome IN ('accepted', 'held') AND origin <> 'smoke' LIMIT 1`, names[i])
		active = append(active, found...)
	}
	return active, err
}

// A source counts from when it was added, if it has ever had traffic. Only the period's newest file counts,
// with each list that a read-back has made since. A finding whose debit was refunded is not open.
const unreconciled = `
	SELECT 'not_reconciled' AS kind, 1 AS count, min(name) AS source, NULL AS reconciliation FROM sources s
	WHERE created_at < $2 AND name = ANY ($3)
		AND NOT ` + readback.Covered + ` @> tstzrange(greatest($1, created_at), greatest($1, created_at, $2))
	GROUP BY namespace
	UNION ALL
	SELECT 'findings', (
			SELECT count(*) FROM reconciliation_rows listed
			WHERE reconciliation = found.id AND class IN ('differs', 'not_in_log', 'listed_twice', 'unreadable') AND (
				SELECT bool_and(refunded_by IS NOT NULL) FROM entries debit, standing(debit.id) WHERE debit.message = listed.message AND debit.kind = 'debit') IS NOT TRUE), source, id
	FROM reconciliations found WHERE starts < $2 AND ends > $1 AND NOT EXISTS (
		SELECT FROM reconciliations r WHERE namespace = found.namespace AND id > found.id AND starts < $2 AND ends > $1 AND ` + reconcile.OfAFile + `)
	ORDER BY kind DESC, source`
