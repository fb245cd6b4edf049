-- A closed period says what was still open, and sorts its money by purpose.

-- +goose Up
ALTER TABLE period_reports ADD left_open json;

-- The first release's entries have no purpose, and their top-ups no tax. The figures that were reported stay as they are.
ALTER TABLE period_reports DISABLE TRIGGER period_reports_only_grow;
UPDATE period_reports r SET lines = (
    SELECT coalesce(json_agg(line::jsonb || jsonb_build_object(
        'payments', (line ->> 'topups')::numeric + (line ->> 'reversals')::numeric + of_payments,
        'net_usage', (line ->> 'usage')::numeric + (line ->> 'refunds')::numeric + of_messages,
        'other', (line ->> 'adjustments')::numeric - of_payments - of_messages) ORDER BY place), '[]')
    FROM json_array_elements(r.lines) WITH ORDINALITY kept (line, place)
    LEFT JOIN (
        SELECT account, sum(amount) FILTER (WHERE message IS NULL AND event IS NOT NULL) AS payments, sum(amount) FILTER (WHERE message IS NOT NULL) AS messages
        FROM entries WHERE kind = 'adjustment' AND posted_at >= r.starts AND posted_at < r.ends GROUP BY account
    ) adjusted ON adjusted.account = line ->> 'account',
    LATERAL (SELECT coalesce(payments, 0) AS of_payments, coalesce(messages, 0) AS of_messages) sums);
ALTER TABLE period_reports ENABLE TRIGGER period_reports_only_grow;
