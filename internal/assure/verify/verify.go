// Package verify checks the books against themselves. It reads the tables with
// SQL of its own and shares no rule with intake, so that it can catch intake's mistakes.
//
// Each rule is a query for the rows that break it (rules.go). The guards are the database's own
// constraints, which are checked too (guards.go) and can be rebuilt (restore.go).
package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// One cause can break a million rows. The first few show it, and the total shows its size.
	findingsPerRule = 20
	// A month of hourly checks.
	keptChecks = 744
)

// CheckID names a check.
type CheckID = ident.ID[checkKind]

type checkKind struct{}

func (checkKind) Prefix() string { return "chk_" }

// Finding is one thing that is wrong.
type Finding struct {
	Rule Rule `db:"rule" json:"rule"`
	// Subject is the ID of the row at fault, or the name of a constraint.
	Subject string        `db:"subject" json:"subject"`
	Account ident.Account `db:"account" json:"account"`
	Detail  string        `db:"detail" json:"detail"`
}

// Check is one check of the books.
type Check struct {
	ID       CheckID     `db:"id"`
	Actor    audit.Actor `db:"actor"`
	Entries  int64       `db:"entries"`
	Messages int64       `db:"messages"`
	// Findings holds the first few of each rule. Total counts them all.
	Findings   postgres.JSON[[]Finding] `db:"findings"`
	Total      int64                    `db:"total"`
	StartedAt  time.Time                `db:"started_at"`
	FinishedAt time.Time                `db:"finished_at"`
}

// Clean reports that nothing was found.
func (c Check) Clean() bool { return c.Total == 0 }

// Unlisted is how many findings were only counted.
func (c Check) Unlisted() int64 { return c.Total - int64(len(c.Findings.V)) }

// Run opens an incident for whatever was posted twice, checks every rule, and keeps the result.
func Run(ctx context.Context, db *sqlx.DB, actor audit.Actor) (Check, error) {
	now, err := clock.Read(ctx, db)
	if err != nil {
		return Check{}, err
	}
	started, check := time.Now(), Check{ID: ident.At[CheckID](now.Time), Actor: actor, StartedAt: now.Time}
	if _, err := incident.Detect(ctx, db); err != nil {
		return Check{}, fmt.Errorf("looking for double postings: %w", err)
	}
	if err := postgres.InScratchSnapshot(ctx, db, "checking the books", func(tx *postgres.Tx) error { return check.examine(ctx, db, tx) }); err != nil {
		return Check{}, err
	}
	return postgres.Get[Check](ctx, db, `
		WITH pruned AS (DELETE FROM book_checks WHERE id <= (SELECT id FROM book_checks ORDER BY id DESC OFFSET $9 LIMIT 1))
		INSERT INTO book_checks (id, actor, entries, messages, findings, total, started_at, finished_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING `+postgres.Columns[Check](),
		check.ID, actor, check.Entries, check.Messages, postgres.Rows(check.Findings.V), check.Total, check.StartedAt, now.Time.Add(time.Since(started)), keptChecks-1)
}

// RunIfDue skips the check if one began within the interval, so that a restart does not read the whole ledger again.
func RunIfDue(ctx context.Context, db *sqlx.DB, interval time.Duration) error {
	last, err := Latest(ctx, db)
	if err != nil {
		return err
	}
	now, err := clock.Read(ctx, db)
	if err == nil && (last == nil || now.Time.Sub(last.StartedAt).Abs() >= interval) {
		_, err = Run(ctx, db, audit.System)
	}
	return err
}

// Latest returns the newest check, or nil before the first.
func Latest(ctx context.Context, q postgres.Querier) (*Check, error) {
	newest, err := Recent(ctx, q, 1)
	if err != nil || len(newest) == 0 {
		return nil, err
	}
	return &newest[0], nil
}

