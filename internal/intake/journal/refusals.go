package journal

import (
	"context"
	"strconv"

	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// OpenRefusal is the SQL condition that the delivery d was refused, that nothing has made up for it, and that nobody has reviewed it.
const OpenRefusal = `(starts_with(d.outcome, 'rejected_') AND d.origin = 'provider' AND d.reviewed_at IS NULL
	AND NOT EXISTS (SELECT FROM requests WHERE id = d.request AND d.item IS NULL AND NOT refused)
	AND NOT EXISTS (
		SELECT FROM events WHERE provider_event_id = d.provider_event_id AND namespace = (SELECT namespace FROM sources WHERE name = d.source)))`

// ArrivedIn is the SQL condition that the delivery d is one that the request r made on arrival.
// Both were minted in the same millisecond, which the first 13 characters of a uuid spell.
const ArrivedIn = `d.request = r.id
	AND d.id BETWEEN (left(r.id::text, 13) || '-0000-0000-000000000000')::uuid AND (left(r.id::text, 13) || '-ffff-ffff-ffffffffffff')::uuid`

// MayShareRequest reports that two deliveries were minted in one millisecond, as those of one request are.
func MayShareRequest(a, b ident.Delivery) bool {
	stamp := len(a.Prefix()) + 10
	return a[:min(stamp, len(a))] == b[:min(stamp, len(b))]
}

// keylessOf joins those deliveries d of the request r that made no event. The offset keeps PostgreSQL from reading all deliveries first.
const keylessOf = `LATERAL (SELECT id FROM delivery_rows d WHERE ` + ArrivedIn + ` AND event IS NULL OFFSET 0) d`

// Claiming is a query for the IDs of the deliveries that made no event under one of the words in an array, although they or their request state it.
// The order holds PostgreSQL to the right indexes, also when a burst of refusals has outrun its statistics.
func Claiming(words string) string {
	stating := func(column string) string {
		return `SELECT d.id FROM unnest(` + words + `) word, LATERAL (
			SELECT id FROM delivery_rows WHERE ` + column + ` BETWEEN word AND word AND ` + Unkeyed + ` ORDER BY ` + column + ` OFFSET 0) d`
	}
	return stating("provider_event_id") + ` UNION ` + stating("subject_id") + `
		UNION SELECT d.id FROM requests r, ` + keylessOf + ` WHERE r.mentions ?| ` + words
}

// Claims returns the newest deliveries of real traffic that Claiming finds, and the conflicts that state one of the words as their version.
func Claims(ctx context.Context, q postgres.Querier, words []string, limit int) ([]Delivery, error) {
	return postgres.Select[Delivery](ctx, q, DeliveriesAmong(`id = ANY (ARRAY(`+Claiming("$1::text[]")+`
		UNION SELECT id FROM delivery_rows WHERE outcome = 'conflict'
			AND differences::jsonb @> ANY (ARRAY(SELECT jsonb_build_array(jsonb_build_object('later', word)) FROM unnest($1::text[]) word))))`)+`
		WHERE origin <> 'smoke' ORDER BY id DESC LIMIT $2`, postgres.Array(words), limit)
}

const (
	// MaxRecoverableCounted bounds Recoverable, as anyone can send refused requests.
	MaxRecoverableCounted = 1000
	// A wrong secret refuses more than this. So few, among requests that pass, are strangers'.
	mostStrays = 4
)

// Refusing is the SQL condition that a source has refused the signatures of more than a few strays since it last accepted an event.
func Refusing(source string) string {
	return `(SELECT count(*) > ` + strconv.Itoa(mostStrays) + ` FROM (
			` + selectDeliveries + ` WHERE source = ANY (ARRAY[` + source + `::text]) AND outcome = 'rejected_signature' AND origin = 'provider'
			ORDER BY source DESC, id DESC LIMIT ` + strconv.Itoa(mostStrays+1) + `) d
		WHERE received_at > coalesce((` + lastAccepted(source) + `), '-infinity') AND ` + OpenRefusal + `)`
}

// Recoverable counts a source's latest open refusals of a signature that a replay might recover: those that
// none has tried under the present settings, unless they are a few strays and those settings have worked since.
func Recoverable(ctx context.Context, q postgres.Querier, name ident.Source, publicURL string) (int, error) {
	shown, err := clock.Look(ctx, q)
	if err != nil {
		return 0, err
	}
	return postgres.Get[int](ctx, q, `
		WITH latest AS MATERIALIZED (
			SELECT d.id, d.source, d.origin, d.outcome, d.provider_event_id, d.request, d.item, d.reviewed_at, d.received_at,
				settings_changed_at - make_interval(secs => $5) AS settings_changed_at
			FROM sources, unnest('{provider,replay}'::text[]) each_origin, LATERAL (
				`+selectDeliveries+` WHERE source = ANY (ARRAY[name]) AND outcome = 'rejected_signature' AND origin = each_origin
				ORDER BY source DESC, id DESC LIMIT $2) d
			WHERE name = $1
		)
		SELECT CASE WHEN count(*) <= $4 AND bool_and(d.received_at > settings_changed_at AND r.public_url = $3)
			AND max(d.received_at) < (`+lastAccepted("$1")+`) THEN 0 ELSE count(*) END
		FROM latest d JOIN requests r ON r.id = d.request
		WHERE `+OpenRefusal+` AND d.request NOT IN (SELECT request FROM latest WHERE origin = 'replay' AND received_at > settings_changed_at)`,
		name, MaxRecoverableCounted, publicURL, mostStrays, shown.Ahead.Seconds())
}
