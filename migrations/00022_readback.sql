-- Reading a provider's messages back through its API.

-- +goose Up
CREATE TABLE readback_keys (
    source   id PRIMARY KEY REFERENCES sources,
    account  text NOT NULL,
    key      text NOT NULL,
    sealed   bytea NOT NULL,
    -- Empty for the provider's usual host.
    url      text NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE readbacks (
    source        id PRIMARY KEY REFERENCES readback_keys ON DELETE CASCADE,
    -- The key that the rest is about.
    account       text NOT NULL,
    key_saved_at  timestamptz NOT NULL,
    -- Messages sent between these have been read, or have a window.
    since         timestamptz NOT NULL,
    through       timestamptz NOT NULL,
    -- When the earliest message was sent that a webhook told of too.
    earliest      timestamptz,
    -- A pass is under way, and whether a person asked for it.
    reading       boolean NOT NULL DEFAULT false,
    asked         boolean NOT NULL DEFAULT false,
    -- When it gets its next job. A running job keeps moving this on, so a dead one is replaced.
    next_at       timestamptz NOT NULL DEFAULT now(),
    -- What the provider's Retry-After allows.
    not_before    timestamptz NOT NULL DEFAULT now(),
    read_at       timestamptz,
    -- The tries that have failed in a row, and the last one's cause.
    failures      integer NOT NULL DEFAULT 0,
    problem       text NOT NULL DEFAULT '',
    -- The problem needs a person.
    alarming      boolean NOT NULL DEFAULT false,
    corrected     bigint NOT NULL DEFAULT 0,
    -- The last message that could not be read, and the windows that had any.
    odd_message   text NOT NULL DEFAULT '',
    odd_windows   tstzmultirange NOT NULL DEFAULT '{}',
    -- The newest reconciliation of its findings.
    listed_in     id
);

-- The spans of time that are still to be read, or read again.
CREATE TABLE readback_windows (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source    id NOT NULL REFERENCES readbacks ON DELETE CASCADE,
    starts    timestamptz NOT NULL,
    ends      timestamptz NOT NULL,
    asked     boolean NOT NULL DEFAULT false,
    reads     integer NOT NULL DEFAULT 0,
    due_at    timestamptz NOT NULL DEFAULT now(),
    -- The page that comes next, and the span of the messages so far that had no price yet.
    next_page text NOT NULL DEFAULT '',
    unpriced  tstzrange NOT NULL DEFAULT 'empty'
);
CREATE INDEX readback_windows_due ON readback_windows (source, due_at);

-- The messages that wait for finance.
CREATE TABLE readback_findings (
    source      id NOT NULL REFERENCES readbacks ON DELETE CASCADE,
    message_id  id NOT NULL,
    occurred_at timestamptz NOT NULL,
    lost        boolean NOT NULL,
    -- NULL once its reconciliation is over. The row stays, so that reading again does not list it again.
    facts       json,
    listed_in   id,
    PRIMARY KEY (source, message_id)
);

-- Whoever hears of a silent source hears of one that cannot be read back.
UPDATE destinations SET types = types || '{source.readback_failing}' WHERE 'source.silent' = ANY (types);
