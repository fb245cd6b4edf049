-- +goose Up
-- Both depend on the columns' types.
CREATE TEMPORARY TABLE incident_readers ON COMMIT DROP AS
    SELECT grantee::regrole AS reader FROM pg_class, aclexplode(relacl) WHERE oid = 'incident_states'::regclass AND privilege_type = 'SELECT' AND grantee <> 0;
DROP VIEW incident_states;
DROP FUNCTION standing;

ALTER INDEX entries_pkey SET (fillfactor = 98);
ALTER INDEX entries_by_time SET (fillfactor = 98);
ALTER INDEX entries_in_order SET (fillfactor = 98);
DROP INDEX entries_by_message;
CALL store_ids('entries', 'id', 'event', 'message', 'linked');
CALL store_ids('incidents', 'extra_entry', 'first_entry');
-- entries_one_debit_per_message has the debits.
CREATE INDEX entries_after_debit ON entries (message) WHERE kind <> 'debit';
DROP PROCEDURE store_ids;

-- The one definition of "refunded" and "corrected". The planner inlines it. The kinds stay out of WHERE:
-- while its statistics say that refunds are rare, the planner would read through all of them for every entry.
-- +goose StatementBegin
CREATE FUNCTION standing(entry uuid) RETURNS TABLE (refunded_by uuid, corrected numeric, repriced_by uuid)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT (array_agg(id) FILTER (WHERE kind = 'refund'))[1],
        coalesce(sum(amount) FILTER (WHERE kind = 'adjustment'), 0),
        (array_agg(id ORDER BY posted_at DESC) FILTER (WHERE segments > 0))[1]
    FROM entries WHERE linked = entry;
END;
-- +goose StatementEnd

-- A debit's incident is closed by its refund, and a payment's by the entry that has the incident as its reference.
-- A later refund of the debit that stands repays the customer just as well, for one of its incidents.
CREATE VIEW incident_states AS
SELECT i.id, i.kind, i.source, i.subject_id, i.extra_entry, i.first_entry, i.opened_at,
    extra.account, coalesce(extra.amount, 0) AS amount, coalesce(extra.currency, '') AS currency, extra.event,
    CASE WHEN undo.id IS NULL AND i.dismissed_at IS NULL THEN 'open' ELSE 'closed' END AS state,
    CASE WHEN undo.kind = 'refund' THEN 'refunded' WHEN undo.id IS NOT NULL THEN 'reversed'
        WHEN i.dismissed_at IS NOT NULL THEN 'dismissed' ELSE '' END AS resolution,
    undo.id AS closing_entry,
    coalesce(undo.posted_at, i.dismissed_at) AS closed_at,
    coalesce(undo.actor, i.dismissed_by) AS closed_by,
    coalesce(undo.reason, i.dismissal) AS reason
FROM incidents i
LEFT JOIN entries extra ON extra.id = i.extra_entry
CROSS JOIN standing(i.extra_entry) own
CROSS JOIN standing(i.first_entry) other
LEFT JOIN LATERAL (
    SELECT id, kind, posted_at, actor, reason FROM entries
    WHERE linked IN (i.extra_entry, i.first_entry) AND (id = own.refunded_by OR reference = i.id OR (
        id = other.refunded_by AND own.refunded_by IS NULL AND i.dismissed_at IS NULL AND posted_at > extra.posted_at AND NOT EXISTS (
            SELECT FROM incidents earlier, standing(earlier.extra_entry) its
            WHERE earlier.first_entry = i.first_entry AND earlier.id < i.id AND earlier.dismissed_at IS NULL AND its.refunded_by IS NULL)))
    LIMIT 1
) undo ON true;

-- +goose StatementBegin
DO $$
DECLARE
    role text;
BEGIN
    FOR role IN SELECT reader FROM incident_readers LOOP
        EXECUTE format('GRANT SELECT ON incident_states TO %s', role);
    END LOOP;
END $$;
-- +goose StatementEnd
