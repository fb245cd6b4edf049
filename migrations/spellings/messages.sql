-- Where each message of a respelled thread is to go, with the rows that may be in its way.
CREATE TEMPORARY TABLE refilings ON COMMIT DROP AS
SELECT id, namespace, direction, billing, message_id AS was_key, pg_temp.respelled_key(message_id, namespace)::id AS key,
    was AS was_thread, rethreadings.thread
FROM rethreadings JOIN messages ON messages.thread = was;
ANALYZE refilings;
INSERT INTO refilings
SELECT id, namespace, direction, billing, message_id, message_id, thread, thread FROM messages
WHERE message_id IN (SELECT key FROM refilings) AND NOT EXISTS (SELECT FROM refilings WHERE refilings.id = messages.id);

-- A group's message may be filed under two spellings of a recipient. The row that
-- has been paid for takes the key, so that a late status finds it and debits nothing.
UPDATE refilings SET key = CASE WHEN was_key = key THEN holders_key ELSE was_key END
FROM (
    SELECT id, first_value(id) OVER by_key AS holder, first_value(was_key) OVER by_key AS holders_key FROM refilings
    WINDOW by_key AS (PARTITION BY key, namespace ORDER BY billing <> 'debited', billing IN ('unpriced', 'awaiting_terms'), key <> was_key, id)
) ranked WHERE ranked.id = refilings.id AND ranked.id <> holder;

-- A thread holds a message once. Where two namespaces filed it under two spellings, the second row stays as it is.
UPDATE refilings SET thread = was_thread
FROM (SELECT id, row_number() OVER (PARTITION BY key, thread, direction ORDER BY thread <> was_thread, id) AS place FROM refilings) ranked
WHERE ranked.id = refilings.id AND place > 1;

-- Keys are checked row by row, so those that change are first put out of the way.
UPDATE messages SET message_id = messages.id FROM refilings WHERE refilings.id = messages.id AND key <> was_key;
UPDATE messages SET message_id = key, thread = refilings.thread,
    own_address = CASE refilings.thread WHEN was_thread THEN own_address ELSE pg_temp.respelled(own_address) END,
    outside_address = CASE refilings.thread WHEN was_thread THEN outside_address ELSE pg_temp.respelled(outside_address) END
FROM refilings WHERE refilings.id = messages.id AND (key, refilings.thread) <> (was_key, was_thread);

DELETE FROM threads WHERE id IN (SELECT was FROM rethreadings);
INSERT INTO threads (id, account, own_address, outside_address, last_message)
SELECT DISTINCT ON (thread) thread, account, own_address, outside_address, id FROM messages
WHERE thread IN (SELECT was FROM rethreadings UNION ALL SELECT thread FROM rethreadings) ORDER BY thread, id DESC
ON CONFLICT (id) DO UPDATE SET last_message = excluded.last_message;
