package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/migrations"
)

type migrateCommand struct {
	Distribute bool `help:"After migrating, move the large tables to the workers of a Citus cluster."`
}

func (c migrateCommand) Run(ctx context.Context, settings Settings) error {
	return settings.withURL(ctx, func(url string, _ secret.Text) error {
		return onSchema(ctx, url, func(ctx context.Context, db *sqlx.DB) error {
			if c.Distribute {
				return migrations.Distribute(ctx, db, os.Stdout)
			}
			if err := migrations.Upgrade(ctx, db, os.Stderr); err != nil {
				return err
			}
			version, err := migrations.Version(ctx, db)
			if err == nil {
				fmt.Printf("The schema is up to date, at version %d.\n", version)
			}
			return err
		})
	})
}
