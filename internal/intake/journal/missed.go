package journal

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Place is where an event is in a stored request.
type Place struct {
	Request ident.Request `json:"request"`
	Item    int           `json:"item"`
}

const givenPlaces = `json_to_recordset($1) given (request uuid, item integer)`

// NoteMissed records events that a mapping left unbilled in requests that passed.
func NoteMissed(ctx context.Context, q postgres.Querier, source ident.Source, places []Place) error {
	_, err := q.ExecContext(ctx, `
		INSERT INTO missed_events (request, item, source) SELECT request, item, $2 FROM `+givenPlaces+` ON CONFLICT DO NOTHING`, postgres.Rows(places), source)
	return err
}

// ForgetMissed is for events that a replay has read again.
func ForgetMissed(ctx context.Context, q postgres.Querier, places []Place) error {
	_, err := q.ExecContext(ctx, `DELETE FROM missed_events m USING `+givenPlaces+` WHERE m.request = given.request AND m.item = given.item`, postgres.Rows(places))
	return err
}

// CountMissed counts those that a replay can still reach.
func CountMissed(ctx context.Context, q postgres.Querier, source ident.Source) (int, error) {
	return postgres.Get[int](ctx, q, `
		WITH stored AS MATERIALIZED (SELECT id FROM requests WHERE id = ANY (ARRAY(SELECT request FROM missed_events WHERE source = $1)))
		SELECT count(*) FROM missed_events JOIN stored ON id = request WHERE source = $1`, source)
}
