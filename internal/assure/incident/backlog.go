package incident

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// MaxAtOnce bounds RefundAll and DismissAll, which run while someone waits.
const MaxAtOnce = 2000

// Backlog is one source's open incidents. A late import of settled IDs can open thousands.
type Backlog struct {
	Source ident.Source `db:"source"`
	Count  int          `db:"count"`
	// Refunds is what undoing them all would add to balances, before any corrections of their debits.
	Refunds postgres.JSON[money.Totals] `db:"refunds"`
	// Newest bounds an action to the incidents that were counted here.
	Newest ID `db:"newest"`
}

// Backlogs lists the sources that have more than one open incident.
func Backlogs(ctx context.Context, q postgres.Querier) ([]Backlog, error) {
	return postgres.Select[Backlog](ctx, q, `
		SELECT source, sum(count)::bigint AS count, json_object_agg(currency, refund) AS refunds, max(newest) AS newest
		FROM (SELECT source, currency, count(*), -sum(amount) AS refund, max(id) AS newest
			FROM incident_states WHERE state = 'open' GROUP BY source, currency) by_currency
		GROUP BY source HAVING sum(count) > 1 ORDER BY source`)
}

// RefundAll refunds a source's open incidents up to the one given, and returns how many it closed.
func RefundAll(ctx context.Context, db *sqlx.DB, actor audit.Actor, name ident.Source, through ID, reason string) (int, error) {
	return resolveAll(ctx, db, name, through, reason, func(id ID) (Incident, error) { return Refund(ctx, db, actor, id, reason) })
}

// DismissAll is RefundAll for Dismiss.
func DismissAll(ctx context.Context, db *sqlx.DB, actor audit.Actor, name ident.Source, through ID, reason string) (int, error) {
	return resolveAll(ctx, db, name, through, reason, func(id ID) (Incident, error) { return Dismiss(ctx, db, actor, id, reason) })
}

// resolveAll takes a transaction for each, so that intake never waits long for an account.
func resolveAll(ctx context.Context, q postgres.Querier, name ident.Source, through ID, reason string, end func(ID) (Incident, error)) (int, error) {
	if _, err := text.Note("reason", reason); err != nil {
		return 0, err
	}
	ids, err := postgres.Select[ID](ctx, q,
		`SELECT id FROM incident_states WHERE source = $1 AND id <= $2 AND state = 'open' ORDER BY id LIMIT $3`,
		text.Text(name.String()), through, MaxAtOnce)
	closed := 0
	for _, id := range ids {
		// One that someone else has closed, or that has nothing left to refund, must not stop the rest.
		if _, err := end(id); err == nil {
			closed++
		} else if !fault.Is(err, fault.KindConflict) {
			return closed, err
		}
	}
	return closed, err
}
