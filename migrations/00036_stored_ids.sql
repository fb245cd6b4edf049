-- The IDs that every event has are stored as uuid. Each large table has a migration of its own, so that an
-- upgrade which is cut short goes on from that table, and needs room for only one more copy at a time.

-- +goose Up
-- Eight digits of base 32, each in the low bits of its byte.
CREATE FUNCTION base32_word(digits bytea, at integer) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ((get_byte(digits, at)::bigint & 31) << 35) + ((get_byte(digits, at + 1)::bigint & 31) << 30)
    + ((get_byte(digits, at + 2) & 31) << 25) + ((get_byte(digits, at + 3) & 31) << 20) + ((get_byte(digits, at + 4) & 31) << 15)
    + ((get_byte(digits, at + 5) & 31) << 10) + ((get_byte(digits, at + 6) & 31) << 5) + (get_byte(digits, at + 7) & 31);

-- +goose StatementBegin
CREATE FUNCTION stored_id(shown text) RETURNS uuid LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    alphabet constant text := '0123456789abcdefghjkmnpqrstvwxyz';
    digits constant bytea := textsend(translate(substr(shown, 5), alphabet, '@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\]^_'));
BEGIN
    IF length(digits) <> 26 OR ltrim(substr(shown, 5), alphabet) <> '' OR (get_byte(digits, 0) & 31) > 7 THEN
        -- A row that someone added by hand gets an ID of the usual shape, the same wherever it is named.
        RETURN md5(shown);
    END IF;
    RETURN lpad(to_hex((get_byte(digits, 0) & 31) * 32 + (get_byte(digits, 1) & 31)), 2, '0') || lpad(to_hex(base32_word(digits, 2)), 10, '0')
        || lpad(to_hex(base32_word(digits, 10)), 10, '0') || lpad(to_hex(base32_word(digits, 18)), 10, '0');
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION shown_id(kind text, stored uuid) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    bits constant varbit := B'00' || ('x' || encode(uuid_send(stored), 'hex'))::varbit;
    shown text := kind || '_';
BEGIN
    FOR place IN 0..25 LOOP
        shown := shown || substr('0123456789abcdefghjkmnpqrstvwxyz', substring(bits FROM place * 5 + 1 FOR 5)::bit(5)::integer + 1, 1);
    END LOOP;
    RETURN shown;
END $$;
-- +goose StatementEnd

CREATE FUNCTION earlier_id(a uuid, b uuid) RETURNS uuid LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN least(a, b);
CREATE FUNCTION later_id(a uuid, b uuid) RETURNS uuid LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN greatest(a, b);
CREATE AGGREGATE min(uuid) (sfunc = earlier_id, combinefunc = earlier_id, stype = uuid, sortop = <, parallel = safe);
CREATE AGGREGATE max(uuid) (sfunc = later_id, combinefunc = later_id, stype = uuid, sortop = >, parallel = safe);

-- One rewrite of the table for all the columns. A unique index that verify has restored lists the IDs that it exempts, so it is made anew.
-- +goose StatementBegin
CREATE PROCEDURE store_ids(relation regclass, VARIADIC columns text[]) LANGUAGE plpgsql AS $$
DECLARE
    exempting record;
    shown text;
    definitions text[] := '{}';
    definition text;
BEGIN
    FOR exempting IN SELECT indexrelid::regclass AS name, pg_get_indexdef(indexrelid) AS definition FROM pg_index
        WHERE indrelid = relation AND indisunique AND indexprs IS NOT NULL AND 'id' = ANY (columns)
    LOOP
        definition := exempting.definition;
        FOR shown IN SELECT (regexp_matches(exempting.definition, '[a-z]{3}_\w+(?=[,}])', 'g'))[1] LOOP
            definition := regexp_replace(definition, shown || '(?=[,}])', stored_id(shown)::text);
        END LOOP;
        definitions := definitions || definition;
        EXECUTE format('DROP INDEX %s', exempting.name);
    END LOOP;
    EXECUTE format('ALTER TABLE %s %s', relation,
        (SELECT string_agg(format('ALTER %1$I TYPE uuid USING stored_id(%1$I)', name), ', ') FROM unnest(columns) name));
    FOREACH definition IN ARRAY definitions LOOP
        EXECUTE definition;
    END LOOP;
    -- Statistics that say a table is tiny would give intake plans that read all of it.
    IF pg_relation_size(relation) > 1e6 THEN
        EXECUTE format('ANALYZE %s', relation);
    END IF;
END $$;
-- +goose StatementEnd

UPDATE erased_through SET event = 'evt_00000000000000000000000000' WHERE event = '';
CALL store_ids('destinations', 'next_up');
CALL store_ids('erased_through', 'event');
CALL store_ids('erasures_put_off', 'event');
CALL store_ids('holds', 'event');
CALL store_ids('late_references', 'entry');
CALL store_ids('missed_events', 'request');
CALL store_ids('notifications', 'id', 'event');
CALL store_ids('payment_entries', 'entry');
CALL store_ids('payments', 'event', 'entry');
CALL store_ids('reconciliation_rows', 'message');
CALL store_ids('replays', 'delivery', 'event');
CALL store_ids('rereads', 'request');
CALL store_ids('reservations', 'message');
