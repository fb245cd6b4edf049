// Package overview gathers the console's first page: the counters for a period,
// what needs attention now, and how far a new installation has come.
package overview

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Period is a span of time that ends now.
type Period string

// The periods.
const (
	Hour    Period = "hour"
	Day     Period = "day"
	Week    Period = "week"
	Month   Period = "month"
	AllTime Period = "all"
)

// Periods lists them from the shortest.
var Periods = []Period{Hour, Day, Week, Month, AllTime}

var lengths = map[Period]time.Duration{Hour: time.Hour, Day: 24 * time.Hour, Week: 7 * 24 * time.Hour, Month: 30 * 24 * time.Hour}

// Filter picks the traffic that is counted.
type Filter struct {
	journal.StatsFilter
	// Period is empty where the window was given by its ends.
	Period Period
}

// ParseFilter reads "source", and "from" and "to" or else "period", which defaults to a day.
func ParseFilter(r *query.Reader, now time.Time) Filter {
	filter := Filter{StatsFilter: journal.ParseStatsFilter(r), Period: query.OneOf(r, "period", Periods)}
	switch {
	case filter.Window != query.Window{}:
		filter.Period = ""
	case filter.Period == "":
		filter.Period = Day
	}
	if length, ok := lengths[filter.Period]; ok {
		// On a whole minute, so that the counters alone answer.
		filter.Window.From = now.UTC().Truncate(time.Minute).Add(time.Minute - length)
	}
	return filter
}

// Overview is the page's content.
type Overview struct {
	Filter  Filter
	Sources []source.Source
	Counts  journal.OriginCounts
	Series  []journal.Span
	// Unkept counts the refusals of the period that went past their source's storage budget.
	Unkept []Unkept
	Attention
	Steps Steps
}

// Unkept is how many of a source's refusals were counted but not stored.
type Unkept struct {
	Source ident.Source `db:"source"`
	Count  int64        `db:"count"`
}

// MostCounted is where a count of rows stops, so that a backlog cannot slow the page.
const MostCounted = 10_000

// Steps says which of an installation's first steps are done.
type Steps struct {
	Source  bool `db:"source"`
	Account bool `db:"account"`
	Number  bool `db:"number"`
	Rate    bool `db:"rate"`
	Event   bool `db:"event"`
	Smoke   bool `db:"smoke"`
}

// Finished reports that the installation works. It may do so without numbers or rates, where events name their account and price.
func (s Steps) Finished() bool { return s.Event && s.Smoke }

// Load reads the overview from one snapshot, so that its figures agree.
func Load(ctx context.Context, db *sqlx.DB, filter Filter, now time.Time) (Overview, error) {
	o := Overview{Filter: filter}
	err := postgres.InSnapshot(ctx, db, "reading the overview", func(tx *postgres.Tx) (err error) {
		if o.Sources, err = source.All(ctx, tx); err != nil {
			return err
		}
		if o.Counts, err = journal.Stats(ctx, tx, filter.StatsFilter); err != nil {
			return err
		}
		if o.Series, err = journal.Series(ctx, tx, filter.StatsFilter, now); err != nil {
			return err
		}
		o.Unkept, err = postgres.Select[Unkept](ctx, tx, `
			SELECT source, sum(unkept) AS count FROM refusal_budgets
			WHERE unkept > 0 AND hour >= $1 AND hour < $2 AND ($3::text IS NULL OR source = $3) GROUP BY source ORDER BY source`,
			filter.Window.From.Truncate(time.Hour), filter.Window.End(), filter.Source)
		if err != nil {
			return err
		}
		if o.Attention, err = LoadAttention(ctx, tx, MostCounted); err != nil {
			return err
		}
		o.Steps, err = postgres.Get[Steps](ctx, tx, `
			SELECT EXISTS (SELECT FROM sources) AS source,
				EXISTS (SELECT FROM accounts WHERE NOT sandbox) AS account,
				EXISTS (SELECT FROM numbers JOIN accounts ON id = account WHERE NOT sandbox) AS number,
				EXISTS (SELECT FROM rates WHERE `+account.OutsideSandboxes("account")+`) AS rate`)
		if err != nil {
			return err
		}
		o.Steps.Event, err = postgres.Get[bool](ctx, tx, `SELECT EXISTS (SELECT 1 FROM events WHERE state = 'applied' AND `+event.OutsideSandboxes+` LIMIT 1)`)
		if err != nil {
			return err
		}
		o.Steps.Smoke, err = smoke.AnyGreen(ctx, tx)
		return err
	})
	return o, err
}
