package migrations

import (
	"context"
	"database/sql"

	"github.com/pressly/goose/v3"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/mention"
)

// mentionsMigration lets search find what is in the refused and dropped requests that are stored already.
func mentionsMigration(number int64) *goose.Migration {
	return goose.NewGoMigration(number, &goose.GoFunc{RunTx: noteMentions}, nil)
}

type storedRequest struct {
	ID, Target string
	Body       []byte
	Keyed      postgres.JSON[[]string]
}

func noteMentions(ctx context.Context, tx *sql.Tx) error {
	if _, err := tx.ExecContext(ctx, `
		DECLARE unkeyed CURSOR FOR SELECT id, target, body, (
			SELECT json_agg(word) FROM deliveries, unnest(ARRAY[provider_event_id, subject_id]) word
			WHERE deliveries.id BETWEEN 'dlv_' || substr(requests.id, 5, 10) AND 'dlv_' || substr(requests.id, 5, 10) || '~'
				AND request = requests.id AND event IS NOT NULL) AS keyed
		FROM requests WHERE id IN (SELECT request FROM deliveries WHERE outcome NOT IN ('accepted', 'duplicate', 'held') AND event IS NULL)`); err != nil {
		return err
	}
	for {
		// A body may have 4 MiB.
		requests, err := fetch[storedRequest](ctx, tx, "unkeyed", 25)
		if err != nil {
			return err
		}
		if len(requests) == 0 {
			_, err := tx.ExecContext(ctx, `CLOSE unkeyed`)
			return err
		}
		found := map[string][]string{}
		for _, request := range requests {
			found[request.ID] = mention.In(request.Target, request.Body, request.Keyed.V...)
		}
		if _, err := tx.ExecContext(ctx, `UPDATE requests SET mentions = value FROM jsonb_each($1) WHERE id = key COLLATE "C"`,
			postgres.JSON[map[string][]string]{V: found}); err != nil {
			return err
		}
	}
}
