-- How far the erasing of message text has come. Erased events stay, so without this each run would read them all again.

-- +goose Up
CREATE TABLE erased_through (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Every event up to this one has lost its text, or is in erasures_put_off.
    event    id NOT NULL
);
INSERT INTO erased_through (event) VALUES ('');

-- Events that were held, or in use, when their turn came.
CREATE TABLE erasures_put_off (
    event id PRIMARY KEY
);
