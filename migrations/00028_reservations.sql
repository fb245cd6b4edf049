-- Asking before sending: credit limits, suspension and reservations.

-- +goose Up
ALTER TABLE accounts ADD credit_limit amount NOT NULL DEFAULT 0 CONSTRAINT accounts_credit_not_negative CHECK (credit_limit >= 0),
    ADD suspended boolean NOT NULL DEFAULT false, ADD suspension_reason text NOT NULL DEFAULT '', ADD told_exhausted_at timestamptz;

ALTER TABLE api_keys DROP CONSTRAINT api_keys_are_staff_or_customer,
    ADD CONSTRAINT api_keys_have_one_kind_of_role CHECK (roles = '{sender}' OR CASE
        WHEN account IS NULL THEN roles <> '{}' AND roles <@ '{support,finance,operator,admin}'
        ELSE roles = '{customer}' END);

CREATE TABLE reservations (
    id               id PRIMARY KEY,
    account          id NOT NULL,
    reference        id NOT NULL,
    own_address      id NOT NULL,
    outside_address  id NOT NULL,
    channel          text NOT NULL,
    category         text NOT NULL,
    text             text NOT NULL,
    text_erased      boolean NOT NULL,
    amount           amount NOT NULL,
    currency         text NOT NULL,
    segments         integer NOT NULL,
    segments_assumed boolean NOT NULL,
    rate             amount NOT NULL,
    rate_prefix      id NOT NULL,
    rate_country     text NOT NULL,
    -- Expiry writes nothing: a row stays open past its time, and is read as expired.
    state            text NOT NULL CHECK (state IN ('open', 'settled', 'released')),
    -- The one that settled it; until one does, the first that met it.
    message          id,
    released_by      text NOT NULL,
    released_at      timestamptz,
    settled_at       timestamptz,
    expires_at       timestamptz NOT NULL,
    created_at       timestamptz NOT NULL,
    CONSTRAINT reservations_key UNIQUE (reference, account),
    CONSTRAINT reservations_priced_by_rate CHECK (amount = rate * segments AND amount >= 0)
);
CREATE INDEX reservations_by_account ON reservations (account, id);
CREATE INDEX reservations_by_expiry ON reservations (account, expires_at) INCLUDE (amount) WHERE state = 'open';
CREATE INDEX reservations_released ON reservations (id) WHERE state = 'released';
CREATE INDEX reservations_with_text ON reservations (id) WHERE text <> '';

-- The provider's message IDs that a platform has linked to its reservations.
CREATE TABLE reservation_links (
    message_id  id NOT NULL,
    namespace   id NOT NULL,
    reservation id NOT NULL,
    source      id NOT NULL,
    linked_at   timestamptz NOT NULL,
    PRIMARY KEY (message_id, namespace)
);
CREATE INDEX links_by_reservation ON reservation_links (reservation);

-- The sum of an account's open reservations that expire after as_of. The account's lock guards it.
CREATE TABLE reserved_totals (
    account id PRIMARY KEY,
    amount  amount NOT NULL CONSTRAINT reserved_totals_not_negative CHECK (amount >= 0),
    as_of   timestamptz NOT NULL
) WITH (fillfactor = 50);

-- The one definition of what is reserved now. It reads only those that have expired since the total was written.
-- +goose StatementBegin
CREATE FUNCTION reserved_now(owner id) RETURNS TABLE (amount numeric, as_of timestamptz)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(t.amount - (
        SELECT coalesce(sum(r.amount), 0) FROM reservations r
        WHERE r.account = t.account AND r.state = 'open' AND r.expires_at > t.as_of AND r.expires_at <= statement_timestamp()), 0),
        greatest(statement_timestamp(), t.as_of)
    FROM (SELECT) always LEFT JOIN reserved_totals t ON t.account = owner;
END;
-- +goose StatementEnd

ALTER TABLE messages ADD reservation id;
CREATE INDEX messages_by_reservation ON messages (reservation) WHERE reservation IS NOT NULL;
