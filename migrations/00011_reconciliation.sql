-- Outages, reconciliations with a provider's log, corrections, and the reports of past periods.

-- +goose Up
-- When any server last showed that it could write. It has one row once a server has run.
CREATE TABLE heartbeat (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    beat_at  timestamptz NOT NULL
) WITH (fillfactor = 10);

CREATE TABLE outages (
    id         id PRIMARY KEY,
    started_at timestamptz NOT NULL,
    ended_at   timestamptz NOT NULL,
    dismissed  boolean NOT NULL DEFAULT false
);

CREATE TABLE reconciliations (
    id           id PRIMARY KEY,
    source       id NOT NULL REFERENCES sources,
    namespace    id NOT NULL,
    starts       timestamptz NOT NULL,
    ends         timestamptz NOT NULL,
    file_name    text NOT NULL,
    actor        text NOT NULL,
    summary      json NOT NULL,
    -- Of posting its lost messages: previewing, previewed, posting or done.
    stage        text NOT NULL,
    -- How many lost messages the stage has dealt with, and the position of the last.
    done         integer NOT NULL DEFAULT 0,
    reached      bigint NOT NULL DEFAULT 0,
    -- The sums of the last stage that finished.
    results      json,
    -- Posting tells destinations of the messages.
    notify       boolean NOT NULL DEFAULT false,
    -- The texts of its unposted messages are gone, so they can no longer be posted from it.
    expired      boolean NOT NULL DEFAULT false,
    created_at   timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE reconciliation_rows (
    reconciliation id NOT NULL,
    class          text NOT NULL,
    -- The row's place in the file, or in the list of debits that the file lacks.
    position       bigint NOT NULL,
    message_id     id NOT NULL,
    message        id,
    account        id,
    occurred_at    timestamptz NOT NULL,
    status         text NOT NULL,
    from_address   id NOT NULL,
    to_address     id NOT NULL,
    log_segments   integer NOT NULL,
    our_segments   integer NOT NULL,
    log_amount     amount,
    log_currency   text NOT NULL,
    our_amount     amount,
    our_currency   text NOT NULL,
    note           text NOT NULL,
    -- What a lost message is posted with, until it is.
    facts          json,
    -- What posting a lost message does or did, and its debit.
    result         text NOT NULL DEFAULT '',
    debit          amount,
    debit_currency text NOT NULL DEFAULT '',
    PRIMARY KEY (reconciliation, class, position)
);

-- What the latest reconciled log says of a message. It stands apart from
-- messages so that a large log takes no lock that intake waits for.
CREATE TABLE logged_messages (
    message_id    id NOT NULL,
    namespace     id NOT NULL,
    -- 0 where no log has stated a count.
    segments      integer NOT NULL,
    cost          amount,
    cost_currency text NOT NULL,
    PRIMARY KEY (message_id, namespace)
);

CREATE TABLE corrections (
    id         id PRIMARY KEY,
    filter     json NOT NULL,
    -- Who asked for the preview, and then who confirmed it.
    actor      text NOT NULL,
    reason     text NOT NULL DEFAULT '',
    stage      text NOT NULL,
    -- The debits that the filter matched, and why the preview left some of them alone.
    matched    integer NOT NULL,
    skipped    json NOT NULL DEFAULT '{}',
    done       integer NOT NULL DEFAULT 0,
    reached    bigint NOT NULL DEFAULT 0,
    results    json,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- The matched debits. The preview removes those that need no change, and prices the rest.
CREATE TABLE correction_debits (
    correction id NOT NULL,
    position   bigint NOT NULL,
    debit      id NOT NULL,
    account    id NOT NULL,
    currency   text NOT NULL,
    paid       amount,
    due        amount,
    segments   integer,
    rate       amount,
    adjustment id,
    PRIMARY KEY (correction, position)
);

-- A past period's report as it was first made: costs may be learned later, and must not change it.
CREATE TABLE period_reports (
    starts  timestamptz NOT NULL,
    ends    timestamptz NOT NULL,
    made_by text NOT NULL,
    made_at timestamptz NOT NULL DEFAULT now(),
    lines   json NOT NULL,
    PRIMARY KEY (starts, ends)
);
CREATE TRIGGER period_reports_only_grow BEFORE UPDATE OR DELETE OR TRUNCATE ON period_reports
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
