-- What later entries have made of an entry, and the backstops for a refund's size and an entry's currency.

-- +goose Up
-- The one definition of "refunded" and "corrected". The planner inlines it. The kinds stay out of WHERE:
-- while its statistics say that refunds are rare, the planner would read through all of them for every entry.
-- +goose StatementBegin
CREATE FUNCTION standing(entry id) RETURNS TABLE (refunded_by text, corrected numeric, repriced_by text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT max(id) FILTER (WHERE kind = 'refund'),
        coalesce(sum(amount) FILTER (WHERE kind = 'adjustment'), 0),
        (array_agg(id::text ORDER BY posted_at DESC) FILTER (WHERE segments > 0))[1]
    FROM entries WHERE linked = entry;
END;
-- +goose StatementEnd

-- A debit's incident is closed by its refund, and a payment's by the entry that has the incident as its reference.
CREATE OR REPLACE VIEW incident_states AS
SELECT i.id, i.kind, i.source, i.subject_id, i.extra_entry, i.first_entry, i.opened_at,
    extra.account, coalesce(extra.amount, 0) AS amount, coalesce(extra.currency, '') AS currency, extra.event,
    CASE WHEN undo.id IS NULL AND i.dismissed_at IS NULL THEN 'open' ELSE 'closed' END AS state,
    CASE WHEN undo.id = refunded_by THEN 'refunded' WHEN undo.id IS NOT NULL THEN 'reversed'
        WHEN i.dismissed_at IS NOT NULL THEN 'dismissed' ELSE '' END AS resolution,
    undo.id AS closing_entry,
    coalesce(undo.posted_at, i.dismissed_at) AS closed_at,
    coalesce(undo.actor, i.dismissed_by) AS closed_by,
    coalesce(undo.reason, i.dismissal) AS reason
FROM incidents i
LEFT JOIN entries extra ON extra.id = i.extra_entry
CROSS JOIN standing(i.extra_entry)
LEFT JOIN LATERAL (
    SELECT id, posted_at, actor, reason FROM entries WHERE linked = i.extra_entry AND (id = refunded_by OR reference = i.id) LIMIT 1
) undo ON true;

-- +goose StatementBegin
CREATE FUNCTION check_entry() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.currency IS DISTINCT FROM (SELECT currency FROM accounts WHERE id = NEW.account) THEN
        RAISE check_violation USING CONSTRAINT = 'entries_in_account_currency',
            MESSAGE = format('entry %s is in %s, and its account is not', NEW.id, NEW.currency);
    END IF;
    IF NEW.kind = 'refund' AND NOT coalesce((
        SELECT e.kind = 'debit' AND e.account = NEW.account AND NEW.amount <= -e.amount - corrected
        FROM entries e, standing(e.id) WHERE e.id = NEW.linked), false) THEN
        RAISE check_violation USING CONSTRAINT = 'entries_refund_within_debit',
            MESSAGE = format('refund %s is more than its account paid for the debit %s', NEW.id, NEW.linked);
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- Debits are left out, as a call for each would slow intake. A debit copies its
-- currency from the locked account, which the next trigger keeps from changing.
CREATE CONSTRAINT TRIGGER entries_fit_their_account AFTER INSERT ON entries
    FOR EACH ROW WHEN (NEW.kind <> 'debit') EXECUTE FUNCTION check_entry();

-- +goose StatementBegin
CREATE FUNCTION refuse_new_currency() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE check_violation USING CONSTRAINT = 'accounts_keep_their_currency',
        MESSAGE = format('account %s has entries, so its currency cannot change', OLD.id);
END $$;
-- +goose StatementEnd

CREATE CONSTRAINT TRIGGER accounts_keep_their_currency AFTER UPDATE OF currency ON accounts
    FOR EACH ROW WHEN (NEW.currency <> OLD.currency AND OLD.last_posted_at IS NOT NULL) EXECUTE FUNCTION refuse_new_currency();
