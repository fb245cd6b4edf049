package postgres

import (
	"context"
	"fmt"
)

// Rekey gives rows, by their IDs, new values of the column that their table is distributed by. One may take the value that another leaves.
//
// Citus cannot update that column, so a row whose value differs is deleted and inserted. A statement
// that waits for such a row then misses it: the caller holds the lock that the row's writers take first.
func Rekey[ID ~string](ctx context.Context, tx *Tx, table, column string, keys map[ID]string) error {
	if len(keys) == 0 {
		return nil
	}
	// The catalog also knows a column that a newer version has added.
	others, err := Get[string](ctx, tx, `
		SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
		WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attname <> $2`, table, column)
	if err != nil {
		return err
	}
	var ids []ID
	var values []string
	for id, value := range keys {
		ids, values = append(ids, id), append(values, value)
	}
	// Sorting deletes them all before the first is inserted.
	_, err = tx.ExecContext(ctx, fmt.Sprintf(`
		WITH gone AS (
			DELETE FROM %[1]s USING unnest($1::uuid[], $2::text[]) rekeyed (row_id, new_key)
			WHERE id = ANY ($1) AND id = row_id AND %[2]s <> new_key RETURNING new_key, %[3]s)
		INSERT INTO %[1]s (%[2]s, %[3]s) SELECT new_key, %[3]s FROM gone ORDER BY new_key`, table, column, others), Array(ids), Array(values))
	return err
}
