-- What the month's end needs: low balances that were told, and incidents that a refund of either debit closes.

-- +goose Up
-- An account that has never been above its threshold has never been told.
ALTER TABLE accounts ADD told_low boolean NOT NULL DEFAULT false;
UPDATE accounts a SET told_low = true
WHERE balance < low_balance AND EXISTS (SELECT FROM entries WHERE account = a.id AND balance_after - amount >= a.low_balance);

-- A debit's incident is closed by its refund, and a payment's by the entry that has the incident as its reference.
-- A later refund of the debit that stands repays the customer just as well, for one of its incidents.
CREATE OR REPLACE VIEW incident_states AS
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
CREATE INDEX incidents_by_first_entry ON incidents (first_entry) WHERE first_entry IS NOT NULL;
