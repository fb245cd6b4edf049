package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
)

// Pool describes a set of connections with one purpose, which no other purpose can use up.
type Pool struct {
	Name        string
	Connections int
	// Share is the most that it takes of a pooler's connections, which it then also gives back
	// when idle. With zero it keeps its own. All pools together fit in PgBouncer's default of 20.
	Share int
	// Patience is how long the server may say nothing before the connection is given up.
	Patience time.Duration
	// Settings are PostgreSQL's, for all that runs on the pool.
	Settings map[string]string
}

// General serves the console, the API, jobs and commands. Its Patience covers
// the longest single statement of an import or a check of the books.
var General = Pool{Name: "general", Connections: 12, Share: 6, Patience: 5 * time.Minute}

// Open makes the pool. It connects only when first used.
func (p Pool) Open(url string) (*sqlx.DB, error) {
	target, err := parseTarget(url)
	if err != nil {
		return nil, err
	}
	target.ApplicationName = "hookledger " + p.Name
	dialing := &connector{target: target, pool: p}
	db := sqlx.NewDb(sql.OpenDB(dialing), "postgres")
	db.SetMaxOpenConns(p.Connections)
	db.SetMaxIdleConns(p.Connections)
	// After a failover, connections find the new primary even if the old one still answers.
	db.SetConnMaxLifetime(10 * time.Minute)
	dialing.metPooler = sync.OnceFunc(func() {
		if p.Share > 0 {
			db.SetMaxOpenConns(p.Share)
			db.SetConnMaxIdleTime(time.Second)
		}
	})
	return db, nil
}

// DropIdle closes a pool's idle connections. When one has failed the others are
// usually dead too, and finding that out would cost a request each.
func DropIdle(db *sqlx.DB) {
	db.SetMaxIdleConns(0)
	db.SetMaxIdleConns(db.Stats().MaxOpenConnections)
}

type connector struct {
	target    target
	pool      Pool
	metPooler func()
}

func (*connector) Driver() driver.Driver { return &pq.Driver{} }

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	dialer := &deadlineDialer{ioTimeout: c.pool.Patience}
	opened, err := c.target.connect(ctx, dialer)
	if err != nil {
		return nil, notConnectedError{err}
	}
	dialer.connected = true
	// Nothing may be cancelled until it is known how.
	conn, err := newConn(context.WithoutCancel(ctx), opened, c.pool)
	if err != nil {
		return nil, notConnectedError{errors.Join(err, opened.Close())}
	}
	if dialer.hangsUp = conn.pooled; conn.pooled {
		c.metPooler()
	}
	return conn, nil
}
