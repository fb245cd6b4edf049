package review

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// mark bounds the entries of an account that are not counted yet. Since is nil before the first.
type mark struct {
	Account ident.Account `db:"account" json:"account"`
	Since   *time.Time    `db:"since" json:"since"`
	Through time.Time     `db:"through" json:"through"`
}

type usageKey struct {
	Account ident.Account `db:"account" json:"account"`
	Month   time.Time     `db:"month" json:"month"`
	// Source is empty for a debit with no event, which an ID would store as NULL.
	Source string `db:"source" json:"source"`
}

// usageSum is what a source's events debited from an account in a month. A source that brought only payments has a sum of zero.
type usageSum struct {
	usageKey
	Debits  int          `db:"debits" json:"debits"`
	Debited money.Amount `db:"debited" json:"debited"`
}

// posting is one entry's part in a sum.
type posting struct {
	usageSum
	Event ident.Event `db:"event"`
}

func sumUsage(ctx context.Context, tx *postgres.Tx, marks []mark) ([]usageSum, error) {
	sums := map[usageKey]usageSum{}
	err := query.InBatches(ctx, tx, func(batch []posting) error {
		sources, err := sourcesOf(ctx, tx, batch)
		for _, posted := range batch {
			key := usageKey{posted.Account, posted.Month.UTC(), sources[posted.Event].String()}
			sums[key] = usageSum{key, sums[key].Debits + posted.Debits, sums[key].Debited.Add(posted.Debited)}
		}
		return err
	}, `
		SELECT moved.account, month, event, debits, debited FROM json_to_recordset($1) moved (account id, since timestamptz, through timestamptz), LATERAL (
			SELECT date_trunc('month', posted_at, 'UTC'), event, (kind = 'debit')::integer, CASE kind WHEN 'debit' THEN -amount ELSE 0 END FROM entries
			WHERE account = moved.account AND posted_at > coalesce(since, '-infinity') AND posted_at <= through AND (kind = 'debit' OR payment IS NOT NULL)
			OFFSET 0) fresh (month, event, debits, debited)`, postgres.Rows(marks))
	return slices.Collect(maps.Values(sums)), err
}

// sourcesOf asks twice where an event is missing, as on Citus an entry shows a moment before its event does.
func sourcesOf(ctx context.Context, tx *postgres.Tx, batch []posting) (map[ident.Event]ident.Source, error) {
	events := make([]ident.Event, len(batch))
	for i, posted := range batch {
		events[i] = posted.Event
	}
	sources, err := journal.SourcesOf(ctx, tx, events)
	if err != nil || !slices.ContainsFunc(events, func(id ident.Event) bool { return id != "" && sources[id] == "" }) {
		return sources, err
	}
	if err := ledger.AwaitPostings(ctx, tx); err != nil {
		return nil, err
	}
	return journal.SourcesOf(ctx, tx, events)
}
