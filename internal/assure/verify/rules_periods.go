package verify

// An entry that came into a period after its close is in no report, as the next period opens with it.
const closedPeriods = `
	SELECT account, account, format('The period from %s to %s was closed with its balance changed by %s, and its entries in that period add up to %s.',
		starts, ends, trim_scale(coalesce(reported, 0)), trim_scale(coalesce(posted, 0)))
	FROM (
		SELECT starts, ends, line ->> 'account' AS account, (line ->> 'closing')::numeric - (line ->> 'opening')::numeric AS reported
		FROM period_reports, json_array_elements(lines) line
	) kept FULL JOIN (
		SELECT starts, ends, account::text, posted FROM period_reports, LATERAL (
			SELECT account, sum(amount) AS posted FROM entries
			WHERE posted_at >= starts AND posted_at < ends AND account NOT IN (SELECT id FROM accounts WHERE sandbox) GROUP BY account) sums
	) found USING (starts, ends, account)
	WHERE coalesce(reported, 0) <> coalesce(posted, 0)`

// An hour is more than the clocks of servers that work together may differ by.
const entriesAhead = `
	SELECT id, id, format('Its entries are dated up to %s, as a clock was wrong. Until that time, its new entries are dated just after it.', last_posted_at)
	FROM accounts WHERE last_posted_at > current_setting('hookledger.now')::timestamptz + interval '1 hour'`
