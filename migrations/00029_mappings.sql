-- Custom sources: how each is read, and how it was read before.

-- +goose Up
ALTER TABLE sources ADD mapping text NOT NULL DEFAULT '',
    ADD CONSTRAINT sources_custom_has_mapping CHECK ((provider = 'custom') = (mapping <> ''));

CREATE TABLE mapping_revisions (
    source   id NOT NULL REFERENCES sources,
    number   integer NOT NULL,
    mapping  text NOT NULL,
    -- Events that the mapping before had missed in requests that passed.
    missed   integer NOT NULL,
    actor    text NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (source, number)
);

-- Those events, until a replay has read them again.
CREATE TABLE missed_events (
    request id NOT NULL,
    item    integer NOT NULL,
    source  id NOT NULL,
    PRIMARY KEY (request, item)
);
