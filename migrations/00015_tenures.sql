-- A number is owned from a time to a time.

-- +goose Up
ALTER TABLE numbers RENAME TO tenures;
-- since is NULL for an owner from the beginning, and until for the present one.
ALTER TABLE tenures DROP CONSTRAINT numbers_pkey, ADD since timestamptz, ADD until timestamptz;
CREATE UNIQUE INDEX tenures_one_present_owner ON tenures (address) WHERE until IS NULL;
CREATE INDEX tenures_by_address ON tenures (address);

CREATE VIEW numbers AS SELECT address, account, since, created_at FROM tenures WHERE until IS NULL;
