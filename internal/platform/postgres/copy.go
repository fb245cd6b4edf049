package postgres

import "context"

// CopyIn streams the rows that produce adds into a table, and then analyzes it, as autovacuum never sees a temporary one.
func CopyIn(ctx context.Context, tx *Tx, table string, produce func(add func(values ...any) error) error) error {
	copying, err := tx.PrepareContext(ctx, `COPY `+table+` FROM STDIN`) //nolint:sqlclosecheck // Closed below; the closure hides that from the linter.
	if err != nil {
		return err
	}
	defer copying.Close()
	// Watching ctx would cost a goroutine for each row, so that is left to produce.
	unwatched := context.WithoutCancel(ctx)
	err = produce(func(values ...any) error {
		_, err := copying.ExecContext(unwatched, values...)
		return err
	})
	if err != nil {
		return err
	}
	if _, err := copying.ExecContext(ctx); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `ANALYZE `+table)
	return err
}
