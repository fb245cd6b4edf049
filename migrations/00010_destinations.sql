-- Destinations, and the notifications that are queued for them.

-- +goose Up
CREATE TABLE destinations (
    id              id PRIMARY KEY,
    name            text NOT NULL,
    -- NULL is staff's: it hears of every account, and sees the providers' IDs.
    account         id REFERENCES accounts,
    format          text NOT NULL CHECK (format IN ('standard', 'slack')),
    types           text[] NOT NULL,
    -- A URL can hold a credential, so url is only the part that is safe to show.
    url             text NOT NULL,
    sealed_url      bytea NOT NULL,
    sealed_secret   bytea NOT NULL,
    -- The secret before the last rotation, which signs beside the new one for a while.
    sealed_previous bytea,
    previous_until  timestamptz,
    disabled        boolean NOT NULL DEFAULT false,
    -- Attempts that have failed since the last that succeeded.
    failures        integer NOT NULL DEFAULT 0,
    failing_since   timestamptz,
    last_problem    text NOT NULL DEFAULT '',
    last_sent_at    timestamptz,
    -- One job at a time sends to a destination: the one that holds the lease.
    lease           id,
    -- No new job starts before this: the end of the lease, or of a failing destination's rest.
    free_at         timestamptz NOT NULL DEFAULT now(),
    created_at      timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT destinations_slack_is_for_staff CHECK (format = 'standard' OR account IS NULL)
) WITH (fillfactor = 50);
CREATE INDEX destinations_by_account ON destinations (coalesce(account, ''));

-- Intake writes this table, so it has no foreign keys.
CREATE TABLE notifications (
    -- The webhook-id of every attempt.
    id          id PRIMARY KEY,
    destination id NOT NULL,
    type        text NOT NULL,
    event       id,
    occurred_at timestamptz NOT NULL,
    data        json NOT NULL,
    -- Set while data holds a message's text, which retention may erase.
    has_text    boolean NOT NULL,
    -- waiting, sent or failed.
    state       text NOT NULL DEFAULT 'waiting',
    due_at      timestamptz NOT NULL DEFAULT now(),
    -- Attempts since it was queued or resent: its place in the back-off.
    tries       integer NOT NULL DEFAULT 0,
    -- The latest attempts, oldest first.
    attempts    jsonb NOT NULL DEFAULT '[]'
);
CREATE INDEX notifications_due ON notifications (destination, due_at) WHERE state = 'waiting';
CREATE INDEX notifications_by_destination ON notifications (destination, id);
CREATE INDEX notifications_failed ON notifications (destination, id) WHERE state = 'failed';
CREATE INDEX notifications_by_event ON notifications (event) WHERE event IS NOT NULL;
CREATE INDEX notifications_with_text ON notifications (id) WHERE has_text;

-- One row for each trouble that staff have been told of and that has not yet passed.
CREATE TABLE alert_episodes (
    type     text NOT NULL,
    source   id NOT NULL,
    began_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (type, source)
);
