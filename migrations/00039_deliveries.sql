-- +goose Up
ALTER TABLE deliveries RENAME TO delivery_rows;
ALTER TABLE delivery_rows RENAME CONSTRAINT deliveries_pkey TO delivery_rows_pkey;
CALL store_ids('delivery_rows', 'id', 'event', 'request');

-- Most deliveries say nothing that their event does not, and have its ID and no row. With the condition
-- inside the union, the planner could neither merge the two in order nor look a row up for a join.
CREATE VIEW deliveries AS
SELECT id, source, origin, outcome, signal, reason, detail, event, provider_event_id, subject_id, request, item,
    differences, reviewed_by, reviewed_at, review_note, received_at
FROM (
    SELECT id, source, origin, outcome, signal, reason, detail, event, provider_event_id, subject_id, request, item,
        differences, reviewed_by, reviewed_at, review_note, received_at, true AS delivered
    FROM delivery_rows
    UNION ALL
    SELECT id, source, 'provider'::text, 'accepted'::text, ''::text, ''::text, ''::text, id, provider_event_id, subject_id, request, item,
        NULL::json, ''::text, NULL::timestamptz, ''::text, received_at, request IS NOT NULL
    FROM events
) both_kinds WHERE delivered;

-- A role that was granted the table by name reads the view.
-- +goose StatementBegin
DO $$
DECLARE
    reader text;
BEGIN
    FOR reader IN SELECT grantee::regrole FROM pg_class, aclexplode(relacl) WHERE oid = 'delivery_rows'::regclass AND privilege_type = 'SELECT' AND grantee <> 0 LOOP
        EXECUTE format('GRANT SELECT ON deliveries TO %s', reader);
    END LOOP;
END $$;
-- +goose StatementEnd
