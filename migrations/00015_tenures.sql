-- A number is owned from a time to a time.

-- +goose Up
ALTER TABLE numbers RENAME TO tenures;
-- since is NULL for an owner from the beginning, and until for the present one.
ALTER TABLE tenures DROP CONSTRAINT numbers_pkey, ADD since timestamptz, ADD until timestamptz;

-- Earlier owners are in the audit log, where each removal names one. Times only rise, whatever the clock did.
WITH changes AS (
    SELECT id, action, subject, detail, max(at) OVER by_number AS at, lag(action) OVER by_number AS action_before, lag(at) OVER by_number AS at_before
    FROM audit_log WHERE action IN ('number.add', 'number.remove')
    WINDOW by_number AS (PARTITION BY subject ORDER BY id)
), removals AS (
    SELECT subject AS address, substr(detail, length('from ') + 1) AS account, at AS until,
           lag(at) OVER (PARTITION BY subject ORDER BY id) AS freed_at,
           -- An import records no numbers. The last one before the removal is the latest that it can have come by.
           CASE WHEN action_before = 'number.add' THEN at_before
                ELSE (SELECT max(at) FROM audit_log imports WHERE action = 'accounts.import' AND imports.id < changes.id) END AS added_at
    FROM changes WHERE action = 'number.remove'
), earlier AS (
    SELECT address, account, CASE WHEN freed_at IS NOT NULL THEN greatest(freed_at, added_at) END AS since, until, added_at FROM removals
), present AS (
    UPDATE tenures SET since = greatest(created_at, freed.at)
    FROM (SELECT address, max(until) AS at FROM removals GROUP BY address) freed WHERE tenures.address = freed.address
)
INSERT INTO tenures (address, account, since, until, created_at)
SELECT address, account, since, until, coalesce(added_at, until) FROM earlier
WHERE (since IS NULL OR since < until) AND account IN (SELECT id FROM accounts);

CREATE UNIQUE INDEX tenures_one_present_owner ON tenures (address) WHERE until IS NULL;
CREATE INDEX tenures_by_address ON tenures (address);
-- GiST compares text only with an extension, so the address stands here as a range of its hash alone.
ALTER TABLE tenures
    ADD CONSTRAINT tenures_run_forward CHECK (since < until),
    ADD CONSTRAINT tenures_never_overlap EXCLUDE USING gist (
        int8range(hashtextextended(address, 0), hashtextextended(address, 0), '[]') WITH &&, tstzrange(since, until) WITH &&);

CREATE VIEW numbers AS SELECT address, account, since, created_at FROM tenures WHERE until IS NULL;
