package journal

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// StatsFilter picks what is counted. Empty fields match everything.
type StatsFilter struct {
	Source ident.Source
	Window query.Window
}

// ParseStatsFilter reads "source", "from" and "to".
func ParseStatsFilter(r *query.Reader) StatsFilter {
	return StatsFilter{Source: ident.Source(r.Text("source")), Window: r.Window()}
}

// OutcomeCounts is how many deliveries had each outcome.
type OutcomeCounts map[event.Outcome]int64

// Total is the sum over all outcomes.
func (c OutcomeCounts) Total() (total int64) {
	for _, count := range c {
		total += count
	}
	return total
}

// OriginCounts keeps each origin's counts apart.
type OriginCounts map[event.Origin]OutcomeCounts

type counted struct {
	At      time.Time     `db:"at"`
	Origin  event.Origin  `db:"origin"`
	Outcome event.Outcome `db:"outcome"`
	Count   int64         `db:"count"`
}

// Stats counts deliveries by every origin and outcome, zeros included.
func Stats(ctx context.Context, q postgres.Querier, filter StatsFilter) (OriginCounts, error) {
	if err := requireSource(ctx, q, filter.Source); err != nil {
		return nil, err
	}
	counts, args := filter.counts()
	rows, err := postgres.Select[counted](ctx, q, `SELECT origin, outcome, sum(count) AS count FROM `+counts+` GROUP BY origin, outcome`, args...)
	if err != nil {
		return nil, err
	}
	stats := OriginCounts{}
	for _, origin := range event.Origins {
		stats[origin] = OutcomeCounts{}
		for _, outcome := range event.Outcomes {
			stats[origin][outcome] = 0
		}
	}
	for _, row := range rows {
		stats[row.Origin][row.Outcome] = row.Count
	}
	return stats, nil
}

// counts is a table of (at, origin, outcome, count). Whole minutes come from the
// counters, and the part of a minute at either end of the window from the deliveries that are stored.
func (f StatsFilter) counts() (table string, args []any) {
	from, to := f.Window.From, f.Window.End()
	wholeFrom := earlier(from.Add(time.Minute-1).Truncate(time.Minute), to)
	wholeTo := later(to.Truncate(time.Minute), wholeFrom)
	var where postgres.Where
	where.AndIf(f.Source != "", "source = ?", f.Source)
	table = `SELECT minute AS at, origin, outcome, count FROM counters` + where.SQL() +
		`AND minute >= ` + where.Arg(wholeFrom) + ` AND minute < ` + where.Arg(wholeTo)
	for _, part := range []query.Window{{From: from, To: wholeFrom}, {From: wholeTo, To: to}} {
		if part.From.Before(part.To) {
			table += ` UNION ALL SELECT min(received_at), origin, outcome, count(*) FROM deliveries` + where.SQL() + `AND ` +
				query.Minted[ident.Delivery](&where, part, "id", "received_at") + ` GROUP BY origin, outcome`
		}
	}
	return "(" + table + ") counts", where.Args
}

// Span is a stretch of time, and what providers sent in it.
type Span struct {
	Window query.Window
	Counts OutcomeCounts
}

// A chart with fewer bars looks empty, and one with more cannot be read on a phone.
const fewestSpans, mostSpans = 30, 96

var spanLengths = []time.Duration{
	time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 12 * time.Hour, 24 * time.Hour,
}

// Series divides the providers' traffic into equal spans, oldest first, which add up to Stats.
// It leaves out the future, and most of the time before the first delivery.
func Series(ctx context.Context, q postgres.Querier, filter StatsFilter, now time.Time) ([]Span, error) {
	first, err := postgres.Get[*time.Time](ctx, q, `SELECT min(minute) FROM counters`)
	if err != nil || first == nil {
		return nil, err
	}
	to := earlier(filter.Window.End(), now.Truncate(time.Minute).Add(time.Minute))
	from := later(filter.Window.From, earlier(*first, to.Add(-fewestSpans*time.Minute)))
	length := spanLength(to.Sub(from))
	start := from.UTC().Truncate(length)
	var spans []Span
	for at := start; at.Before(to) && from.Before(to); at = at.Add(length) {
		window := query.Window{From: later(at, filter.Window.From), To: earlier(at.Add(length), filter.Window.End())}
		spans = append(spans, Span{Window: window, Counts: OutcomeCounts{}})
	}
	if len(spans) == 0 {
		return nil, nil
	}

	filter.Window = query.Window{From: from, To: to}
	counts, args := filter.counts()
	more := postgres.Where{Args: args}
	statement := `SELECT date_bin(make_interval(secs => ` + more.Arg(length.Seconds()) + `), at, ` + more.Arg(start) + `) AS at, outcome, sum(count) AS count
		FROM ` + counts + ` WHERE origin = 'provider' GROUP BY 1, outcome`
	rows, err := postgres.Select[counted](ctx, q, statement, more.Args...)
	for _, row := range rows {
		spans[row.At.Sub(start)/length].Counts[row.Outcome] = row.Count
	}
	return spans, err
}

func spanLength(whole time.Duration) time.Duration {
	for _, length := range spanLengths {
		if whole <= mostSpans*length {
			return length
		}
	}
	const week = 7 * 24 * time.Hour
	weeks := int64(whole/mostSpans/week) + 1
	return time.Duration(weeks) * week
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
