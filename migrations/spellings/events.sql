-- A group's events follow their message's key. Of two that now have one ID, one takes it and answers retries of both.
CREATE TEMPORARY TABLE rekeyings ON COMMIT DROP AS
SELECT events.id, events.namespace, provider_event_id AS was_key, pg_temp.respelled_key(provider_event_id, events.namespace)::id AS key,
    coalesce(refilings.key, pg_temp.respelled_key(subject_id, events.namespace)) AS subject
FROM events JOIN grouping_namespaces USING (namespace) LEFT JOIN refilings ON refilings.id = message
WHERE subject_id LIKE '%:%' AND (refilings.key <> subject_id OR pg_temp.respelled_key(subject_id, events.namespace) <> subject_id);
ANALYZE rekeyings;

UPDATE rekeyings SET key = was_key
FROM (SELECT id, row_number() OVER (PARTITION BY key, namespace ORDER BY id) AS place FROM rekeyings) ranked
WHERE ranked.id = rekeyings.id AND (place > 1 OR EXISTS (SELECT FROM events WHERE provider_event_id = key AND events.namespace = rekeyings.namespace));

UPDATE events SET provider_event_id = key, subject_id = subject, facts = pg_temp.respelled_facts(facts, events.namespace)
FROM rekeyings WHERE rekeyings.id = events.id;
UPDATE deliveries SET provider_event_id = key, subject_id = subject FROM rekeyings WHERE event = rekeyings.id AND provider_event_id = was_key;
UPDATE holds SET waits_for = subject FROM rekeyings WHERE event = rekeyings.id;

INSERT INTO settled (subject_id, namespace, kind, imported_at)
SELECT pg_temp.respelled_key(subject_id, namespace), namespace, kind, imported_at
FROM settled JOIN grouping_namespaces USING (namespace) WHERE subject_id LIKE '%:%' ON CONFLICT DO NOTHING;
INSERT INTO logged_messages (message_id, namespace, segments, cost, cost_currency)
SELECT pg_temp.respelled_key(message_id, namespace), namespace, segments, cost, cost_currency
FROM logged_messages JOIN grouping_namespaces USING (namespace) WHERE message_id LIKE '%:%' ON CONFLICT DO NOTHING;

-- A retry is compared with its event's facts, and a held event or lost message is filed by them.
UPDATE events SET facts = pg_temp.respelled_facts(facts, events.namespace)
FROM refilings WHERE subject_id = was_key AND message = refilings.id AND thread <> was_thread;
CREATE TEMPORARY TABLE misspelled ON COMMIT DROP AS
SELECT event, action, position, namespace FROM unfiled
WHERE (message ->> 'from') COLLATE "C" IN (SELECT was FROM respellings) OR (message ->> 'to') COLLATE "C" IN (SELECT was FROM respellings);
UPDATE events SET facts = pg_temp.respelled_facts(facts, events.namespace) FROM misspelled WHERE event = id;
UPDATE bulk_items SET subject = pg_temp.respelled_facts(subject, namespace)
FROM misspelled WHERE (misspelled.action, misspelled.position) = (bulk_items.action, bulk_items.position);
