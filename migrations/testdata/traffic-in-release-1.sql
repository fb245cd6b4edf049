-- So many events as release 1 wrote them, each a debited message, for stored_ids_test.go to add to its dump.

CREATE FUNCTION pg_temp.minted(kind text, n bigint) RETURNS text LANGUAGE sql IMMUTABLE
RETURN kind || '_01k' || lpad(to_hex(n), 7, '0') || translate(left(md5(kind || n), 16), '02468ace', 'ghkmrtxz');

CREATE PROCEDURE pg_temp.add_traffic(events bigint) LANGUAGE plpgsql AS $$
BEGIN
    CREATE TEMPORARY TABLE traffic ON COMMIT DROP AS
    SELECT n, pg_temp.minted('req', n) AS request, pg_temp.minted('dlv', n) AS delivery, pg_temp.minted('evt', n) AS event,
        pg_temp.minted('msg', n) AS message, pg_temp.minted('ent', n) AS entry, pg_temp.minted('thr', n % 10000) AS thread,
        md5('event' || n) AS event_id, md5('message' || n) AS message_id, '+1303555' || lpad((n % 10000)::text, 4, '0') AS outside,
        timestamptz '2025-07-20' + n * interval '1 millisecond' AS at
    FROM generate_series(1, events) n;
    INSERT INTO accounts (id, name, currency, balance, last_posted_at) SELECT 'busy', 'Busy', 'USD', -0.01 * events, max(at) FROM traffic;
    INSERT INTO requests SELECT request, 'demo-standard', at, 'https://hooks.example.com', '/webhooks/demo-standard',
        json_build_object('Webhook-Id', ARRAY[event_id]), convert_to(repeat(message_id, 8), 'UTF8'), false, 300 FROM traffic;
    INSERT INTO deliveries SELECT delivery, 'demo-standard', 'provider', 'accepted', '', '', '', event, event_id, message_id, request, 0, NULL, '', NULL, at FROM traffic;
    INSERT INTO events SELECT event, 'demo-standard', event_id, 'demo-standard', 'message.sent', message_id,
        json_build_object('occurred_at', at, 'message', json_build_object('id', message_id, 'status', 'sent', 'channel', 'sms', 'from', '+12025550100', 'to', outside)),
        'applied', '', message, NULL, at FROM traffic;
    INSERT INTO messages SELECT message, 'demo-standard', message_id, 'demo-standard', 'busy', false, thread, 'outbound', 'sms', '+12025550100', outside,
        'Your code is ' || n, false, NULL, 1, 'sent', '["sent"]', '', 'debited', NULL, 0.01, event, entry, NULL, '', NULL, at, at, at FROM traffic;
    INSERT INTO threads SELECT thread, 'busy', '+12025550100', outside, max(message COLLATE "C") FROM traffic GROUP BY thread, outside;
    INSERT INTO entries SELECT entry, 'busy', 'debit', -0.01, 'USD', -0.01 * n, at, event, message, NULL, NULL, '', '', '', 1, false, 0.01, '' FROM traffic;
END $$;
