package cli

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
)

// Settings are common to every command.
type Settings struct {
	DatabaseURL string `name:"database-url" env:"DATABASE_URL" placeholder:"URL" help:"A PostgreSQL 15+ server. Without it, the embedded database is used."`
	DataDir     string `env:"HOOKLEDGER_DATA_DIR" placeholder:"DIR" help:"The embedded database's folder. Default: the operating system's data folder."`
	Addr        string `env:"HOOKLEDGER_ADDR" default:"127.0.0.1:8080" help:"The address to listen on."`
	PublicURL   string `name:"public-url" env:"HOOKLEDGER_PUBLIC_URL" placeholder:"URL" help:"The URL that providers send webhooks to, and include in signatures. Default: from --addr."`
	SecretKey   string `env:"HOOKLEDGER_SECRET_KEY" placeholder:"KEY" help:"The key that encrypts stored secrets: 32 bytes in base64. Required with a database URL."`

	MigrateFirst bool `name:"migrate" env:"HOOKLEDGER_MIGRATE" default:"true" negatable:"" help:"Migrate the database first. With --no-migrate, only the migrate command does."`

	AllowPrivateDestinations bool `env:"HOOKLEDGER_ALLOW_PRIVATE_DESTINATIONS" help:"Allow destinations at private or loopback addresses."`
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
