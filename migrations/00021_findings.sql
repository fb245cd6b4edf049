-- A reconciliation's rows can say why they could not be read. Those that were held or had failed are no longer among the matched.

-- +goose Up
ALTER TABLE reconciliation_rows ADD detail text NOT NULL DEFAULT '';

WITH moved AS (
    UPDATE reconciliation_rows SET class = 'differs'
    WHERE class = 'matched' AND (note = 'held' OR (note = 'not_billable_in_log' AND status IN ('failed', 'undelivered')))
    RETURNING reconciliation
)
UPDATE reconciliations SET summary = jsonb_set(summary::jsonb, '{counts}', (summary -> 'counts')::jsonb || jsonb_build_object(
    'matched', (summary -> 'counts' ->> 'matched')::integer - count, 'differs', coalesce((summary -> 'counts' ->> 'differs')::integer, 0) + count))
FROM (SELECT reconciliation, count(*) FROM moved GROUP BY reconciliation) counted WHERE id = reconciliation;
