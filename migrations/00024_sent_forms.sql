-- What keeps each of the console's forms to one action, on any server.

-- +goose Up
CREATE TABLE sent_forms (
    -- A digest of the form as it was sent.
    key        bytea PRIMARY KEY,
    -- Set on a form with no token, which is a repeat only until this user sends another.
    last_of    id,
    -- Encrypted under the form itself. NULL while the action is under way.
    reply      bytea,
    expires_at timestamptz NOT NULL
);
