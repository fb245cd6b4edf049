package postgres

import (
	"context"
	"errors"
	"net"
	"time"
)

// deadlineDialer serves one connection. It puts a deadline on every read and
// write, because lib/pq outlasts its context when the server goes silent.
type deadlineDialer struct {
	ioTimeout time.Duration
	// While connecting, opened is the newest socket. It is not changed after that.
	opened             net.Conn
	connected, hangsUp bool
}

func (d *deadlineDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, connectTimeout)
}

func (d *deadlineDialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	// Once connected, the driver dials only to cancel a statement. That can crash PgBouncer 1.18
	// and 1.19, with everyone's connections, so a pooler is hung up on instead.
	if d.hangsUp {
		return nil, errors.Join(net.ErrClosed, d.opened.Close())
	}
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(context.Background(), network, address)
	if err != nil {
		return nil, err
	}
	if !d.connected {
		d.opened = conn
	}
	return &deadlineConn{Conn: conn, ioTimeout: d.ioTimeout}, nil
}

type deadlineConn struct {
	net.Conn
	ioTimeout time.Duration
	// The driver sets a deadline of its own while it signs in.
	driverDeadline bool
}

func (c *deadlineConn) SetDeadline(deadline time.Time) error {
	c.driverDeadline = !deadline.IsZero()
	return c.Conn.SetDeadline(deadline)
}

func (c *deadlineConn) Read(buffer []byte) (int, error)  { return c.within(c.Conn.Read, buffer) }
func (c *deadlineConn) Write(buffer []byte) (int, error) { return c.within(c.Conn.Write, buffer) }

func (c *deadlineConn) within(transfer func([]byte) (int, error), buffer []byte) (int, error) {
	if !c.driverDeadline {
		if err := c.Conn.SetDeadline(time.Now().Add(c.ioTimeout)); err != nil {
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
