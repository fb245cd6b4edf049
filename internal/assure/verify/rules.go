package verify

// Rule names what a finding breaks.
type Rule string

// The rules.
const (
	RuleGuard          Rule = "constraint"
	RuleBalance        Rule = "balance"
	RuleRunningBalance Rule = "running_balance"
	RuleDebit          Rule = "debit"
	RuleMessage        Rule = "message"
	RulePayment        Rule = "payment"
	RuleReservation    Rule = "reservation"
	RuleEntry          Rule = "entry"
	RulePeriod         Rule = "period"
	RuleEvent          Rule = "event"
	RuleKey            Rule = "key"
	RuleIncident       Rule = "incident"
)

// rule is a Rule, or a part of one.
type rule struct {
	name Rule
	// breaches gives a (subject, account, detail) for every row that breaks it.
	breaches string
	// recheckCopies is set if breaches joins a copy (copies.go), and then breaches also gives an id.
	// It defines the same copies as CTEs, for only the suspects in $1.
	recheckCopies string
}

// An extra entry is consistent in itself, so it breaks none of these. Its incident is the finding.
var rules = []rule{
	{name: RuleBalance, breaches: `
		SELECT coalesce(a.id, e.account), a.id, CASE
			WHEN a.id IS NULL THEN 'The ledger has entries for this account, which does not exist.'
			ELSE format('The balance is %s, and the entries add up to %s.', trim_scale(a.balance), trim_scale(coalesce(e.sum, 0))) END
		FROM accounts a FULL JOIN (SELECT account, sum(amount) FROM entries GROUP BY account) e ON e.account = a.id
		WHERE a.balance IS DISTINCT FROM coalesce(e.sum, 0)`},

	// Each entry is compared with the one before it, so one bad row is not blamed on all that follow.
	{name: RuleRunningBalance, breaches: `
		SELECT shown_id('ent', id), account, format('The balance after it is %s, and %s before it with its amount of %s makes %s.',
			trim_scale(balance_after), trim_scale(before), trim_scale(amount), trim_scale(before + amount))
		FROM (SELECT id, account, amount, balance_after,
			coalesce(lag(balance_after) OVER (PARTITION BY account ORDER BY posted_at), 0) AS before FROM entries) running
		WHERE balance_after <> before + amount`},

	{name: RuleDebit, recheckCopies: seenMessages(`ARRAY(SELECT message FROM entries WHERE id = ANY ($1))`), breaches: suspects(`e.id`, `shown_id('ent', e.id), e.account`, `
		WHEN m.id IS NULL THEN format('Its message %s has no inbox row.', shown_id('msg', e.message))
		WHEN m.account <> e.account THEN format('Its message %s belongs to the account %s.', shown_id('msg', m.id), m.account)
		WHEN m.billing <> 'debited' THEN format('Its message %s is marked %s, not debited.', shown_id('msg', m.id), m.billing)`,
		`entries e LEFT JOIN seen_messages m ON m.id = e.message WHERE e.kind = 'debit'`)},

	{name: RuleMessage, recheckCopies: seenMessages(`$1`) + `, ` + seenThreads, breaches: suspects(`m.id`, `shown_id('msg', m.id), m.account`, `
		WHEN m.billing = 'debited' AND (e.id IS NULL OR e.kind <> 'debit' OR e.message IS DISTINCT FROM m.id)
			THEN 'It is marked debited, and the ledger lacks the debit that it names.'
		WHEN m.billing = 'debited' AND m.price IS DISTINCT FROM -e.amount
			THEN format('Its price is %s, and its debit %s took %s.', trim_scale(m.price), shown_id('ent', e.id), trim_scale(-e.amount))
		WHEN m.billing = 'debited' AND e.event IS DISTINCT FROM m.event
			THEN format('It names %s as the event billed, and its debit %s names %s.', shown_id('evt', m.event), shown_id('ent', e.id), shown_id('evt', e.event))
		WHEN m.debited_at IS DISTINCT FROM e.posted_at AND m.billing = 'debited'
			THEN format('It gives another time for its debit %s than the ledger does.', shown_id('ent', e.id))
		WHEN m.billing <> 'debited' AND m.entry IS NOT NULL THEN format('It is marked %s, and names the entry %s.', m.billing, shown_id('ent', m.entry))
		WHEN m.billing = 'free' AND m.price IS DISTINCT FROM 0 THEN format('It is marked free, and its price is %s.', trim_scale(m.price))
		WHEN t.id IS NULL THEN format('Its thread %s does not exist.', shown_id('thr', m.thread))
		WHEN t.account <> m.account THEN format('Its thread %s belongs to the account %s.', shown_id('thr', t.id), t.account)`,
		`seen_messages m LEFT JOIN entries e ON e.id = m.entry LEFT JOIN seen_threads t ON t.id = m.thread`)},

	{name: RulePayment, breaches: breaches(`p.id, p.account`, `
		WHEN e.payment IS DISTINCT FROM p.id THEN format('The ledger lacks its entry %s.', shown_id('ent', p.entry))
		WHEN p.amount <> stated THEN format('Its amount is %s, and its payment''s worth was computed from %s.', trim_scale(p.amount), trim_scale(stated))`, `
		payments p LEFT JOIN entries e ON e.id = p.entry LEFT JOIN payments whole ON whole.id = p.part_of,
		LATERAL (SELECT coalesce(whole.story -> 'parts' -> p.payment_id ->> 'amount', p.story ->> 'paid')::numeric AS stated) story
		WHERE p.entry IS NOT NULL`) + ` UNION ALL ` + paymentWorths},

	{name: RuleReservation, breaches: reservedTotals},
	{name: RuleReservation, recheckCopies: seenMessages(`ARRAY(SELECT message FROM reservations WHERE id = ANY ($1))`), breaches: settledReservations},
	{name: RuleReservation, recheckCopies: seenMessages(`$1`), breaches: reservedMessages},

	{name: RuleEntry, recheckCopies: seenEvents(`ARRAY(SELECT event FROM entries WHERE id = ANY ($1))`), breaches: suspects(`e.id`, `shown_id('ent', e.id), e.account`, `
		WHEN e.currency <> a.currency THEN format('It is in %s, and its account is in %s.', e.currency, a.currency)
		WHEN e.event IS NOT NULL AND ev.id IS NULL THEN format('Its event %s does not exist.', shown_id('evt', e.event))
		WHEN e.payment IS NOT NULL AND p.id IS NULL THEN format('Its payment %s does not exist.', e.payment)`,
		`entries e LEFT JOIN accounts a ON a.id = e.account LEFT JOIN seen_events ev ON ev.id = e.event LEFT JOIN payments p ON p.id = e.payment`)},
	{name: RuleEntry, breaches: breaches(`shown_id('ent', e.id), e.account`, `
		WHEN original.id IS NULL THEN format('The entry %s that it is linked to does not exist.', shown_id('ent', e.linked))
		WHEN original.account <> e.account AND e.purpose <> 'payment' THEN format('The entry %s that it is linked to is in the account %s.', shown_id('ent', e.linked), original.account)
		WHEN e.kind = 'refund' AND count(*) FILTER (WHERE e.kind = 'refund') OVER (PARTITION BY e.linked) > 1
			THEN format('The entry %s was refunded more than once.', shown_id('ent', e.linked))`,
		`entries e LEFT JOIN entries original ON original.id = e.linked WHERE e.linked IS NOT NULL`)},

	{name: RulePeriod, breaches: closedPeriods + ` UNION ALL ` + entriesAhead},

	{name: RuleEvent, recheckCopies: seenEvents(`$1`) + `, ` + seenMessages(`ARRAY(SELECT message FROM seen_events)`), breaches: suspects(`ev.id`, `shown_id('evt', ev.id), coalesce(m.account, p.account)`, `
		WHEN ev.state = 'applied' AND m.id IS NULL AND p.id IS NULL THEN 'It is marked applied, and has neither an inbox row nor a payment.'
		WHEN ev.state = 'held' AND h.event IS NULL THEN 'It is marked held, and no worker would retry it.'
		WHEN ev.state <> 'applied' OR m.billing IS DISTINCT FROM 'unpriced' THEN NULL
		WHEN ev.due AND coalesce(ev.channel, m.channel) = m.channel THEN format('It is billable, and its message %s was never priced.', shown_id('msg', m.id))`,
		`seen_events ev LEFT JOIN seen_messages m ON m.id = ev.message LEFT JOIN payments p ON p.id = ev.payment LEFT JOIN holds h ON h.event = ev.id`)},

	// Rows that each have a debit make an incident instead.
	{name: RuleKey, breaches: `
		SELECT shown_id('evt', max(id)), NULL, format('The event ID %s is stored %s times in the namespace %s.', provider_event_id, count(*), namespace)
		FROM repeated_events GROUP BY provider_event_id, namespace HAVING count(*) > 1
		UNION
		SELECT shown_id('msg', max(id)), max(account), format('The message ID %s has %s inbox rows.', message_id, count(*))
		FROM repeated_messages GROUP BY message_id, GROUPING SETS ((namespace), (thread, direction)) HAVING count(*) > greatest(count(entry), 1)`},
}

