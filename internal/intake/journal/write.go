package journal

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Group is what one of intake's transactions adds to the journal.
type Group struct {
	Mark       Mark
	Requests   []*Request
	Deliveries []*Delivery
	Events     []*Event
	// Counts has one row for each delivery, those that were not kept too.
	Counts   []Count
	Refusals []RefusalSpend
	Holds    []*Hold
	// Retried are the stored holds that the group tried again, and Revised their events in their new state.
	Retried []Hold
	Revised []*Event
	// Subjects are the messages and payments that came into being, for which a hold may be waiting.
	Subjects []string
}

// Mark numbers a group within its process. It is zero for a group in another's transaction.
type Mark struct {
	Committer CommitterID
	Number    int64
}

// CommitterID names a process's committer.
type CommitterID = ident.ID[committerKind]

type committerKind struct{}

func (committerKind) Prefix() string { return "cmt_" }

// Count is one delivery, as the counters see it.
type Count struct {
	Minute  time.Time
	Source  ident.Source
	Origin  event.Origin
	Outcome event.Outcome
}

// RefusalSpend is what refused requests have used of a source's storage for an hour.
type RefusalSpend struct {
	Hour      time.Time    `db:"hour" json:"hour"`
	Source    ident.Source `db:"source" json:"source"`
	KeptBytes int64        `db:"kept_bytes" json:"kept_bytes"`
	// Unkept refusals were counted but not stored.
	Unkept int64 `db:"unkept" json:"unkept"`
}

// ErrHoldChanged means that a hold was released, assigned or dismissed since it was read.
var ErrHoldChanged = errors.New("a held event changed meanwhile")

// Staged is a group on its way to the database.
type Staged struct {
	group     Group
	statement func() (statement, error)
}

// Stage encodes a group in the background, while the transaction's other statements run.
func Stage(group Group) Staged {
	encode := sync.OnceValues(group.statement)
	go func() {
		// Write gets the same result, or the same panic, on the goroutine that can recover from it.
		defer func() { _ = recover() }()
		_, _ = encode()
	}()
	return Staged{group, encode}
}

// Write stores the group. It comes last in the transaction, because processes queue on the counters' rows.
func (s Staged) Write(ctx context.Context, tx *postgres.Tx) error {
	group := s.group
	if err := writeHolds(ctx, tx, group); err != nil {
		return err
	}
	if len(group.Refusals) > 0 {
		_, err := tx.ExecContext(ctx, postgres.InsertRows[RefusalSpend]("refusal_budgets", "$1")+`ORDER BY hour, source
			ON CONFLICT (hour, source) DO UPDATE SET
				kept_bytes = refusal_budgets.kept_bytes + excluded.kept_bytes, unkept = refusal_budgets.unkept + excluded.unkept`,
			postgres.Rows(group.Refusals))
		if err != nil {
			return err
		}
	}
	encoded, err := s.statement()
	if err == nil {
		_, err = tx.ExecContext(ctx, encoded.text, encoded.args...)
	}
	if err != nil {
		return err
	}
	if err := forgetErased(ctx, tx, group); err != nil {
		return err
	}
	return inheritReviews(ctx, tx, group.Deliveries)
}

type statement struct {
	text string
	args []any
}

// statement names only the tables that the group has rows for, as PostgreSQL takes time to open each.
func (g Group) statement() (s statement, err error) {
	s.args = []any{postgres.Array(g.Subjects), g.Mark.Committer, g.Mark.Number, postgres.Rows(sumCounts(g.Counts))}
	events, deliveries := fold(g.Events, g.Deliveries)
	s.text = "WITH "
	err = errors.Join(
		addRows(&s, "new_requests", insertRequests, g.Requests, keepOnce),
		addRows(&s, "new_events", insertEvents, events, ""),
		addRows(&s, "new_deliveries", insertDeliveries, deliveries, ""))
	s.text += writeCounts
	return s, err
}

func addRows[Row any](s *statement, name string, insert postgres.Insert[Row], rows []*Row, ending string) (err error) {
	if len(rows) > 0 {
		s.text += name + " AS (" + insert.SQL(len(s.args)) + ending + "), "
		s.args, err = insert.Args(s.args, rows)
	}
	return err
}

var (
	insertRequests   = postgres.NewInsert[Request]("requests")
	insertEvents     = postgres.NewInsert[eventRow]("events")
	insertDeliveries = postgres.NewInsert[Delivery]("delivery_rows")
)

// A request whose group was split is written with each part.
const keepOnce = `ON CONFLICT DO NOTHING`

var writeCounts = `
	woken AS (UPDATE holds SET ` + wake + ` WHERE waits_for = ANY ($1)),
	marked AS (
		INSERT INTO committers (id, last_group) SELECT $2::text, $3 WHERE $2 IS NOT NULL
		ON CONFLICT (id) DO UPDATE SET last_group = excluded.last_group, committed_at = now()
	)
	` + postgres.InsertRows[counter]("counters", "$4") + `ORDER BY minute, source, origin, outcome
	ON CONFLICT (minute, source, origin, outcome) DO UPDATE SET count = counters.count + excluded.count`

type counter struct {
	Minute  time.Time     `db:"minute" json:"minute"`
	Source  ident.Source  `db:"source" json:"source"`
	Origin  event.Origin  `db:"origin" json:"origin"`
	Outcome event.Outcome `db:"outcome" json:"outcome"`
	Count   int           `db:"count" json:"count"`
}

func sumCounts(counts []Count) []counter {
	sums := map[Count]int{}
	for _, count := range counts {
		sums[count]++
	}
	counters := make([]counter, 0, len(sums))
	for key, sum := range sums {
		counters = append(counters, counter{key.Minute, key.Source, key.Origin, key.Outcome, sum})
	}
	return counters
}

// Landed reports whether a group whose commit went unconfirmed took effect. It asks
// with a write: that waits for the group's own transaction to end, and its commit
// is confirmed only once the standby has everything before it.
func Landed(ctx context.Context, q postgres.Querier, mark Mark) (bool, error) {
	last, err := postgres.Get[int64](ctx, q, `
		INSERT INTO committers (id, last_group) VALUES ($1, 0) ON CONFLICT (id) DO UPDATE SET committed_at = now() RETURNING last_group`,
		mark.Committer)
	return last == mark.Number, err
}
