package journal

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// MintedWith is the condition that a delivery's ID is from the millisecond of a request's, as those are that the request made on arrival.
func MintedWith(delivery, request string) string {
	// The first 13 characters of a uuid spell it.
	stamp := `left(` + request + `::text, 13)`
	return delivery + ` BETWEEN (` + stamp + ` || '-0000-0000-000000000000')::uuid AND (` + stamp + ` || '-ffff-ffff-ffffffffffff')::uuid`
}

var arrivedInRequest = `request = $1::uuid AND ` + MintedWith("id", "$1::uuid")

// MayShareRequest reports that two deliveries were minted in one millisecond, as those of one request are.
func MayShareRequest(a, b ident.Delivery) bool {
	stamp := len(a.Prefix()) + 10
	return a[:min(stamp, len(a))] == b[:min(stamp, len(b))]
}

// FirstDelivery returns the first that a request made, or "".
func FirstDelivery(ctx context.Context, q postgres.Querier, id ident.Request) (ident.Delivery, error) {
	return postgres.Get[ident.Delivery](ctx, q, `SELECT (SELECT id FROM deliveries WHERE `+arrivedInRequest+` ORDER BY id LIMIT 1)`, id)
}

// LastItem is the place of the last event that a request was read as holding when it came.
func LastItem(ctx context.Context, q postgres.Querier, id ident.Request) (int, error) {
	return postgres.Get[int](ctx, q, `SELECT coalesce(max(item), 0) FROM deliveries WHERE `+arrivedInRequest, id)
}

// Claiming is a query for the IDs of the deliveries that made no event under one of the words in an array, although they or their request state it.
// The order holds PostgreSQL to the right indexes, also when a burst of refusals has outrun its statistics.
func Claiming(words string) string {
	stating := func(column string) string {
		return `(SELECT id FROM delivery_rows WHERE ` + column + ` = ANY (` + words + `) AND ` + Unkeyed + ` ORDER BY ` + column + ` OFFSET 0)`
	}
	return stating("provider_event_id") + ` UNION ` + stating("subject_id") + `
		UNION (SELECT id FROM delivery_rows WHERE request = ANY (ARRAY(SELECT id FROM requests WHERE mentions ?| ` + words + `))
			AND event IS NULL AND ` + MintedWith("id", "request") + ` ORDER BY request OFFSET 0)`
}

// Claims returns the newest deliveries of real traffic that Claiming finds, and the conflicts that state one of the words as their version.
func Claims(ctx context.Context, q postgres.Querier, words []string, limit int) ([]Delivery, error) {
	return postgres.Select[Delivery](ctx, q, DeliveriesAmong(`id = ANY (ARRAY(`+Claiming("$1::text[]")+`
		UNION SELECT id FROM delivery_rows WHERE outcome = 'conflict'
			AND differences::jsonb @> ANY (ARRAY(SELECT jsonb_build_array(jsonb_build_object('later', word)) FROM unnest($1::text[]) word))))`)+`
		WHERE origin <> 'smoke' ORDER BY id DESC LIMIT $2`, postgres.Array(words), limit)
}
