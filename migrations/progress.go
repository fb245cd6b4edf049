package migrations

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

const progressEvery = 5 * time.Second

// applyEach reports each migration that ends, and the progress of a long one. It reads that progress through watcher.
func applyEach(ctx context.Context, provider *goose.Provider, watcher postgres.Querier, progress io.Writer) error {
	current, err := Version(ctx, watcher)
	if err != nil {
		return err
	}
	pending := slices.DeleteFunc(provider.ListSources(), func(source *goose.Source) bool { return source.Version <= current })
	for i, source := range pending {
		_, name, _ := strings.Cut(strings.TrimSuffix(source.Path, ".sql"), "_")
		step := strings.TrimSuffix(fmt.Sprintf("Upgrading the database, step %d of %d: %s", i+1, len(pending), strings.ReplaceAll(name, "_", " ")), ": ")
		say := func(news string) { fmt.Fprintf(progress, "%s (%s)\n", step, news) }
		done := make(chan error, 1)
		go func() {
			_, err := provider.UpTo(ctx, source.Version)
			done <- err
		}()
		if err := watch(ctx, watcher, done, say); err != nil {
			return err
		}
		say("done")
	}
	return nil
}

// watch goes by the size of the database, as PostgreSQL does not count the rows of a table that it rewrites.
func watch(ctx context.Context, q postgres.Querier, done <-chan error, say func(string)) error {
	megabytes := func() (int, error) {
		return postgres.Get[int](ctx, q, `SELECT pg_database_size(current_database()) / 1000000`)
	}
	began := time.Now()
	before, beforeErr := megabytes()
	for ticks := time.Tick(progressEvery); ; {
		select {
		case err := <-done:
			return err
		case <-ticks:
			if now, err := megabytes(); beforeErr == nil && err == nil {
				say(fmt.Sprintf("%s, %d MB written", time.Since(began).Round(time.Second), max(now-before, 0)))
			}
		}
	}
}
