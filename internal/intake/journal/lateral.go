package journal

// OpenRefusal is the SQL condition that the delivery d was refused, that nothing has made up for it, and that nobody has reviewed it.
const OpenRefusal = `(starts_with(d.outcome, 'rejected_') AND d.origin = 'provider' AND d.reviewed_at IS NULL
	AND NOT EXISTS (SELECT FROM requests WHERE id = d.request AND d.item IS NULL AND NOT refused)
	AND NOT EXISTS (
		SELECT FROM events WHERE provider_event_id = d.provider_event_id AND namespace = (SELECT namespace FROM sources WHERE name = d.source)))`

// arrivedIn is the SQL condition that the delivery d is one that the request r made on arrival.
// Both were minted in the same millisecond, which the first 13 characters of a uuid spell.
const arrivedIn = `d.request = r.id
	AND d.id BETWEEN (left(r.id::text, 13) || '-0000-0000-000000000000')::uuid AND (left(r.id::text, 13) || '-ffff-ffff-ffffffffffff')::uuid`

// keylessOf joins those deliveries d of the request r that made no event. The offset keeps PostgreSQL from reading all deliveries first.
const keylessOf = `LATERAL (SELECT id FROM delivery_rows d WHERE ` + arrivedIn + ` AND event IS NULL OFFSET 0) d`
