package erasure

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// A provider's log lists messages that may never have been filed.
var (
	comparedRows = ` reconciliation_rows JOIN reconciliations r ON r.id = reconciliation,
		LATERAL (SELECT CASE WHEN from_address = ANY ($1) THEN to_address ELSE from_address END AS own) ours
		WHERE (from_address = ANY ($1) OR to_address = ANY ($1)) AND ` + within("own", "account")
	lostItems = ` bulk_items, LATERAL (SELECT subject AS facts) lost
		WHERE starts_with(action, 'rec_') AND ` + statedOutside + ` = ANY ($1) AND ` + within(statedOwn, "account", "facts ->> 'account'")
	findings = ` readback_findings JOIN sources ON name = source WHERE ` + statedOutside + ` = ANY ($1) AND ` + within(statedOwn, "facts ->> 'account'")
)

// strayEvents state the person's address, and are of another person's message.
func (p person) strayEvents(ctx context.Context, q postgres.Querier) ([]ident.Event, error) {
	patterns := make([]string, len(p.addresses))
	for i, known := range p.addresses {
		patterns[i] = postgres.Containing(string(known))
	}
	// The text is searched first, as parsing every event would be slow.
	return postgres.Select[ident.Event](ctx, q, `
		WITH stating AS MATERIALIZED (SELECT id, message FROM events WHERE CASE WHEN facts::text LIKE ANY ($3) THEN `+statedOutside+` = ANY ($1) END),
		others AS MATERIALIZED (
			SELECT id FROM messages WHERE id = ANY (ARRAY(SELECT message FROM stating)) AND outside_address <> ALL ($1) AND account = coalesce($2, account))
		SELECT stating.id FROM stating JOIN others ON others.id = stating.message`, p.args(postgres.Array(patterns))...)
}

func (p person) countLogRows(ctx context.Context, db *sqlx.DB, extent *Extent) error {
	strays, err := p.strayEvents(ctx, db)
	if err != nil {
		return err
	}
	listed, err := postgres.Get[int](ctx, db, `SELECT (SELECT count(*) FROM`+comparedRows+`) + (SELECT count(*) FROM`+findings+`)`, p.args()...)
	extent.LogRows = listed + len(strays)
	return err
}

// eraseLogRows also stores a ruling for each message, so that reading the provider's log again brings nothing back.
func (p person) eraseLogRows(ctx context.Context, db *sqlx.DB, _ Extent) error {
	return postgres.InTx(ctx, db, "erasing rows of logs", func(tx *postgres.Tx) error {
		keys, err := postgres.Select[messageKey](ctx, tx, `
			SELECT message_id, namespace, outside, NULL AS message, NULL AS account FROM (
				SELECT message_id, namespace, CASE WHEN from_address = ANY ($1) THEN from_address ELSE to_address END AS outside FROM`+comparedRows+`
				UNION SELECT message_id, namespace, `+statedOutside+` FROM`+findings+`) k`, p.args()...)
		if err != nil {
			return err
		}
		if err := p.rule(ctx, tx, keys); err != nil {
			return err
		}
		for i, key := range keys {
			keys[i].Veiled = p.veil(key.MessageID, key.Outside)
		}
		if _, err := tx.ExecContext(ctx, `
			UPDATE reconciliation_rows t SET message_id = veiled,
				from_address = coalesce($4::json ->> from_address, from_address), to_address = coalesce($4::json ->> to_address, to_address)
			FROM json_to_recordset($3) k (message_id id, veiled id)
			WHERE t.message_id = k.message_id AND (reconciliation, class, position) IN (SELECT reconciliation, class, position FROM`+comparedRows+`)`,
			p.args(postgres.Rows(keys), postgres.JSON[map[address.Address]address.Address]{V: p.standIns})...); err != nil {
			return err
		}
		if err := p.eraseStrays(ctx, tx); err != nil {
			return err
		}
		if err := p.eraseFacts(ctx, tx, "bulk_items", "subject", lostItems); err != nil {
			return err
		}
		return p.eraseFacts(ctx, tx, "readback_findings", "facts", findings)
	})
}

// storedFacts is facts with what finds their row again.
type storedFacts struct {
	Place string                      `db:"place" json:"place"`
	Facts postgres.JSON[*event.Facts] `db:"facts" json:"facts"`
}

// erasedFacts returns the rows of a statement that locks them, without the person.
func (p person) erasedFacts(ctx context.Context, tx *postgres.Tx, locking string, args ...any) (postgres.RowSet[storedFacts], error) {
	found, err := postgres.Select[storedFacts](ctx, tx, locking, args...)
	for _, row := range found {
		stated := row.Facts.V.Message
		_, outside := stated.Addresses()
		stated.Erase(p.standIns[outside])
	}
	return found, err
}

func (p person) eraseStrays(ctx context.Context, tx *postgres.Tx) error {
	ids, err := p.strayEvents(ctx, tx)
	if err != nil || len(ids) == 0 {
		return err
	}
	// An UPDATE is how Citus locks rows of several shards.
	erased, err := p.erasedFacts(ctx, tx,
		`UPDATE events SET state = state WHERE id = ANY ($1) AND `+statedOutside+` = ANY ($2) RETURNING id AS place, facts`, postgres.Array(ids), postgres.Array(p.addresses))
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE events SET facts = erased.facts FROM json_to_recordset($1) erased (place uuid, facts json) WHERE id = place AND id = ANY ($2)`, erased, postgres.Array(ids))
	return err
}

func (p person) eraseFacts(ctx context.Context, tx *postgres.Tx, table, column, rows string) error {
	erased, err := p.erasedFacts(ctx, tx, `SELECT `+table+`.ctid::text AS place, facts FROM`+rows+` FOR UPDATE OF `+table, p.args()...)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE `+table+` t SET `+column+` = erased.facts FROM json_to_recordset($1) erased (place tid, facts json) WHERE t.ctid = place`, erased)
	return err
}
