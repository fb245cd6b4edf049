package verify

// reservedTotals compares what each account has set aside with its reservations.
const reservedTotals = `
	SELECT account, account, format('Its reserved total is %s, and its open reservations add up to %s.', trim_scale(coalesce(t.amount, 0)), trim_scale(coalesce(open.sum, 0)))
	FROM reserved_totals t FULL JOIN (
		SELECT account, sum(r.amount) FROM reservations r LEFT JOIN reserved_totals t USING (account)
		WHERE state = 'open' AND expires_at > coalesce(as_of, '-infinity') GROUP BY account) open USING (account)
	WHERE coalesce(t.amount, 0) <> coalesce(open.sum, 0)`

var settledReservations = suspects(`r.id`, `r.id, r.account`, `
	WHEN r.currency IS DISTINCT FROM a.currency THEN format('It is in %s, and its account is not.', r.currency)
	WHEN r.state = 'settled' AND (m.reservation IS DISTINCT FROM r.id OR m.billing IN ('unpriced', 'awaiting_terms'))
		THEN 'It is marked settled, and no message was billed for it.'`,
	`reservations r LEFT JOIN accounts a ON a.id = r.account LEFT JOIN seen_messages m ON m.id = r.message`)

// At some time, a message's net price must have equalled its quote, or one part's share of it. It need not be the first price or
// the last: a late link corrects a debit to the quote, and finance or a provider may change it again.
// The condition on kind is always true, but lets a recheck use the two partial indexes.
var reservedMessages = suspects(`m.id`, `shown_id('msg', m.id), m.account`, `
	WHEN r.id IS NULL THEN format('Its reservation %s does not exist.', m.reservation)
	WHEN r.account <> m.account THEN format('Its reservation %s belongs to the account %s.', r.id, r.account)
	WHEN m.billing IN ('unpriced', 'awaiting_terms') THEN NULL
	WHEN r.state <> 'settled' THEN format('It was billed, and its reservation %s is still marked %s.', r.id, r.state)
	WHEN m.billing = 'free' AND r.amount > 0 AND m.free IS NULL THEN format('It cost nothing, and its reservation %s quoted %s.', r.id, trim_scale(r.amount))
	WHEN m.billing = 'debited' AND NOT (r.amount = ANY (paid.nets) OR 0 = ANY (paid.nets) OR (r.amount / r.segments = ANY (paid.nets) AND EXISTS (
		SELECT FROM mapping_revisions WHERE source = m.source AND mapping::json ->> 'by_part' = 'true')))
		THEN format('It was debited %s, and its reservation %s quoted %s.', trim_scale(m.price), r.id, trim_scale(r.amount))`, `
	seen_messages m LEFT JOIN reservations r ON r.id = m.reservation LEFT JOIN (
		SELECT message, array_agg(net) AS nets FROM (
			SELECT message, -sum(amount) OVER (PARTITION BY message ORDER BY posted_at) AS net FROM entries
			WHERE message IN (SELECT id FROM seen_messages WHERE reservation IS NOT NULL) AND (kind = 'debit' OR kind <> 'debit')) running GROUP BY message
	) paid ON paid.message = m.id WHERE m.reservation IS NOT NULL`)
