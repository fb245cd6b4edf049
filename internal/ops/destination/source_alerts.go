package destination

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// alertRule is a problem that a source can have, and the alert that it raises.
type alertRule struct {
	kind outbox.Type
	// find lists the sources that have it now. The figures of one that is listed twice add up.
	find    func(ctx context.Context, tx *postgres.Tx, kind outbox.Type) ([]episode, error)
	summary string
	// path is the alert's link. The source's name is appended to it.
	path string
}

// episode is a source that has the problem, with a figure for the alert.
type episode struct {
	Source ident.Source `db:"source"`
	Figure int64        `db:"figure"`
}

// byQuery's query can read `ongoing`, so that an episode is harder to end than to begin.
func byQuery(query string) func(context.Context, *postgres.Tx, outbox.Type) ([]episode, error) {
	return func(ctx context.Context, tx *postgres.Tx, kind outbox.Type) ([]episode, error) {
		return postgres.Select[episode](ctx, tx, `WITH ongoing AS (SELECT source FROM alert_episodes WHERE type = $1) `+query, kind)
	}
}

var alertRules = []alertRule{
	{
		kind: outbox.RefusalBurst,
		find: byQuery(`
			SELECT source, coalesce(sum(count) FILTER (WHERE minute > now() - interval '5 minutes'), 0) AS figure FROM counters
			WHERE minute > now() - interval '15 minutes' AND origin = 'provider' AND starts_with(outcome, 'rejected_')
			GROUP BY source
			HAVING sum(count) FILTER (WHERE minute > now() - interval '5 minutes') >= 20
				OR (source IN (SELECT source FROM ongoing) AND sum(count) >= 5)`),
		summary: "The source %s refused %d deliveries in five minutes. Check its secret and its public URL.",
		path:    "/sources/",
	},
	{
		kind:    outbox.HeldAgeing,
		find:    findAgeing,
		summary: "The source %s has events that have been held for over 15 minutes: %d so far.",
		path:    "/held?source=",
	},
	{
		// Silence is compared with the source's own longest gap, so that nights and weekends raise no alert.
		kind: outbox.SourceSilent,
		find: byQuery(`
			, heard AS NOT MATERIALIZED (
				SELECT DISTINCT source, minute FROM counters
				WHERE minute > now() - interval '14 days' AND origin = 'provider' AND NOT starts_with(outcome, 'rejected_')
			)
			SELECT name AS source, coalesce(floor(extract(epoch FROM silence) / 60), 0)::bigint AS figure
			FROM (
				SELECT name FROM sources EXCEPT SELECT source FROM heard WHERE minute > now() - interval '1 hour'
			) quiet, LATERAL (
				SELECT count(*) AS busy_minutes, max(gap) AS longest_gap, now() - max(minute) AS silence
				FROM (SELECT minute, minute - lag(minute) OVER (ORDER BY minute) AS gap FROM heard WHERE source = name) gaps
			) habits
			WHERE name IN (SELECT source FROM ongoing) OR (busy_minutes >= 30 AND silence > 1.5 * longest_gap)`),
		summary: "The source %s has been silent for %d minutes, longer than at any time in the last two weeks.",
		path:    "/sources/",
	},
	{
		kind:    outbox.ReadBackFailing,
		find:    byQuery(`SELECT source, failures AS figure FROM readbacks WHERE alarming`),
		summary: "The source %s cannot be read back, so counts stay assumed and lost callbacks go unnoticed. Failed tries in a row: %d.",
		path:    "/sources/",
	},
}

// findAgeing reads the holds and their events apart, as a cluster keeps them on different machines.
func findAgeing(ctx context.Context, tx *postgres.Tx, _ outbox.Type) (found []episode, _ error) {
	for after := ident.Floor[ident.Event](time.Time{}); ; {
		held, err := postgres.Select[ident.Event](ctx, tx, `
			SELECT event FROM holds WHERE event > $1 AND held_at < now() - interval '15 minutes' ORDER BY event LIMIT $2`, after, upkeepBatch)
		if err != nil || len(held) == 0 {
			return found, err
		}
		counts, err := postgres.Select[episode](ctx, tx, `
			SELECT source, count(*) AS figure FROM events WHERE id = ANY ($1) AND `+event.OutsideSandboxes+` GROUP BY source`, postgres.Array(held))
		if err != nil {
			return nil, err
		}
		found, after = append(found, counts...), held[len(held)-1]
	}
}

// Watch alerts staff to each source's problems, once per episode.
func Watch(ctx context.Context, db *sqlx.DB) error {
	var failures []error
	for _, each := range alertRules {
		failures = append(failures, postgres.InTx(ctx, db, "watching sources for alerts", func(tx *postgres.Tx) error { return each.watch(ctx, tx) }))
	}
	return errors.Join(failures...)
}

func (t alertRule) watch(ctx context.Context, tx *postgres.Tx) error {
	found, err := t.find(ctx, tx, t.kind)
	if err != nil {
		return err
	}
	figures := map[ident.Source]int64{}
	for _, each := range found {
		figures[each.Source] += each.Figure
	}
	// An episode is not opened while no destination subscribes, so the first that does gets the alert.
	begun, err := postgres.Select[ident.Source](ctx, tx, `
		WITH ended AS (
			DELETE FROM alert_episodes WHERE type = $1 AND source <> ALL ($2::text[])
		), begun AS (
			INSERT INTO alert_episodes (type, source) SELECT $1, unnest($2::text[])
			WHERE EXISTS (SELECT FROM destinations WHERE `+outbox.QueuesSQL+` AND $1 = ANY (types))
			ON CONFLICT DO NOTHING RETURNING source
		)
		SELECT source FROM begun ORDER BY source`, t.kind, postgres.Array(slices.Sorted(maps.Keys(figures))))
	if err != nil {
		return err
	}
	alerts := make([]outbox.Alert, len(begun))
	for i, source := range begun {
		alerts[i] = outbox.Alert{
			Type: t.kind, Source: source, Summary: fmt.Sprintf(t.summary, source, figures[source]),
			Path: t.path + url.QueryEscape(source.String()),
		}
	}
	return outbox.Raise(ctx, tx, alerts...)
}
