package erasure

import (
	"context"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/mention"
)

// linkedRequests are those of the person's events, which go with them.
func (p person) linkedRequests(ctx context.Context, db *sqlx.DB) (linked []ident.Request, err error) {
	gather := func(tx *postgres.Tx, keys []messageKey) error {
		found, err := eventsOf(ctx, tx, keys, "id, subject_id, namespace, message")
		if err != nil {
			return err
		}
		events := make([]ident.Event, len(found))
		for i, each := range found {
			events[i] = each.ID
		}
		stored, err := postgres.Select[ident.Request](ctx, tx, `
			WITH d AS MATERIALIZED (SELECT request FROM deliveries WHERE event = ANY ($1))
			SELECT id FROM requests WHERE id = ANY (ARRAY(SELECT request FROM d))`, postgres.Array(events))
		linked = append(linked, stored...)
		return err
	}
	err = postgres.InSnapshot(ctx, db, "finding a person's requests", func(tx *postgres.Tx) error {
		for _, keys := range []string{filedKeys, unappliedKeys, `SELECT message_id, namespace, outside FROM (` + reservedKeys + `) k`} {
			err := query.InBatches(ctx, tx, func(batch []messageKey) error { return gather(tx, batch) }, keys, p.args()...)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return slices.Compact(slices.Sorted(slices.Values(linked))), err
}

func (p person) countRequests(ctx context.Context, db *sqlx.DB, extent *Extent) error {
	linked, err := p.linkedRequests(ctx, db)
	if err == nil {
		extent.loose, err = p.looseRequests(ctx, db, linked)
	}
	if err != nil {
		return err
	}
	contested, err := postgres.Select[ident.Request](ctx, db, contestedRequests, p.args()...)
	if err != nil {
		return err
	}
	extent.loose = slices.Compact(slices.Sorted(slices.Values(append(extent.loose, contested...))))
	extent.RawRequests = len(linked) + len(extent.loose)
	return nil
}

// looseRequests hold the address although none of their events is the person's: refused, dropped, or about a group.
// Another person's text may quote the number, so it must be a whole value.
func (p person) looseRequests(ctx context.Context, db *sqlx.DB, linked []ident.Request) (loose []ident.Request, err error) {
	var where postgres.Where
	holds := []string{`mentions ?| ` + where.Arg(postgres.Array(p.addresses))}
	for _, known := range p.addresses {
		if needle := identifyingPart(known); needle != "" {
			holds = append(holds, `position(`+where.Arg([]byte(needle))+`::bytea IN body) > 0`)
		}
	}
	statement := `SELECT id, target, body FROM requests WHERE (` + strings.Join(holds, " OR ") + `) AND id <> ALL (` + where.Arg(postgres.Array(linked)) + `)`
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
	}, statement, where.Args...)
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
		err := postgres.InTx(ctx, db, "erasing conflicts", func(tx *postgres.Tx) error { return journal.EraseConflicts(ctx, tx, known, p.account) })
		if err != nil {
			return err
		}
	}
	return nil
}
