-- Users, their sessions and one-time links, and API keys. Every token is kept as its SHA-256 alone.

-- +goose Up
CREATE TABLE users (
    id            id PRIMARY KEY,
    -- In lower case.
    email         id NOT NULL CONSTRAINT users_email UNIQUE,
    roles         text[] NOT NULL CONSTRAINT users_are_staff
        CHECK (roles <> '{}' AND roles <@ '{support,finance,operator,admin}'),
    -- Empty until an invited user chooses a password.
    password_hash text NOT NULL,
    disabled      boolean NOT NULL DEFAULT false,
    signed_in_at  timestamptz,
    created_at    timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE sessions (
    token_hash bytea PRIMARY KEY,
    user_id    id NOT NULL REFERENCES users,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sessions_by_user ON sessions (user_id);

CREATE TABLE password_links (
    token_hash bytea PRIMARY KEY,
    -- NULL on a link that sets up the first admin.
    user_id    id REFERENCES users,
    expires_at timestamptz NOT NULL
);

CREATE TABLE sign_in_attempts (
    -- A digest, since people sometimes type their password into the email field.
    bucket    bytea PRIMARY KEY,
    attempts  integer NOT NULL,
    resets_at timestamptz NOT NULL
);
CREATE INDEX sign_in_attempts_by_reset ON sign_in_attempts (resets_at);

CREATE TABLE api_keys (
    id         id PRIMARY KEY,
    name       text NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    -- The key's last characters, to recognise it by.
    hint       text NOT NULL,
    roles      text[] NOT NULL,
    account    id CONSTRAINT api_keys_account REFERENCES accounts,
    disabled   boolean NOT NULL DEFAULT false,
    used_at    timestamptz,
    created_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT api_keys_are_staff_or_customer CHECK (CASE
        WHEN account IS NULL THEN roles <> '{}' AND roles <@ '{support,finance,operator,admin}'
        ELSE roles = '{customer}' END)
);
