package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lib/pq"
)

const connectTimeout = 5 * time.Second

// Parameters of libpq that lib/pq lacks and would send to the server, and hints for other drivers in hosted services' URLs.
var (
	needless = []string{
		// Connections have TCP keep-alives and deadlines of their own.
		"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
		"sslcompression", "gsslib", "gssdelegation", "pgbouncer", "supa", "connection_limit", "pool_timeout",
	}
	// Each has the values that ask for nothing. Ignoring any other would be less safe than was asked for.
	unsupported = map[string][]string{
		"gssencmode": {"disable", "prefer"}, "sslcertmode": {"allow"},
		"sslcrl": nil, "sslcrldir": nil, "sslpassword": nil, "require_auth": nil, "requirepeer": nil, "replication": nil,
	}
)

// target is DATABASE_URL, parsed as psql parses it.
type target struct {
	pq.Config
	// forBinding is set when the certificate is verified in the place of channel binding.
	forBinding bool
}

func parseTarget(url string) (target, error) {
	keywords, err := asKeywords(url)
	if err != nil {
		return target{}, err
	}
	// These are the driver's own business, whatever PGDATESTYLE and PGCLIENTENCODING say.
	config, err := pq.NewConfig(keywords + ` datestyle='ISO, MDY' client_encoding=UTF8`)
	if err != nil {
		// Only the messages with this prefix name a parameter. The others may quote the password.
		if cause, names := strings.CutPrefix(err.Error(), "pq: "); names {
			return target{}, fmt.Errorf("cannot use DATABASE_URL: %s", cause)
		}
		return target{}, errNoURL
	}
	t := target{Config: config}
	t.ConnectTimeout = cmp.Or(t.ConnectTimeout, connectTimeout)
	// Insert's arrays are binary. It also saves unprepared statements a round trip.
	t.BinaryParameters = true
	if len(t.Multi) > 0 {
		t.TargetSessionAttrs = cmp.Or(t.TargetSessionAttrs, pq.TargetSessionAttrsPrimary)
	}
	err = cmp.Or(t.chooseTLS(), t.dropClientParameters())
	return t, err
}

func (t *target) take(parameter string) string {
	defer delete(t.Runtime, parameter)
	return t.Runtime[parameter]
}

func (t *target) chooseTLS() error {
	if ssl, required := t.take("ssl"), t.take("requiressl"); ssl == "true" || required == "1" {
		t.SSLMode = cmp.Or(t.SSLMode, pq.SSLModeRequire)
	}
	if t.SSLNegotiation == pq.SSLNegotiationDirect {
		t.SSLMode = cmp.Or(t.SSLMode, pq.SSLModeRequire)
	}
	t.SSLMode = cmp.Or(t.SSLMode, pq.SSLModePrefer)
	switch binding := t.take("channel_binding"); {
	case binding == "" || binding == "disable" || binding == "prefer":
	case binding != "require":
		return fmt.Errorf("cannot use DATABASE_URL: channel_binding is %.40q, and must be require, prefer or disable", binding)
	case t.SSLMode == pq.SSLModeDisable:
		return errors.New("cannot use DATABASE_URL: channel_binding=require needs TLS, which sslmode=disable or a Unix socket rules out")
	default:
		// Both keep a server in the middle out, and lib/pq can do only this one.
		t.SSLMode, t.forBinding = pq.SSLModeVerifyFull, t.SSLMode != pq.SSLModeVerifyFull
	}
	return nil
}

func (t *target) dropClientParameters() error {
	for _, parameter := range needless {
		t.take(parameter)
	}
	for parameter, harmless := range unsupported {
		if value := t.take(parameter); value != "" && !slices.Contains(harmless, value) {
			return fmt.Errorf("cannot use DATABASE_URL: Hookledger's driver cannot do what its parameter %s asks for", parameter)
		}
	}
	return nil
}

func (t target) connect(ctx context.Context, dialer pq.Dialer) (driver.Conn, error) {
	open := func(mode pq.SSLMode) (driver.Conn, error) {
		config := t.Clone()
		config.SSLMode = mode
		connector, err := pq.NewConnectorConfig(config)
		if err != nil {
			return nil, err
		}
		connector.Dialer(dialer)
		return connector.Connect(ctx)
	}
	if t.SSLMode == pq.SSLModePrefer {
		// The driver's own "prefer" leaves its first socket open, which uses up a pooler's clients.
		if conn, err := open(pq.SSLModeRequire); !errors.Is(err, pq.ErrSSLNotSupported) {
			return conn, err
		}
		return open(pq.SSLModeDisable)
	}
	conn, err := open(t.SSLMode)
	if _, unverified := errors.AsType[*tls.CertificateVerificationError](err); unverified && t.forBinding {
		return nil, fmt.Errorf("channel_binding=require is met by verifying the server's certificate, so give its authority as sslrootcert: %w", err)
	}
	return conn, err
}
