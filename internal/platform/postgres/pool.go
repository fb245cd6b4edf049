package postgres

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"net"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
)

// Pool describes a set of connections with one purpose, which no other purpose can use up.
type Pool struct {
	Name        string
	Connections int
	// Patience is how long the server may say nothing before the connection is given up.
	Patience time.Duration
	// Settings are PostgreSQL's, for each session.
	Settings map[string]string
}

// General serves the console, the API, jobs and commands. Its patience covers
// the longest single statement of an import or a check of the books.
var General = Pool{Name: "general", Connections: 12, Patience: 5 * time.Minute}

const connectTimeout = 5 * time.Second

// Open makes the pool. It connects only when first used.
func (p Pool) Open(url string) (*sqlx.DB, error) {
	config, err := pq.NewConfig(url)
	if err != nil {
		// The library's message would quote the URL, password and all.
		return nil, errors.New("DATABASE_URL is not a PostgreSQL URL such as postgres://user:password@host/hookledger")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	// Insert's arrays are binary. It also saves unprepared statements a round trip.
	config.BinaryParameters = true
	config.ApplicationName = "hookledger " + p.Name
	settings := map[string]string{
		"timezone": "UTC",
		// A 2xx promises a durable commit, whatever the server's default is.
		"synchronous_commit": "on",
		// Compiling costs more than any of our queries gains.
		"jit": "off",
		// A client that went silent must not keep its locks.
		"idle_in_transaction_session_timeout": strconv.FormatInt(p.Patience.Milliseconds(), 10),
	}
	maps.Copy(settings, p.Settings)
	maps.Copy(settings, config.Runtime)
	config.Runtime = settings

	connector, err := pq.NewConnectorConfig(config)
	if err != nil {
		return nil, err
	}
	connector.Dialer(patientDialer{p.Patience})
	db := sqlx.NewDb(sql.OpenDB(connector), "postgres")
	db.SetMaxOpenConns(p.Connections)
	db.SetMaxIdleConns(p.Connections)
	// After a failover, connections find the new primary even if the old one still answers.
	db.SetConnMaxLifetime(10 * time.Minute)
	return db, nil
}

// DropIdle closes a pool's idle connections. When one has failed the others are
// usually dead too, and finding that out would cost a request each.
func DropIdle(db *sqlx.DB) {
	db.SetMaxIdleConns(0)
	db.SetMaxIdleConns(db.Stats().MaxOpenConnections)
}

// patientDialer puts a deadline on every read and write, because lib/pq
// outlasts its context when the server goes silent.
type patientDialer struct{ patience time.Duration }

func (d patientDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, connectTimeout)
}

func (d patientDialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(context.Background(), network, address)
	if err != nil {
		return nil, err
	}
	return &patientConn{Conn: conn, patience: d.patience}, nil
}

type patientConn struct {
	net.Conn
	patience time.Duration
	// The driver sets a deadline of its own while it signs in.
	driverDeadline bool
}

func (c *patientConn) SetDeadline(deadline time.Time) error {
	c.driverDeadline = !deadline.IsZero()
	return c.Conn.SetDeadline(deadline)
}

func (c *patientConn) Read(buffer []byte) (int, error)  { return c.within(c.Conn.Read, buffer) }
func (c *patientConn) Write(buffer []byte) (int, error) { return c.within(c.Conn.Write, buffer) }

func (c *patientConn) within(transfer func([]byte) (int, error), buffer []byte) (int, error) {
	if !c.driverDeadline {
		if err := c.Conn.SetDeadline(time.Now().Add(c.patience)); err != nil {
			return 0, err
		}
	}
	count, err := transfer(buffer)
	if err != nil {
		// Otherwise a ROLLBACK would wait out the same silence again.
		_ = c.Close()
	}
	return count, err
}
