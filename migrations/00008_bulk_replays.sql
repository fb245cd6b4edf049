-- Replays of a whole filter.

-- +goose Up
CREATE TABLE bulk_replays (
    id            id PRIMARY KEY,
    state         text NOT NULL CHECK (state IN ('previewing', 'ready', 'running', 'cancelling', 'cancelled', 'finished')),
    -- The filter. NULL and empty match everything.
    source        id,
    outcome       text NOT NULL,
    origin        text NOT NULL,
    event         id,
    from_time     timestamptz,
    to_time       timestamptz,
    -- NULL until the selection is fixed.
    selected      integer,
    -- How many deliveries the preview, and then the replay, has been through.
    done          integer NOT NULL DEFAULT 0,
    preview       json NOT NULL DEFAULT '{}',
    report        json NOT NULL DEFAULT '{}',
    -- Set while a step is under way. Whoever finds it set knows that the step may have committed.
    step_begun_at timestamptz,
    -- Why the replay ended or is waiting, where nobody asked it to.
    problem       text NOT NULL DEFAULT '',
    actor         text NOT NULL,
    reason        text NOT NULL DEFAULT '',
    created_at    timestamptz NOT NULL,
    previewed_at  timestamptz,
    started_at    timestamptz,
    ended_at      timestamptz
);

-- The selection, oldest first. It is removed once the replay has ended.
CREATE TABLE bulk_replay_steps (
    replay     id NOT NULL REFERENCES bulk_replays ON DELETE CASCADE,
    -- How many deliveries come before this step.
    place      integer NOT NULL,
    deliveries text[] NOT NULL,
    PRIMARY KEY (replay, place)
);

-- The events, messages and payments that a preview has counted as new, so that a later step does not count them again.
CREATE TABLE bulk_replay_keys (
    replay id NOT NULL REFERENCES bulk_replays ON DELETE CASCADE,
    key    id NOT NULL,
    PRIMARY KEY (replay, key)
);
