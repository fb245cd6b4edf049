-- What the console needs to tell the truth about a thread, a refusal, a conflict and a source.

-- +goose Up
DROP INDEX messages_by_thread;
CREATE INDEX messages_by_thread ON messages (thread, occurred_at, id);
CREATE INDEX messages_as_they_happened ON messages (account, occurred_at, id);

-- The IDs and numbers in a request of which some part made no event. NULL on every other.
ALTER TABLE requests ADD mentions jsonb;
CREATE INDEX requests_by_mention ON requests USING gin (mentions) WITH (fastupdate = off) WHERE mentions IS NOT NULL;

CREATE INDEX events_by_topup ON events ((facts -> 'payment' ->> 'topup')) WHERE type LIKE 'payment.%';
CREATE INDEX conflicts_by_difference ON deliveries USING gin ((differences::jsonb) jsonb_path_ops) WITH (fastupdate = off) WHERE outcome = 'conflict';

ALTER TABLE deliveries ADD review_note text NOT NULL DEFAULT '';
-- One review marked several deliveries, in the transaction that wrote its audit row.
UPDATE deliveries SET review_note = audit_log.detail FROM audit_log
WHERE outcome = 'conflict' AND action = 'conflict.review' AND (audit_log.at, actor) = (reviewed_at, reviewed_by);
UPDATE deliveries SET (reviewed_by, reviewed_at, review_note) = (first.reviewed_by, first.reviewed_at, first.review_note) FROM deliveries first
WHERE deliveries.outcome = 'conflict' AND deliveries.reviewed_at IS NULL AND first.outcome = 'conflict' AND first.reviewed_at IS NOT NULL
    AND (first.event, first.provider_event_id, first.differences::jsonb) = (deliveries.event, deliveries.provider_event_id, deliveries.differences::jsonb);

-- When a real request was last seen to pass under the secret. A server notes that once after each change of the source.
ALTER TABLE source_secrets ADD proved_at timestamptz;
UPDATE source_secrets s SET proved_at = (
    SELECT max((SELECT received_at FROM deliveries WHERE source = s.source AND outcome = 'accepted' AND origin = passed ORDER BY id DESC LIMIT 1))
    FROM unnest('{provider,replay,worker}'::text[]) passed)
WHERE purpose = 'signing' AND revoked_at IS NULL;

-- Why a message failed, in our words, where its provider's code says.
ALTER TABLE messages ADD failure text NOT NULL DEFAULT '';
