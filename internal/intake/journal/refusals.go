package journal

import (
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// MaxRecoverableCounted bounds Recoverable, as anyone can send refused requests.
	MaxRecoverableCounted = 1000
	// Up to this many bad signatures among good requests are taken to be strangers'. A wrong secret causes more.
	maxStrays = 4
)

// MadeUp is the SQL condition that a refused delivery d, joined to its source, has since been received properly.
// It needs the CTEs in MakingUp, which follow a CTE named d.
const (
	MadeUp   = `((d.item IS NULL AND d.request IN (TABLE passed)) OR (d.provider_event_id, namespace) IN (TABLE keyed))`
	MakingUp = `passed AS MATERIALIZED (SELECT id FROM requests WHERE id = ANY (ARRAY(SELECT request FROM d WHERE item IS NULL)) AND NOT refused),
		keyed AS MATERIALIZED (SELECT provider_event_id, namespace FROM events WHERE provider_event_id = ANY (ARRAY(SELECT provider_event_id FROM d)))`
)

// OpenRefusals keeps the refused deliveries that no retry or replay has recovered, and that nobody has reviewed.
func OpenRefusals(ctx context.Context, q postgres.Querier, deliveries []Delivery) ([]Delivery, error) {
	refused := slices.DeleteFunc(slices.Clone(deliveries), func(d Delivery) bool {
		return !d.Outcome.Refused() || d.Origin != event.OriginProvider || d.ReviewedAt != nil
	})
	if len(refused) == 0 {
		return nil, nil
	}
	madeUp, err := postgres.SelectBy(ctx, q, func(id ident.Delivery) ident.Delivery { return id }, `
		WITH d AS MATERIALIZED (SELECT id, source, provider_event_id, request, item FROM delivery_rows WHERE id = ANY ($1)), `+MakingUp+`
		SELECT d.id FROM d JOIN sources ON name = d.source WHERE `+MadeUp,
		postgres.Array(column(refused, func(d Delivery) ident.Delivery { return d.ID })))
	return slices.DeleteFunc(refused, func(d Delivery) bool { return madeUp[d.ID] != "" }), err
}

var badSignature = []event.Outcome{event.RejectedSignature}

// Refusing returns the sources that have refused the signatures of more than a few strays since they last accepted an event.
func Refusing(ctx context.Context, q postgres.Querier) ([]ident.Source, error) {
	sources, err := sourceNames(ctx, q)
	if err != nil || len(sources) == 0 {
		return nil, err
	}
	latest, err := Runs{Sources: sources, Outcomes: badSignature, Origins: []event.Origin{event.OriginProvider}, Each: maxStrays + 1}.Load(ctx, q)
	if err != nil {
		return nil, err
	}
	sources = pastStrays(sources, latest)
	accepted, err := lastAccepted(ctx, q, sources)
	if err != nil {
		return nil, err
	}
	open, err := OpenRefusals(ctx, q, slices.DeleteFunc(latest, func(d Delivery) bool {
		return !slices.Contains(sources, d.Source) || !d.ReceivedAt.After(accepted[d.Source])
	}))
	return pastStrays(sources, open), err
}

// pastStrays keeps the sources that have more than a few of the refusals.
func pastStrays(sources []ident.Source, refusals []Delivery) []ident.Source {
	counts := map[ident.Source]int{}
	for _, refusal := range refusals {
		counts[refusal.Source]++
	}
	return slices.DeleteFunc(sources, func(name ident.Source) bool { return counts[name] <= maxStrays })
}

// Recoverable counts a source's latest open refusals of a signature that a replay might recover: those that
// none has tried under the present settings, unless they are a few strays and those settings have worked since.
func Recoverable(ctx context.Context, q postgres.Querier, name ident.Source, publicURL string) (int, error) {
	shown, err := clock.Look(ctx, q)
	if err != nil {
		return 0, err
	}
	changed, err := postgres.Find[time.Time](ctx, q, "source", `SELECT settings_changed_at FROM sources WHERE name = $1`, name)
	if err != nil {
		return 0, err
	}
	changed = changed.Add(-shown.Ahead)
	untried, err := untriedSince(ctx, q, name, changed)
	if err != nil || len(untried) == 0 {
		return 0, err
	}
	stored, err := postgres.SelectBy(ctx, q, func(r Request) ident.Request { return r.ID }, `SELECT id, public_url FROM requests WHERE id = ANY ($1)`,
		postgres.Array(column(untried, func(d Delivery) ident.Request { return d.Request })))
	if err != nil {
		return 0, err
	}
	untried = slices.DeleteFunc(untried, func(d Delivery) bool { return stored[d.Request].ID == "" })
	accepted, err := lastAccepted(ctx, q, []ident.Source{name})
	if len(untried) > maxStrays || slices.ContainsFunc(untried, func(d Delivery) bool {
		return !d.ReceivedAt.After(changed) || stored[d.Request].PublicURL != publicURL || !d.ReceivedAt.Before(accepted[name])
	}) {
		return len(untried), err
	}
	return 0, err
}

// untriedSince returns a source's latest open refusals of a signature, but for those that a replay has tried since a time.
func untriedSince(ctx context.Context, q postgres.Querier, name ident.Source, since time.Time) ([]Delivery, error) {
	latest, err := Runs{
		Sources: []ident.Source{name}, Outcomes: badSignature, Origins: []event.Origin{event.OriginProvider, event.OriginReplay}, Each: MaxRecoverableCounted,
	}.Load(ctx, q)
	if err != nil {
		return nil, err
	}
	tried := map[ident.Request]bool{}
	for _, d := range latest {
		if d.Origin == event.OriginReplay && d.ReceivedAt.After(since) {
			tried[d.Request] = true
		}
	}
	return OpenRefusals(ctx, q, slices.DeleteFunc(latest, func(d Delivery) bool { return tried[d.Request] }))
}
