-- Rows as release 1 wrote them, for numbers_test.go to add to its dump.

-- file stores an outbound message with its thread and one event. A billed one is debited 0.01.
CREATE FUNCTION pg_temp.file(name text, thread text, source text, key text, own text, outside text, status text, billed boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    channel text := CASE source WHEN 'demo-whatsapp' THEN 'whatsapp' ELSE 'sms' END;
    at timestamptz := clock_timestamp();
    after numeric;
BEGIN
    INSERT INTO threads VALUES (thread, 'demo-bakery', own, outside, 'msg_' || name)
    ON CONFLICT (id) DO UPDATE SET last_message = excluded.last_message;
    INSERT INTO events VALUES ('evt_' || name, source, CASE source WHEN 'demo-telnyx' THEN status || '-' || key ELSE key || ':' || status END, source, 'message.' || status, key,
        json_build_object('occurred_at', at, 'message', json_build_object('id', key, 'status', status, 'channel', channel, 'from', own, 'to', outside)),
        'applied', '', 'msg_' || name, NULL, at);
    INSERT INTO messages VALUES ('msg_' || name, source, key, source, 'demo-bakery', true, thread, 'outbound', channel, own, outside, '', false, NULL, 0,
        status, json_build_array(status), '', 'unpriced', '{"category": "marketing"}', NULL, 'evt_' || name, NULL, NULL, '', NULL, at, at, NULL);
    IF billed THEN
        UPDATE accounts SET balance = balance - 0.01, last_posted_at = at WHERE id = 'demo-bakery' RETURNING balance INTO after;
        INSERT INTO entries VALUES ('ent_' || name, 'demo-bakery', 'debit', -0.01, 'USD', after, at, 'evt_' || name, 'msg_' || name, NULL, NULL, '', '', '', 1, false, 0.01, '');
        UPDATE messages SET billing = 'debited', price = 0.01, entry = 'ent_' || name, debited_at = at WHERE id = 'msg_' || name;
    END IF;
END $$;

CREATE FUNCTION pg_temp.hold(name text, own text, outside text) RETURNS void LANGUAGE sql AS $$
    INSERT INTO events VALUES ('evt_' || name, 'demo-standard', name, 'demo-standard', 'message.received', name,
        json_build_object('occurred_at', now(), 'message', json_build_object('id', name, 'status', 'received', 'channel', 'sms', 'from', outside, 'to', own, 'text', '¡Hola!')),
        'held', '', NULL, NULL, now());
    INSERT INTO holds VALUES ('evt_' || name, 'unknown_account', '', name, NULL, false, 0, 1, now(), now());
$$;
