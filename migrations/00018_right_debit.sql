-- What the rules need to give a message its account and its price, in whatever order its events come.

-- +goose Up
ALTER TABLE messages ADD channel_assumed boolean NOT NULL DEFAULT false, ADD stand_in boolean NOT NULL DEFAULT false,
    ADD sent_at timestamptz, ADD repriced json;
ALTER TABLE entries ADD rate_country text NOT NULL DEFAULT '';
CREATE INDEX messages_debited_and_failed_in_part ON messages (debited_at)
    WHERE status IN ('delivered', 'read') AND channel <> 'whatsapp' AND statuses::text ~ 'failed|undelivered';
CREATE INDEX messages_awaiting_terms ON messages (id) WHERE billing = 'awaiting_terms';

-- The number that an account has seen beside a person's user ID.
CREATE TABLE contacts (
    user_id id NOT NULL,
    account id NOT NULL,
    number  id NOT NULL,
    PRIMARY KEY (user_id, account)
);

-- What staff decided for a whole message.
CREATE TABLE rulings (
    message_id id NOT NULL,
    namespace  id NOT NULL,
    account    id,
    dismissal  text NOT NULL,
    PRIMARY KEY (message_id, namespace),
    CONSTRAINT rulings_assign_or_dismiss CHECK ((account IS NULL) = (dismissal <> ''))
);

-- A message that was priced after one of its events was dismissed goes on as it is.
INSERT INTO rulings (message_id, namespace, account, dismissal)
SELECT subject_id, namespace, CASE action WHEN 'event.assign' THEN substr(detail, length('to ') + 1) END,
    CASE action WHEN 'event.assign' THEN '' ELSE detail END
FROM (
    SELECT DISTINCT ON (subject_id, namespace) subject_id, namespace, action, detail
    FROM audit_log JOIN events ON events.id = subject
    WHERE action IN ('event.assign', 'event.dismiss') AND starts_with(type, 'message.')
    ORDER BY subject_id, namespace, audit_log.id DESC
) last
WHERE action = 'event.assign' OR NOT EXISTS (
    SELECT FROM messages m WHERE m.message_id = subject_id AND m.namespace = last.namespace AND billing NOT IN ('unpriced', 'awaiting_terms'));

-- SMS was also what an unstated channel read as.
UPDATE messages SET channel_assumed = true WHERE channel = 'sms' AND billing = 'unpriced';
UPDATE events SET facts = jsonb_set(facts::jsonb, '{message,channel_assumed}', 'true')
WHERE state = 'held' AND facts -> 'message' ->> 'channel' = 'sms';

-- A log's amount is a cost.
UPDATE events SET facts = facts::jsonb - 'amount' - 'currency' || jsonb_build_object('cost', facts -> 'amount', 'cost_currency', facts -> 'currency')
WHERE (id, provider_event_id) IN (SELECT event, provider_event_id FROM deliveries WHERE origin = 'reconciliation') AND facts -> 'amount' IS NOT NULL;
