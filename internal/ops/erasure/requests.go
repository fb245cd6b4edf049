package erasure

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/mention"
)

// linkedRequests are those of the person's events, which go with them.
var linkedRequests = `
	SELECT request FROM deliveries WHERE request IS NOT NULL AND event IN (
		SELECT e.id FROM ((` + filedKeys + `) UNION ALL (` + unappliedKeys + `)
			UNION ALL SELECT message_id, namespace, outside, message, account FROM (` + reservedKeys + `) reserved) k, ` + eventsOfKey + `)`

func (p person) countRequests(ctx context.Context, db *sqlx.DB, extent *Extent) (err error) {
	if extent.loose, err = p.looseRequests(ctx, db); err != nil {
		return err
	}
	contested, err := postgres.Select[ident.Request](ctx, db, contestedRequests, p.args()...)
	if err != nil {
		return err
	}
	extent.loose = slices.Compact(slices.Sorted(slices.Values(append(extent.loose, contested...))))
	linked, err := postgres.Get[int](ctx, db, `SELECT count(*) FROM requests WHERE id IN (`+linkedRequests+`)`, p.args()...)
	extent.RawRequests = linked + len(extent.loose)
	return err
}

// looseRequests hold the address although none of their events is the person's: refused, dropped, or about a group.
// Another person's text may quote the number, so it must be a whole value.
func (p person) looseRequests(ctx context.Context, db *sqlx.DB) (loose []ident.Request, err error) {
	var needles []string
	for _, known := range p.addresses {
		if needle := telling(known); needle != "" {
			needles = append(needles, needle)
		}
	}
	type named struct {
		ID    ident.Request `json:"id"`
		Words []string      `json:"words"`
	}
	var holding []named
	err = query.Each(ctx, db, func(request journal.Request) error {
		words := mention.In(request.Target, request.Body)
		if !slices.ContainsFunc(words, func(word string) bool { return p.standIns[address.Address(word)] != "" }) {
			return nil
		}
		if p.account == "" {
			loose = append(loose, request.ID)
		} else {
			holding = append(holding, named{request.ID, words})
		}
		return nil
	}, `SELECT id, target, body FROM requests
		WHERE (mentions ?| $1 OR EXISTS (SELECT FROM unnest($3::text[]) needle WHERE position(convert_to(needle, 'UTF8') IN body) > 0))
			AND id NOT IN (`+linkedRequests+`)`, p.args(postgres.Array(needles))...)
	if err != nil || len(holding) == 0 {
		return loose, err
	}
	// One that names accounts or their numbers is theirs.
	return postgres.Select[ident.Request](ctx, db, `
		SELECT id FROM json_to_recordset($1) r (id uuid, words text[]) WHERE (
			SELECT coalesce(bool_or(account = $2), true) FROM (
				SELECT id FROM accounts WHERE id = ANY (words) UNION SELECT account FROM numbers WHERE address = ANY (words)) named (account))`,
		postgres.Rows(holding), p.account)
}

func (p person) eraseRequests(ctx context.Context, db *sqlx.DB, extent Extent) error {
	for ids := range slices.Chunk(extent.loose, stepMessages) {
		if err := journal.EraseRequests(ctx, db, ids); err != nil {
			return err
		}
	}
	for _, known := range p.addresses {
		if err := journal.EraseConflicts(ctx, db, known, p.account); err != nil {
			return err
		}
	}
	return nil
}
