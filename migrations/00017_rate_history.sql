-- A rate can name a country, and one that is removed still prices its past.

-- +goose Up
ALTER TABLE rates
    -- An ISO 3166-1 code. The prefix is then its calling code, by which intake finds it.
    ADD country id NOT NULL DEFAULT '',
    -- A rate applies until its corridor's next one starts, or until it is removed.
    ADD removed timestamptz,
    ADD CONSTRAINT rates_country_under_its_code CHECK (country = '' OR prefix <> ''),
    DROP CONSTRAINT rates_corridor,
    ADD CONSTRAINT rates_corridor UNIQUE NULLS NOT DISTINCT (account, prefix, country, direction, channel, category, currency, starts);
