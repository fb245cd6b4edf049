package erasure

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
)

// A provider's log tells of messages that may never have been filed.
var (
	comparedRows = ` reconciliation_rows JOIN reconciliations r ON r.id = reconciliation,
		LATERAL (SELECT CASE WHEN from_address = ANY ($1) THEN to_address ELSE from_address END AS own) ours
		WHERE (from_address = ANY ($1) OR to_address = ANY ($1)) AND ` + within("own", "account")
	lostItems = ` bulk_items, LATERAL (SELECT subject AS facts) lost
		WHERE starts_with(action, 'rec_') AND ` + statedOutside + ` = ANY ($1) AND ` + within(statedOwn, "account", "facts ->> 'account'")
	findings = ` readback_findings JOIN sources ON name = source WHERE ` + statedOutside + ` = ANY ($1) AND ` + within(statedOwn, "facts ->> 'account'")
	// The text is searched first, as parsing every event would be slow.
	strayEvents = ` events WHERE CASE WHEN EXISTS (SELECT FROM unnest($1::text[]) known WHERE strpos(facts::text, known) > 0) THEN ` + statedOutside + ` = ANY ($1)
		AND EXISTS (SELECT FROM messages WHERE id = events.message AND outside_address <> ALL ($1) AND account = coalesce($2, account)) END`
)

func (p person) countLogRows(ctx context.Context, db *sqlx.DB, extent *Extent) (err error) {
	extent.LogRows, err = postgres.Get[int](ctx, db, `
		SELECT (SELECT count(*) FROM`+comparedRows+`) + (SELECT count(*) FROM`+findings+`) + (SELECT count(*) FROM`+strayEvents+`)`, p.args()...)
	return err
}

// eraseLogRows also rules on their messages, so that reading the provider's log again brings nothing back.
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
		if err := p.eraseFacts(ctx, tx, "events", "facts", strayEvents); err != nil {
			return err
		}
		if err := p.eraseFacts(ctx, tx, "bulk_items", "subject", lostItems); err != nil {
			return err
		}
		return p.eraseFacts(ctx, tx, "readback_findings", "facts", findings)
	})
}

func (p person) eraseFacts(ctx context.Context, tx *postgres.Tx, table, column, rows string) error {
	type stored struct {
		Place string                      `db:"place" json:"place"`
		Facts postgres.JSON[*event.Facts] `db:"facts" json:"facts"`
	}
	found, err := postgres.Select[stored](ctx, tx, `SELECT `+table+`.ctid::text AS place, facts FROM`+rows+` FOR UPDATE OF `+table, p.args()...)
	if err != nil {
		return err
	}
	for _, row := range found {
		stated := row.Facts.V.Message
		_, outside := stated.Addresses()
		stated.Erase(p.standIns[outside])
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE `+table+` t SET `+column+` = erased.facts FROM json_to_recordset($1) erased (place tid, facts json) WHERE t.ctid = place`, postgres.Rows(found))
	return err
}
