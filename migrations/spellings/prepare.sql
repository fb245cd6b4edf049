-- What migration 16 fills in from Go, and the ways to read it.
CREATE TEMPORARY TABLE respellings (was id PRIMARY KEY, address id NOT NULL) ON COMMIT DROP;
CREATE TEMPORARY TABLE rethreadings (was id PRIMARY KEY, thread id NOT NULL) ON COMMIT DROP;

-- Telnyx keys a group's message by its ID, a colon and the recipient's address. WhatsApp's keys keep
-- the spelling that they had, and another provider's ID that looks so is its own.
CREATE TEMPORARY TABLE grouping_namespaces ON COMMIT DROP AS
SELECT DISTINCT namespace FROM sources WHERE provider = 'telnyx';

CREATE FUNCTION pg_temp.respelled(stored text) RETURNS text LANGUAGE sql STABLE
AS $$ SELECT coalesce((SELECT address FROM respellings WHERE was = stored COLLATE "C"), stored) $$;

CREATE FUNCTION pg_temp.recipient_in(key text) RETURNS text LANGUAGE sql IMMUTABLE
AS $$ SELECT substring(key FROM ':(\+?\d+)$') $$;

CREATE FUNCTION pg_temp.respelled_key(key text, space text) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT coalesce((
        SELECT replace(key, ':' || was, ':' || address) FROM respellings
        WHERE was = pg_temp.recipient_in(key) COLLATE "C" AND space COLLATE "C" IN (SELECT namespace FROM grouping_namespaces)), key)
$$;

CREATE FUNCTION pg_temp.respelled_facts(facts json, space text) RETURNS json LANGUAGE sql STABLE AS $$
    SELECT jsonb_set(facts::jsonb, '{message}', facts::jsonb -> 'message' || jsonb_strip_nulls(jsonb_build_object(
        'id', pg_temp.respelled_key(facts -> 'message' ->> 'id', space),
        'from', pg_temp.respelled(facts -> 'message' ->> 'from'),
        'to', pg_temp.respelled(facts -> 'message' ->> 'to'))))::json
$$;

-- Facts that are still to be applied, or that search finds by address: unapplied events, and a log's lost messages.
CREATE TEMPORARY VIEW unfiled AS
SELECT id AS event, NULL AS action, NULL::bigint AS position, source, namespace, facts -> 'message' AS message
FROM events WHERE state <> 'applied'
UNION ALL
SELECT NULL, action, position, source, namespace, subject -> 'message' FROM bulk_items JOIN reconciliations ON id = action;

-- Every stored address that may be a number. Vonage's have no plus: its Messenger IDs are no numbers, and the rest are.
CREATE TEMPORARY VIEW stored_addresses AS
SELECT address, coalesce(bool_or(provider = 'vonage'), false) AS international FROM (
    SELECT address, source, channel FROM threads JOIN messages ON messages.id = last_message,
        unnest(ARRAY[threads.own_address, threads.outside_address]) address
    UNION ALL SELECT address, source, message ->> 'channel' FROM unfiled, unnest(ARRAY[message ->> 'from', message ->> 'to']) address
    UNION ALL SELECT address, NULL, NULL FROM tenures
    UNION ALL SELECT pg_temp.recipient_in(subject_id), NULL, NULL FROM settled JOIN grouping_namespaces USING (namespace) WHERE subject_id LIKE '%:%'
) used (address, source, channel) LEFT JOIN sources ON name = source
WHERE address ~ '^\+?\d+$'
GROUP BY address HAVING address LIKE '+%' OR bool_or(channel IN ('messenger', 'instagram')) IS NOT TRUE;
