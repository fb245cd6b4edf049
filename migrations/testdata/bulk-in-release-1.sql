-- Bulk actions under way, as release 1 stored them, on top of release-1.sql.gz.
CREATE TEMPORARY TABLE debits AS
SELECT row_number() OVER (ORDER BY posted_at) AS n, id, account, -amount AS paid, segments, rate
FROM entries e WHERE kind = 'debit' AND account = 'demo-bakery' AND rate IS NOT NULL AND NOT EXISTS (SELECT FROM entries WHERE linked = e.id);

-- One refund was cut off after its first debit, which it passed over. One waits for its reason.
INSERT INTO bulk_refunds VALUES
    ('rfd_cut', '{"account": "demo-bakery", "window": {}}', 3, 2, 1, 'an outage', now()),
    ('rfd_waiting', '{"account": "demo-bakery", "window": {}}', 1, 1, 0, '', now());
INSERT INTO bulk_refund_debits SELECT 'rfd_cut', n, id, account, 'USD', paid, NULL FROM debits WHERE n <= 2;
INSERT INTO bulk_refund_debits SELECT 'rfd_waiting', 1, id, account, 'USD', paid, NULL FROM debits WHERE n = 1;
INSERT INTO audit_log (actor, action, subject, detail) VALUES ('finance@example.test', 'ledger.bulk_refund', 'rfd_cut', '');

-- A log has three segments for the third debit, and its correction is previewed.
INSERT INTO logged_messages SELECT message_id, namespace, 3, NULL, '' FROM messages WHERE entry = (SELECT id FROM debits WHERE n = 3);
INSERT INTO corrections VALUES ('cor_ready', '{"window": {}}', 'finance@example.test', '', 'previewed', 3, '{"already_right": 2}', 3, 3, NULL, now());
INSERT INTO correction_debits SELECT 'cor_ready', 3, id, account, 'USD', paid, 3 * rate, 3, rate, NULL FROM debits WHERE n = 3;

-- Of two lost messages, one has been dealt with.
INSERT INTO reconciliations VALUES ('rec_cut', 'demo-standard', 'demo-standard', '2026-01-01', '2026-02-01', 'log.csv', 'finance@example.test',
    '{"rows": 2, "counts": {"lost": 2}}', 'posting', 1, 2, NULL, false, false, now());
INSERT INTO reconciliation_rows
SELECT 'rec_cut', 'lost', position, 'lost-' || position, NULL, 'demo-clinic', '2026-01-05', 'sent', '+12025550100', '+12025550101', 1, 0, 0.25, 'USD', NULL, '', '',
    facts::json, result, debit, currency
FROM (VALUES (2, NULL, 'known', NULL, ''), (3, '{"occurred_at": "2026-01-05T00:00:00Z", "account": "demo-clinic", "amount": "0.25", "currency": "USD",
    "message": {"id": "lost-3", "status": "sent", "channel": "sms", "from": "+12025550100", "to": "+12025550101", "charge": "due"}}', 'debited', -0.25, 'USD')
) lost (position, facts, result, debit, currency);

-- A replay has taken the first of its two steps.
INSERT INTO bulk_replays (id, state, source, outcome, origin, selected, done, preview, report, actor, reason, created_at, previewed_at, started_at)
VALUES ('rpl_cut', 'running', 'demo-twilio', 'accepted', '', 2, 1, '{"already_applied": 2}', '{"already_applied": 1}', 'operator@example.test', 'a ticket', now(), now(), now());
INSERT INTO bulk_replay_steps
SELECT 'rpl_cut', row_number() OVER (ORDER BY id) - 1, ARRAY[id::text]
FROM (SELECT id FROM deliveries WHERE source = 'demo-twilio' AND origin = 'provider' AND outcome = 'accepted' ORDER BY id LIMIT 2) chosen;
