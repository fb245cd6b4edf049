-- Sources, accounts, rates, the inbox and the ledger.
--
-- Tables that intake writes have no foreign keys: each would cost a trigger call
-- per event. One transaction writes their rows together, and `hookledger verify`
-- checks the links.

-- +goose Up
-- Keys are compared exactly, byte for byte, whatever the database's locale.
CREATE DOMAIN id AS text COLLATE "C";
-- A scale on the column would round; this refuses.
CREATE DOMAIN amount AS numeric CONSTRAINT amount_places CHECK (VALUE = trunc(VALUE, 8));

-- +goose StatementBegin
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% only grows: % is not allowed', TG_TABLE_NAME, TG_OP USING ERRCODE = 'restrict_violation';
END $$;
-- +goose StatementEnd

CREATE TABLE audit_log (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at      timestamptz NOT NULL DEFAULT now(),
    actor   text NOT NULL,
    action  text NOT NULL,
    subject text NOT NULL,
    detail  text NOT NULL
);
CREATE TRIGGER audit_log_only_grows BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE TABLE accounts (
    id             id PRIMARY KEY,
    name           text NOT NULL,
    currency       text NOT NULL,
    balance        amount NOT NULL DEFAULT 0,
    -- The balance is low while it is under this.
    low_balance    amount NOT NULL DEFAULT 0,
    -- A smoke run's account: outside customers' books, reports and destinations.
    sandbox        boolean NOT NULL DEFAULT false,
    last_posted_at timestamptz,
    created_at     timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 50);

