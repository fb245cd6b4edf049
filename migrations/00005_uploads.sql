-- Files between their preview and their confirmation, which another server may answer.

-- +goose Up
CREATE TABLE uploads (
    id         id PRIMARY KEY,
    actor      text NOT NULL,
    name       text NOT NULL,
    size       bigint NOT NULL,
    expires_at timestamptz NOT NULL
);

-- In pieces, so that no process holds a whole file in memory.
CREATE TABLE upload_chunks (
    upload id NOT NULL REFERENCES uploads ON DELETE CASCADE,
    start  bigint NOT NULL,
    data   bytea NOT NULL,
    PRIMARY KEY (upload, start)
);
