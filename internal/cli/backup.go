package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/embedded"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/secret"
)

type backupCommand struct {
	File string `arg:"" help:"The file to create, such as hookledger.tar.gz. It must not exist."`
}

// Run does not migrate, so that a new release can take the backup before its own upgrade.
func (c backupCommand) Run(ctx context.Context, settings Settings) (err error) {
	if settings.DatabaseURL != "" {
		return errors.New("backup is for the embedded database; with DATABASE_URL, use pg_dump or your provider's snapshots (on Citus, as docs/citus.md says), and keep HOOKLEDGER_SECRET_KEY with them")
	}
	database, err := embedded.OpenExisting(ctx, settings.dataDir())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	key := cmp.Or(secret.Text(strings.TrimSpace(settings.SecretKey)), database.SecretKey())
	if err := checkBackup(ctx, database.URL(), key); errors.Is(err, secret.ErrWrongKey) {
		return errors.New("the database's secrets were encrypted with another key; give backup the same HOOKLEDGER_SECRET_KEY as the server")
	} else if err != nil {
		return err
	}
	if err := database.Backup(ctx, c.File, key); err != nil {
		return unlessInterrupted(ctx, err, "no backup was made")
	}
	fmt.Printf("Wrote %s. It holds the secret key, so keep it private.\n", c.File)
	return nil
}

// checkBackup refuses a database whose folder lacks some of its rows, and a key with which the backup could verify no webhook.
func checkBackup(ctx context.Context, url string, key secret.Text) error {
	box, err := secret.NewBox(key)
	if err != nil {
		return err
	}
	db, err := postgres.General.Open(url)
	if err != nil {
		return err
	}
	defer db.Close()
	if distributed, err := postgres.IsDistributed(ctx, db); err != nil || distributed {
		return cmp.Or(err, errors.New("the database is distributed, and backup would leave out the workers' rows; back it up as docs/citus.md says"))
	}
	if err := source.CheckBox(ctx, db, box); err != nil {
		return err
	}
	// A database of an earlier release has no such table, and it is not for a backup to make the first claim.
	claimed, err := postgres.Get[bool](ctx, db, `SELECT to_regclass('secret_key') IS NOT NULL`)
	if claimed {
		claimed, err = postgres.Get[bool](ctx, db, `SELECT EXISTS (SELECT FROM secret_key)`)
	}
	if !claimed {
		return err
	}
	return claimKey(ctx, Database{DB: db, Box: box})
}

func unlessInterrupted(ctx context.Context, err error, outcome string) error {
	if ctx.Err() != nil {
		return errors.New("interrupted; " + outcome)
	}
	return err
}

type restoreCommand struct {
	File    string `arg:"" help:"A file that hookledger backup made."`
	Replace bool   `help:"If the data folder already has a database, move it aside. Nothing is deleted."`
}

func (c restoreCommand) Run(ctx context.Context, settings Settings) error {
	if settings.DatabaseURL != "" {
		return errors.New("restore is for the embedded database; with DATABASE_URL, use pg_restore or your provider's snapshots, and then open /outages in the console")
	}
	publicURL, err := settings.publicURL(settings.Addr)
	if err != nil {
		return err
	}
	archive, err := embedded.OpenArchive(c.File)
	if err != nil {
		return err
	}
	defer archive.Close()
	if given := strings.TrimSpace(settings.SecretKey); given != "" && given != archive.Key.Reveal() {
		return errors.New("HOOKLEDGER_SECRET_KEY is not the key in the backup; unset it, here and for the server, to use the backup's")
	}

	var gap outage.ID
	restore := embedded.Restore{DataDir: settings.dataDir(), Replace: c.Replace}
	restore.Prepare = func(url string) error {
		settings.DatabaseURL, settings.SecretKey, settings.MigrateFirst = url, archive.Key.Reveal(), true
		return settings.withDatabase(ctx, func(database Database) (err error) {
			gap, err = outage.RecordRestore(ctx, database.DB, audit.CommandLine, archive.BeganAt(), filepath.Base(c.File))
			return err
		})
	}
	aside, err := restore.From(ctx, archive)
	if err != nil {
		return unlessInterrupted(ctx, err, "nothing was restored")
	}
	fmt.Printf("Restored the backup of %s UTC to %s.\n", archive.BeganAt().Format(time.DateTime), restore.DataDir)
	if aside != "" {
		fmt.Printf("What was there is now in %s.\n", aside)
	}
	fmt.Printf("Secrets, keys and users that were revoked after the backup work again. Start the server, and check them at\n  %s/outages/%s\n", publicURL, gap)
	return nil
}