CREATE TABLE numbers (
    address    id PRIMARY KEY,
    account    id NOT NULL REFERENCES accounts,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX numbers_by_account ON numbers (account);

-- A payment provider's customer IDs, for payments that name no account.
CREATE TABLE payers (
    payer      id PRIMARY KEY,
    account    id NOT NULL REFERENCES accounts,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE sources (
    name                id PRIMARY KEY,
    provider            text NOT NULL,
    namespace           id NOT NULL,
    window_seconds      integer NOT NULL,
    pricing             text NOT NULL CHECK (pricing IN ('event', 'rates')),
    livemode            boolean NOT NULL,
    paused              boolean NOT NULL DEFAULT false,
    pause_reason        text NOT NULL DEFAULT '',
    -- Rises with every change to the source or its secrets; it tells a process that its copy is stale.
    revision            bigint NOT NULL DEFAULT 1,
    -- Moves only with changes that outdate a smoke run.
    settings_changed_at timestamptz NOT NULL DEFAULT now(),
    created_at          timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE source_secrets (
    id         id PRIMARY KEY,
    source     id NOT NULL REFERENCES sources,
    purpose    text NOT NULL CHECK (purpose IN ('signing', 'handshake', 'smoke')),
    sealed     bytea NOT NULL,
    -- Whatever a smoke key signs is forced into this account.
    sandbox    id REFERENCES accounts,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz,
    CONSTRAINT smoke_keys_have_a_sandbox CHECK ((purpose = 'smoke') = (sandbox IS NOT NULL))
);
CREATE INDEX source_secrets_by_source ON source_secrets (source);

CREATE TABLE rates (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Empty on the default card.
    account   id NOT NULL,
    -- Digits; empty matches every address.
    prefix    id NOT NULL,
    direction text NOT NULL CHECK (direction IN ('inbound', 'outbound')),
    channel   text NOT NULL,
    -- Empty matches every category.
    category  text NOT NULL,
    currency  text NOT NULL,
    -- NULL has always applied.
    starts    timestamptz,
    price     amount NOT NULL CHECK (price >= 0),
    CONSTRAINT rates_corridor UNIQUE NULLS NOT DISTINCT (account, prefix, direction, channel, category, currency, starts)
);

-- A thread's ID is derived from its account and addresses, so its primary key is their unique constraint.
CREATE TABLE threads (
    id              id PRIMARY KEY,
    account         id NOT NULL,
    own_address     id NOT NULL,
    outside_address id NOT NULL,
    last_message    id NOT NULL
);
CREATE INDEX threads_by_account ON threads (account, last_message);
CREATE INDEX threads_by_own_address ON threads (own_address, last_message);
CREATE INDEX threads_by_outside_address ON threads (outside_address);

CREATE TABLE messages (
    id               id PRIMARY KEY,
    namespace        id NOT NULL,
    message_id       id NOT NULL,
    source           id NOT NULL,
    account          id NOT NULL,
    account_inferred boolean NOT NULL,
    thread           id NOT NULL,
    direction        text NOT NULL,
    channel          text NOT NULL,
    own_address      id NOT NULL,
    outside_address  id NOT NULL,
    text             text NOT NULL,
    text_erased      boolean NOT NULL,
    attachments      json,
    -- The stated count, or 0.
    segments         integer NOT NULL,
    status           text NOT NULL,
    -- Every status heard so far. Their times are those of the message's events.
    statuses         json NOT NULL,
    error_code       text NOT NULL,
    -- unpriced, awaiting_terms, debited, free, or settled (by an earlier system).
    billing          text NOT NULL,
    terms            json,
    price            amount,
    -- The event that was billed; until one is, the event that filed the message.
    event            id NOT NULL,
    entry            id,
    cost             amount,
    cost_currency    text NOT NULL,
    -- An amount that a later event stated, where it differs from the price or cost.
    other_amount     amount,
    occurred_at      timestamptz NOT NULL,
    filed_at         timestamptz NOT NULL,
    -- The debit's posted_at, so that one index can give a status's debits in the ledger's order.
    debited_at       timestamptz,
    CONSTRAINT messages_key UNIQUE (message_id, namespace),
    -- The same message under a second namespace has the same account and addresses, and so the same thread.
    CONSTRAINT messages_across_namespaces UNIQUE (message_id, thread, direction)
) WITH (fillfactor = 90);
CREATE INDEX messages_by_account ON messages (account, id);
CREATE INDEX messages_by_thread ON messages (thread, id);
-- For finance's views of the few among the many. The usual statuses are found soon enough in any order.
CREATE INDEX messages_by_unusual_status ON messages (status, id) WHERE status NOT IN ('sent', 'delivered');
CREATE INDEX messages_debited_by_unusual_status ON messages (status, debited_at)
    WHERE status NOT IN ('sent', 'delivered') AND debited_at IS NOT NULL;
CREATE INDEX messages_with_other_amount ON messages (debited_at) WHERE other_amount IS NOT NULL;

CREATE TABLE payments (
    id         id PRIMARY KEY,
    namespace  id NOT NULL,
    payment_id id NOT NULL,
    source     id NOT NULL,
    kind       text NOT NULL CHECK (kind IN ('succeeded', 'reversed', 'reinstated')),
    account    id NOT NULL,
    -- As stated.
    amount     amount NOT NULL,
    -- What can still be undone: of a top-up by reversals, of a reversal by reinstatements.
    remaining  amount NOT NULL CONSTRAINT payments_undone_within_amount CHECK (remaining BETWEEN 0 AND amount),
    event      id NOT NULL,
    -- NULL where an earlier system settled it, or nothing was left to move.
    entry      id,
    CONSTRAINT payments_key UNIQUE (payment_id, namespace),
    CONSTRAINT payments_across_namespaces UNIQUE (payment_id, account, amount)
);

-- Messages and payments that an earlier system has settled.
CREATE TABLE settled (
    subject_id  id NOT NULL,
    namespace   id NOT NULL,
    kind        text NOT NULL CHECK (kind IN ('message', 'payment')),
    imported_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (subject_id, namespace, kind)
);

CREATE TABLE entries (
    id               id PRIMARY KEY,
    account          id NOT NULL,
    kind             text NOT NULL,
    amount           amount NOT NULL,
    currency         text NOT NULL,
    balance_after    amount NOT NULL,
    -- Strictly rising within an account, so it is also the order of the running balance.
    posted_at        timestamptz NOT NULL,
    event            id,
    message          id,
    payment          id,
    -- The entry that this one refunds, reverses or corrects.
    linked           id,
    -- The poster's own key: an account takes each reference once.
    reference        id NOT NULL,
    reason           text NOT NULL,
    actor            text NOT NULL,
    -- How a debit was priced. The rate is copied, as its card may change.
    segments         integer NOT NULL,
    segments_assumed boolean NOT NULL,
    rate             amount,
    rate_prefix      id NOT NULL,
    CONSTRAINT entries_in_order UNIQUE (account, posted_at),
    CONSTRAINT entries_sign_fits_kind CHECK (CASE kind
        WHEN 'debit' THEN amount < 0 AND message IS NOT NULL
        WHEN 'reversal' THEN amount < 0
        WHEN 'topup' THEN amount > 0
        WHEN 'refund' THEN amount > 0 AND linked IS NOT NULL
        WHEN 'adjustment' THEN amount <> 0
        ELSE kind = 'opening' END)
);
CREATE UNIQUE INDEX entries_one_debit_per_message ON entries (message) WHERE kind = 'debit';
CREATE UNIQUE INDEX entries_one_per_payment ON entries (payment) WHERE payment IS NOT NULL;
CREATE UNIQUE INDEX entries_one_refund_per_entry ON entries (linked) WHERE kind = 'refund';
CREATE UNIQUE INDEX entries_one_opening_per_account ON entries (account) WHERE kind = 'opening';
CREATE UNIQUE INDEX entries_one_per_reference ON entries (account, reference) WHERE reference <> '';
-- The unique index has debits only, which is no way from a message's status to all its entries.
CREATE INDEX entries_by_message ON entries (message) WHERE message IS NOT NULL;
CREATE INDEX entries_by_time ON entries (posted_at);
CREATE INDEX entries_rare_kinds ON entries (kind, posted_at) WHERE kind <> 'debit';
CREATE INDEX entries_with_assumed_segments ON entries (posted_at) WHERE segments_assumed;
CREATE INDEX entries_by_link ON entries (linked) WHERE linked IS NOT NULL;
CREATE TRIGGER entries_only_grow BEFORE UPDATE OR DELETE OR TRUNCATE ON entries
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