// Recent returns the newest checks.
func Recent(ctx context.Context, q postgres.Querier, limit int) ([]Check, error) {
	return postgres.Select[Check](ctx, q, postgres.SelectFrom[Check]("book_checks")+`ORDER BY id DESC LIMIT $1`, limit)
}

func (c *Check) examine(ctx context.Context, db *sqlx.DB, tx *postgres.Tx) error {
	// Every rule reads whole tables. Whatever the statistics say, none should do that row by row, or take intake's processors.
	// So no rule may have a join in a subquery that runs for each row: it would read whole tables each time.
	_, err := tx.ExecContext(ctx, `SET LOCAL work_mem = '32MB'; SET LOCAL enable_nestloop = off; SET LOCAL max_parallel_workers_per_gather = 0`)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `SELECT set_config('hookledger.now', $1::timestamptz::text, true)`, c.StartedAt); err != nil {
		return err
	}
	if err := copyTables(ctx, tx); err != nil {
		return err
	}
	if err := tx.GetContext(ctx, c, `SELECT (SELECT count(*) FROM entries) AS entries, (SELECT count(*) FROM seen_messages) AS messages`); err != nil {
		return err
	}
	missing, err := MissingGuards(ctx, tx)
	if err != nil {
		return err
	}
	for _, guard := range missing {
		c.Findings.V = append(c.Findings.V, Finding{Rule: RuleGuard, Subject: guard.Name, Detail: guard.Describe()})
	}
	c.Total += int64(len(missing))
	for _, rule := range rules {
		if err := c.apply(ctx, db, tx, rule); err != nil {
			return fmt.Errorf("checking the rule %s: %w", rule.name, err)
		}
	}
	if _, err := tx.ExecContext(ctx, `SET LOCAL enable_nestloop = on`); err != nil {
		return err
	}
	return c.addIncidents(ctx, tx)
}

func (c *Check) apply(ctx context.Context, db *sqlx.DB, tx *postgres.Tx, r rule) error {
	if r.recheckCopies != "" {
		return query.InBatches(ctx, tx, func(ids []string) error {
			confirmed, err := r.confirm(ctx, db, ids)
			for _, found := range confirmed {
				c.list(r.name, found.Finding)
			}
			c.Total += int64(len(confirmed))
			return err
		}, `SELECT id FROM (`+r.breaches+`) breach ORDER BY id`)
	}
	type counted struct {
		Finding
		Total int64 `db:"total"`
	}
	rows, err := postgres.Select[counted](ctx, tx, `
		SELECT subject, account, detail, count(*) OVER () AS total FROM (`+r.breaches+`) breach (subject, account, detail)
		ORDER BY subject LIMIT $1`, findingsPerRule)
	for _, row := range rows {
		c.list(r.name, row.Finding)
	}
	if len(rows) > 0 {
		c.Total += rows[0].Total
	}
	return err
}

// list keeps a finding if it is among the first of its rule, by subject. Rules are checked one after another, so its findings are the last.
func (c *Check) list(name Rule, found Finding) {
	found.Rule = name
	all := append(c.Findings.V, found)
	first := slices.IndexFunc(all, func(listed Finding) bool { return listed.Rule == name })
	slices.SortStableFunc(all[first:], func(a, b Finding) int { return cmp.Compare(a.Subject, b.Subject) })
	c.Findings.V = all[:min(len(all), first+findingsPerRule)]
}

func (c *Check) addIncidents(ctx context.Context, tx *postgres.Tx) error {
	open, err := incident.List(ctx, tx, incident.Filter{State: incident.Open}, query.First(findingsPerRule))
	if err != nil {
		return err
	}
	for _, row := range open.Rows {
		c.Findings.V = append(c.Findings.V, Finding{
			Rule: RuleIncident, Subject: row.ID.String(), Account: row.Account,
			Detail: fmt.Sprintf("%s The extra entry is %s.", row.Kind.Describe(row.SubjectID), row.ExtraEntry),
		})
	}
	total, err := incident.CountOpen(ctx, tx)
	c.Total += int64(total)
	return err
}
