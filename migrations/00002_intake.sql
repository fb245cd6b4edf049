-- What arrived, and what became of it.

-- +goose Up
CREATE TABLE requests (
    -- Sorts by received_at, as do the IDs of deliveries and events.
    id          id PRIMARY KEY,
    source      id NOT NULL,
    received_at timestamptz NOT NULL,
    -- The public URL in force at arrival, and the path and query that followed it.
    public_url  text NOT NULL,
    target      text NOT NULL,
    headers     json NOT NULL,
    body        bytea NOT NULL,
    -- Refused requests are kept for a shorter time. A replay that recovers one clears this.
    refused     boolean NOT NULL,
    -- The window in force at arrival, by which a replay is judged too. 0 is none.
    window_seconds integer NOT NULL DEFAULT 0
);
CREATE INDEX requests_refused ON requests (id) WHERE refused;

CREATE TABLE events (
    id                id PRIMARY KEY,
    namespace         id NOT NULL,
    provider_event_id id NOT NULL,
    source            id NOT NULL,
    type              text NOT NULL,
    -- The provider's message or payment ID.
    subject_id        id NOT NULL,
    facts             json NOT NULL,
    -- applied, held or dismissed.
    state             text NOT NULL,
    dismissal         text NOT NULL,
    message           id,
    payment           id,
    received_at       timestamptz NOT NULL,
    CONSTRAINT events_key UNIQUE (provider_event_id, namespace)
);
CREATE INDEX events_by_subject ON events (subject_id);

CREATE TABLE deliveries (
    id                id PRIMARY KEY,
    source            id NOT NULL,
    origin            text NOT NULL,
    outcome           text NOT NULL,
    signal            text NOT NULL,
    reason            text NOT NULL,
    -- For staff. The sender of a refused signature never sees it.
    detail            text NOT NULL,
    -- For a conflict over a message or payment, the event whose version stands.
    event             id,
    -- The IDs that the delivery states. On a refused signature they are unverified claims.
    provider_event_id id NOT NULL,
    subject_id        id NOT NULL,
    -- Retention may have removed the request. item is the event's place in it; NULL means all of it.
    request           id,
    item              integer,
    differences       json,
    reviewed_by       text NOT NULL,
    reviewed_at       timestamptz,
    received_at       timestamptz NOT NULL
);
CREATE INDEX deliveries_by_event ON deliveries (event) WHERE event IS NOT NULL;
CREATE INDEX deliveries_by_outcome ON deliveries (source, outcome, origin, id);
-- These have no event under the IDs they state, so search needs its own way to them.
CREATE INDEX deliveries_unkeyed_by_event_id ON deliveries (provider_event_id)
    WHERE outcome NOT IN ('accepted', 'duplicate', 'held');
CREATE INDEX deliveries_unkeyed_by_subject ON deliveries (subject_id)
    WHERE outcome NOT IN ('accepted', 'duplicate', 'held');

CREATE TABLE counters (
    minute  timestamptz NOT NULL,
    source  id NOT NULL,
    origin  text NOT NULL,
    outcome text NOT NULL,
    count   bigint NOT NULL,
    PRIMARY KEY (minute, source, origin, outcome)
) WITH (fillfactor = 70);

-- How much refused traffic each source has stored in an hour, and how many refusals were only counted.
CREATE TABLE refusal_budgets (
    hour       timestamptz NOT NULL,
    source     id NOT NULL,
    kept_bytes bigint NOT NULL,
    unkept     bigint NOT NULL,
    PRIMARY KEY (hour, source)
) WITH (fillfactor = 70);

-- Each process's last group. After an unclear commit, its row tells whether the group landed.
CREATE TABLE committers (
    id           id PRIMARY KEY,
    last_group   bigint NOT NULL,
    committed_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 10);

-- One row for each event that is held now.
CREATE TABLE holds (
    event          id PRIMARY KEY,
    reason         text NOT NULL,
    detail         text NOT NULL,
    -- The message or payment whose arrival may release it.
    waits_for      id NOT NULL,
    -- Chosen by staff. It outranks the account that the event names.
    assigned       id,
    -- Its release tells no destination of an inbound message.
    quiet          boolean NOT NULL,
    -- The revision in mends that the last try saw.
    tried_revision bigint NOT NULL,
    tries          integer NOT NULL,
    retry_at       timestamptz NOT NULL,
    held_at        timestamptz NOT NULL
);
CREATE INDEX holds_by_reason ON holds (reason, tried_revision, event);
CREATE INDEX holds_by_retry ON holds (retry_at);
CREATE INDEX holds_by_subject ON holds (waits_for);

-- A cause's revision rises whenever something may have mended it. A hold that
-- saw an older one is due at once, even if it was committed during the mend.
CREATE TABLE mends (
    reason   text PRIMARY KEY,
    revision bigint NOT NULL DEFAULT 0
);
INSERT INTO mends (reason) VALUES ('unknown_account'), ('unknown_payment'), ('no_rate'), ('currency_mismatch'), ('source_paused');

-- +goose StatementBegin
CREATE FUNCTION note_mend() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE mends SET revision = revision + 1 WHERE reason = ANY (TG_ARGV);
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER accounts_mend AFTER INSERT ON accounts
    FOR EACH STATEMENT EXECUTE FUNCTION note_mend('unknown_account');
CREATE TRIGGER numbers_mend AFTER INSERT OR UPDATE ON numbers
    FOR EACH STATEMENT EXECUTE FUNCTION note_mend('unknown_account', 'no_rate', 'currency_mismatch');
CREATE TRIGGER payers_mend AFTER INSERT OR UPDATE ON payers
    FOR EACH STATEMENT EXECUTE FUNCTION note_mend('unknown_account', 'currency_mismatch');
CREATE TRIGGER rates_mend AFTER INSERT OR UPDATE ON rates
    FOR EACH STATEMENT EXECUTE FUNCTION note_mend('no_rate', 'currency_mismatch');
CREATE TRIGGER settled_mend AFTER INSERT ON settled
    FOR EACH STATEMENT EXECUTE FUNCTION note_mend('no_rate', 'currency_mismatch', 'unknown_payment');
CREATE TRIGGER sources_mend AFTER UPDATE OF paused, pricing ON sources
    FOR EACH STATEMENT EXECUTE FUNCTION note_mend('source_paused', 'no_rate', 'currency_mismatch');

-- The result of each forced replay: who asked, why, and the counts around it.
CREATE TABLE replays (
    delivery          id PRIMARY KEY,
    source            id NOT NULL,
    event             id,
    outcome           text NOT NULL,
    actor             text NOT NULL,
    reason            text NOT NULL,
    debits_before     integer NOT NULL,
    inbox_rows_before integer NOT NULL,
    debits_after      integer NOT NULL,
    inbox_rows_after  integer NOT NULL,
    -- Of a smoke run's event, which proves nothing about the source's real secret.
    sandbox           boolean NOT NULL,
    replayed_at       timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX replays_by_source ON replays (source, delivery);
