package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/migrations"
)

const actor audit.Actor = "bench"

const (
	accounts = 1000
	// These guard nothing: the databases are made for one run and then removed.
	signingKey             = "a benchmark's own signing key..."
	token      secret.Text = "a-benchmarks-own-token"
	storageKey secret.Text = "YSBiZW5jaG1hcmsncyBvd24gc3RvcmFnZSBrZXkuLi4="
)

var smsRate = rates.Form{Direction: "outbound", Channel: "sms", Prefix: "1", Price: "0.0075", Currency: "USD"}

// As the embedded database is set.
var databaseSettings = []string{"shared_buffers=256MB", "max_wal_size=4GB", "max_connections=300"}

// lab is one durable PostgreSQL, the built program, and the servers started on them.
type lab struct {
	database *pgtest.Server
	admin    *sqlx.DB
	box      *secret.Box
	version  string
	folder   string
	cleanups []func()
}

func openLab(ctx context.Context) (_ *lab, err error) {
	l := &lab{}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	if l.folder, err = os.MkdirTemp("", "hookledger-bench-"); err != nil {
		return nil, err
	}
	l.cleanups = append(l.cleanups, func() { _ = os.RemoveAll(l.folder) })
	build := exec.CommandContext(ctx, "go", "build", "-o", l.program(), "github.com/hookledger/hookledger")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the program: %w\n%s", err, output)
	}
	if l.database, err = pgtest.StartServer(ctx, databaseSettings...); err != nil {
		return nil, err
	}
	l.cleanups = append(l.cleanups, func() { _ = l.database.Close() })
	if l.admin, err = l.open(l.database.URL()); err != nil {
		return nil, err
	}
	if l.box, err = secret.NewBox(storageKey); err != nil {
		return nil, err
	}
	l.version, err = postgres.Get[string](ctx, l.admin, `SELECT split_part(current_setting('server_version'), ' ', 1)`)
	return l, err
}

func (l *lab) program() string { return filepath.Join(l.folder, "hookledger") }

func (l *lab) open(databaseURL string) (*sqlx.DB, error) {
	db, err := postgres.General.Open(databaseURL)
	if err == nil {
		l.cleanups = append(l.cleanups, func() { _ = db.Close() })
	}
	return db, err
}

func (l *lab) close() {
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
}

// start gives a server a database of its own, with the accounts, a rate card and the sources "bench" and "mapped".
// An empty baseline starts the real program.
func (l *lab) start(ctx context.Context, name, baseline string) (*server, error) {
	if _, err := l.admin.ExecContext(ctx, "CREATE DATABASE "+name); err != nil {
		return nil, err
	}
	address, err := url.Parse(l.database.URL())
	if err != nil {
		return nil, err
	}
	address.Path = "/" + name
	return l.serve(ctx, address.String(), baseline)
}

func (l *lab) serve(ctx context.Context, databaseURL, baseline string) (*server, error) {
	db, err := l.open(databaseURL)
	if err != nil {
		return nil, err
	}
	if err := l.seed(ctx, db); err != nil {
		return nil, err
	}
	command := exec.Command(l.program(), "serve")
	if baseline != "" {
		command = exec.Command(os.Args[0], "-baseline", baseline)
	}
	command.Env = append(os.Environ(), "DATABASE_URL="+databaseURL, "HOOKLEDGER_SECRET_KEY="+storageKey.Reveal(),
		"HOOKLEDGER_ADDR=127.0.0.1:0", "HOOKLEDGER_PUBLIC_URL=", "HOOKLEDGER_ALLOW_PRIVATE_DESTINATIONS=true", "HOOKLEDGER_LOG_LEVEL=warn")
	started, err := launch(command, db)
	if err == nil {
		l.cleanups = append(l.cleanups, started.stop)
	}
	return started, err
}

func (l *lab) seed(ctx context.Context, db *sqlx.DB) error {
	if err := migrations.Apply(ctx, db); err != nil {
		return err
	}
	for _, draft := range []source.Draft{
		{Name: "bench", Provider: "standard", Secret: signingSecret()},
		{Name: "mapped", Provider: "custom", Secret: token, Options: source.Options{Mapping: mapping, Pricing: "event"}},
	} {
		if _, err := source.Create(ctx, db, l.box, actor, draft); err != nil {
			return err
		}
	}
	if _, err := rates.Set(ctx, db, actor, smsRate); err != nil {
		return err
	}
	return postgres.InTx(ctx, db, "creating the accounts", func(tx *postgres.Tx) error {
		for n := range accounts {
			if _, err := account.Insert(ctx, tx, account.Account{ID: accountID(n), Name: "Benchmark", Currency: "USD"}); err != nil {
				return err
			}
		}
		return nil
	})
}
