-- What keeps people's and the API's money actions from happening twice.

-- +goose Up
-- Like event keys, these never expire.
CREATE TABLE idempotency_keys (
    -- The user's or API key's ID.
    caller      id NOT NULL,
    key         id NOT NULL,
    -- A hash of what was asked.
    fingerprint bytea NOT NULL,
    -- The first answer. It is NULL only inside the transaction that claims the key.
    answer      json,
    created_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (caller, key)
);

-- The refund of a whole filter, from its preview until a day later.
CREATE TABLE bulk_refunds (
    id           id PRIMARY KEY,
    filter       json NOT NULL,
    -- The debits that the filter matched, with those that had nothing left to refund.
    matched      integer NOT NULL DEFAULT 0,
    debits       integer NOT NULL DEFAULT 0,
    -- The debits up to this position have been dealt with.
    done         integer NOT NULL DEFAULT 0,
    -- Empty until it is confirmed.
    reason       text NOT NULL DEFAULT '',
    previewed_at timestamptz NOT NULL DEFAULT now()
);

-- The debits are listed, as a filter may match others by the time it is confirmed: statuses change.
CREATE TABLE bulk_refund_debits (
    bulk_refund id NOT NULL,
    position    integer NOT NULL,
    debit       id NOT NULL,
    account     id NOT NULL,
    currency    text NOT NULL,
    previewed   amount NOT NULL,
    refunded    amount,
    PRIMARY KEY (bulk_refund, position)
);