// A worth may be off by the rounding of its tax, its shipping and a conversion, each under one smallest unit.
var paymentWorths = breaches(`p.id, p.account`, `
	WHEN elsewhere IS NOT NULL THEN format('The account %s still has credit from it.', elsewhere)
	WHEN credited <> (p.figures -> 'posted' ->> 'credit')::numeric
		THEN format('Its entries add up to %s, and its recorded credit is %s.', trim_scale(credited), p.figures -> 'posted' ->> 'credit')
	WHEN p.review <> '' THEN NULL
	WHEN credited <> f.worth THEN format('It is worth %s, and its entries add up to %s.', trim_scale(f.worth), trim_scale(credited))
	WHEN f.due_to IS NULL OR f.paid = 0 OR p.story::text LIKE '%"settled"%' THEN NULL
	WHEN abs(f.worth - greatest(f.paid - f.tax - f.shipping, 0) * greatest(f.paid - f.refunded - f.disputed, 0) / f.paid)
		> CASE WHEN f.paid = trunc(f.paid) AND f.worth = trunc(f.worth) THEN 2 ELSE 0.02 END
		THEN format('Its worth of %s does not follow from %s paid.', trim_scale(f.worth), trim_scale(f.paid))`, `
	payments p LEFT JOIN (
		SELECT whole.id, sum(sum) FILTER (WHERE sums.account = whole.account) AS own,
			min(sums.account) FILTER (WHERE sums.account <> whole.account AND sum <> 0) AS elsewhere
		FROM (SELECT payment_entries.payment, account, sum(amount) FROM payment_entries JOIN entries ON id = entry GROUP BY 1, 2) sums
		JOIN payments whole ON whole.id = sums.payment GROUP BY whole.id
	) entered ON entered.id = p.id,
	json_to_record(p.figures) f (paid numeric, tax numeric, shipping numeric, refunded numeric, disputed numeric, worth numeric, due_to text),
	LATERAL (SELECT coalesce(own, 0) AS credited) posted WHERE p.kind = 'succeeded'`)

// breaches selects the rows for which one of the cases gives a sentence.
func breaches(subjectAndAccount, cases, from string) string {
	return `SELECT subject, account, detail FROM (SELECT ` + subjectAndAccount + `, CASE ` + cases + ` END FROM ` + from + `)
		checked (subject, account, detail) WHERE detail IS NOT NULL`
}

// suspects is breaches with the ID of each row.
func suspects(id, subjectAndAccount, cases, from string) string {
	return `SELECT id, subject, account, detail FROM (SELECT ` + id + `, ` + subjectAndAccount + `, CASE ` + cases + ` END FROM ` + from + `)
		checked (id, subject, account, detail) WHERE detail IS NOT NULL`
}
