package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/embedded"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/migrations"
)

// Settings are common to every command.
type Settings struct {
	DatabaseURL string `name:"database-url" env:"DATABASE_URL" placeholder:"URL" help:"A PostgreSQL 15+ server. Without it, the embedded database is used."`
	DataDir     string `env:"HOOKLEDGER_DATA_DIR" placeholder:"DIR" help:"Where the embedded database lives. Default: the platform's data folder."`
	Addr        string `env:"HOOKLEDGER_ADDR" default:"127.0.0.1:8080" help:"The address to listen on."`
	PublicURL   string `name:"public-url" env:"HOOKLEDGER_PUBLIC_URL" placeholder:"URL" help:"The URL that providers call and sign. Default: from the address."`
	SecretKey   string `env:"HOOKLEDGER_SECRET_KEY" placeholder:"KEY" help:"32 bytes in base64 that encrypt stored secrets. Required with a database URL."`

	AllowPrivateDestinations bool `env:"HOOKLEDGER_ALLOW_PRIVATE_DESTINATIONS" help:"Let destinations have private or loopback addresses."`
}

// publicURL has no slash at its end. listening is the address in use, which differs from Addr when that asks for port 0.
func (s Settings) publicURL(listening string) (string, error) {
	if s.PublicURL == "" {
		return localURL(listening)
	}
	parsed, err := url.Parse(s.PublicURL)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" || strings.ContainsAny(s.PublicURL, "?#") {
		return "", errors.New("HOOKLEDGER_PUBLIC_URL must be a URL with no query, such as https://hooks.example.com")
	}
	return strings.TrimRight(s.PublicURL, "/"), nil
}

func localURL(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", fmt.Errorf("HOOKLEDGER_ADDR is %q, which is not a host and port such as 127.0.0.1:8080", address)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port), nil
}

// Database is a migrated database, with the key to its secrets.
type Database struct {
	URL string
	DB  *sqlx.DB
	Box *secret.Box
}

// withDatabase runs work on the configured database, starting the embedded one if need be.
func (s Settings) withDatabase(ctx context.Context, work func(Database) error) (err error) {
	database, key := Database{URL: s.DatabaseURL}, secret.Text(s.SecretKey)
	if database.URL == "" {
		if s.DataDir == "" {
			s.DataDir = embedded.DefaultDataDir()
		}
		private, openErr := embedded.Open(ctx, s.DataDir)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, private.Close()) }()
		if database.URL = private.URL(); key == "" {
			key = private.SecretKey()
		}
	}
	if key == "" {
		return errors.New("HOOKLEDGER_SECRET_KEY is required with DATABASE_URL; make one with: openssl rand -base64 32")
	}
	if database.Box, err = secret.NewBox(key); err != nil {
		return err
	}
	if database.DB, err = postgres.General.Open(database.URL); err != nil {
		return err
	}
	defer database.DB.Close()
	if err := database.DB.PingContext(ctx); err != nil {
		return fmt.Errorf("cannot reach the database (check DATABASE_URL): %w", err)
	}
	if err := migrations.Apply(ctx, database.DB); err != nil {
		return err
	}
	if err := source.CheckBox(ctx, database.DB, database.Box); err != nil {
		return err
	}
	return work(database)
}
