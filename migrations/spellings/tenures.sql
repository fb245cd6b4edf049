-- An account's tenures of one number are joined. While two accounts each had a spelling, neither is its owner:
-- its messages are held for staff, and the audit log says why.
CREATE TEMPORARY TABLE claims ON COMMIT DROP AS
SELECT pg_temp.respelled(address)::id AS address, account, range_agg(tstzrange(since, until)) AS owned, max(created_at) AS created_at,
    string_agg(DISTINCT address, ' and ') AS spellings
FROM tenures WHERE address IN (SELECT was FROM respellings UNION ALL SELECT address FROM respellings)
GROUP BY 1, account;

DELETE FROM tenures WHERE address IN (SELECT was FROM respellings UNION ALL SELECT address FROM respellings);

INSERT INTO tenures (address, account, since, until, created_at)
SELECT address, account, lower(alone), upper(alone), created_at
FROM (
    SELECT own.address, own.account, own.created_at, own.owned - coalesce(range_agg(other_span), '{}') AS undisputed
    FROM claims own LEFT JOIN (claims other CROSS JOIN unnest(other.owned) other_span) ON other.address = own.address AND other.account <> own.account
    GROUP BY own.address, own.account, own.created_at, own.owned
) kept, unnest(undisputed) alone;

INSERT INTO audit_log (actor, action, subject, detail)
SELECT 'system', 'number.dispute', address,
    'has no owner for the time when several accounts had it: ' || string_agg(account || ' as ' || spellings, ', ' ORDER BY account)
FROM claims own
WHERE EXISTS (SELECT FROM claims other WHERE other.address = own.address AND other.account <> own.account AND other.owned && own.owned)
GROUP BY address;
