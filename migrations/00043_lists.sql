-- substr(uuid_send(id), 1, 5) is the quarter of a second in which an ID was minted. In the ID's place it lets an index
-- keep one key for all the rows of a busy moment. The columns after it let a second filter be judged without the row.

-- +goose Up
CREATE INDEX messages_by_account ON messages (account, substr(uuid_send(id), 1, 5), status) WITH (fillfactor = 98);
CREATE INDEX messages_by_own_address ON messages (own_address, substr(uuid_send(id), 1, 5), status, account) WITH (fillfactor = 98);
CREATE INDEX messages_by_status ON messages (status, substr(uuid_send(id), 1, 5), account) WITH (fillfactor = 98);
CREATE INDEX messages_as_they_happened ON messages (occurred_at, substr(uuid_send(id), 1, 5), account, status, own_address) WITH (fillfactor = 98);

CREATE INDEX threads_newest ON threads (substr(uuid_send(last_message), 1, 5)) WITH (fillfactor = 98);
CREATE INDEX threads_by_account ON threads (account, substr(uuid_send(last_message), 1, 5)) WITH (fillfactor = 98);
CREATE INDEX threads_by_own_address ON threads (own_address, substr(uuid_send(last_message), 1, 5), account) WITH (fillfactor = 98);

-- The ledger's statuses and views.
CREATE INDEX messages_debited_by_status ON messages (status, date_bin('50 ms', debited_at, '2000-01-01Z'), account) WITH (fillfactor = 98)
    WHERE debited_at IS NOT NULL;
CREATE INDEX messages_debited_but_failed ON messages (debited_at, account) WHERE debited_at IS NOT NULL
    AND (status IN ('failed', 'undelivered') OR status IN ('delivered', 'read') AND channel <> 'whatsapp' AND statuses::text ~ 'failed|undelivered');
CREATE INDEX messages_debited_uncounted ON messages (debited_at, account) WHERE debited_at IS NOT NULL AND channel = 'sms' AND segments = 0 AND text = '';
CREATE INDEX messages_dearer_than_sold ON messages (debited_at, account) WHERE cost > price;
CREATE INDEX entries_giving_back ON entries (linked) WHERE kind = 'adjustment' AND amount > 0;
CREATE INDEX logged_messages_with_cost ON logged_messages (cost_currency) WHERE cost IS NOT NULL;

DROP INDEX reservations_released;
CREATE INDEX reservations_by_state ON reservations (state, id, expires_at);
CREATE INDEX reservations_by_account_and_state ON reservations (account, state, id, expires_at);

-- A role that may not create extensions can still migrate, and its searches of text then read each message.
-- Every search reads the pending list, and the webhook that fills it waits while it is merged, so it is short.
-- +goose StatementBegin
DO $$
BEGIN
    IF has_database_privilege(current_database(), 'CREATE') AND EXISTS (SELECT FROM pg_available_extensions WHERE name = 'pg_trgm') THEN
        CREATE EXTENSION IF NOT EXISTS pg_trgm;
    END IF;
    EXECUTE coalesce((
        SELECT format($sql$CREATE INDEX messages_by_text ON messages USING gin (text %s.gin_trgm_ops) WITH (gin_pending_list_limit = 256) WHERE text <> ''$sql$,
            extnamespace::regnamespace)
        FROM pg_extension WHERE extname = 'pg_trgm' AND has_schema_privilege(extnamespace, 'USAGE')), '');
END $$;
-- +goose StatementEnd

-- An expression has no statistics until then. Those that say a table is tiny would give intake plans that read all of it.
-- +goose StatementBegin
DO $$
BEGIN
    IF pg_relation_size('messages') > 1e6 THEN
        ANALYZE messages, threads;
    END IF;
END $$;
-- +goose StatementEnd
