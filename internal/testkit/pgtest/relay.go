package pgtest

import (
	"bytes"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"
)

// commitMessage is a simple query, with its length, as lib/pq sends it.
var commitMessage = []byte("Q\x00\x00\x00\x0bCOMMIT\x00")

// Relay is a network between clients and a database, which fails on request.
type Relay struct {
	url      string
	listener net.Listener
	pumps    sync.WaitGroup

	mutex            sync.Mutex
	network, address string
	// changed wakes the pumps that silence holds.
	changed        *sync.Cond
	silent, closed bool
	links          map[*link]struct{}
	// nextCommit is set while a cut waits for a COMMIT.
	nextCommit chan struct{}
}

// link is one client's connection. The relay's mutex guards doomed.
type link struct {
	client, server net.Conn
	// doomed is set once the link has carried the COMMIT whose reply is to be lost.
	doomed chan struct{}
}

// Proxy puts a Relay in front of a database for the length of a test.
func Proxy(t testing.TB, databaseURL string) *Relay {
	t.Helper()
	relay, err := NewRelay(databaseURL)
	require.NoError(t, err)
	t.Cleanup(relay.Close)
	return relay
}

// NewRelay listens on loopback TCP.
func NewRelay(databaseURL string) (*Relay, error) {
	config, err := pq.NewConfig(databaseURL)
	if err != nil {
		return nil, err
	}
	relay := &Relay{links: map[*link]struct{}{}}
	relay.network, relay.address = addressOf(config)
	relay.changed = sync.NewCond(&relay.mutex)
	if relay.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	relay.url = (&url.URL{
		Scheme: "postgres", User: url.UserPassword(config.User, config.Password),
		Host: relay.listener.Addr().String(), Path: config.Database, RawQuery: "sslmode=disable",
	}).String()
	relay.pumps.Go(relay.accept)
	return relay, nil
}

func addressOf(config pq.Config) (network, address string) {
	if filepath.IsAbs(config.Host) {
		return "unix", fmt.Sprintf("%s/.s.PGSQL.%d", config.Host, config.Port)
	}
	return "tcp", net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
}

// Redirect closes every open connection, and sends new ones to another server with the same users.
func (r *Relay) Redirect(databaseURL string) error {
	config, err := pq.NewConfig(databaseURL)
	if err != nil {
		return err
	}
	r.change(func() { r.network, r.address = addressOf(config) })
	r.Cut()
	return nil
}

// URL reaches the database through the relay.
func (r *Relay) URL() string { return r.url }

// Cut closes every open connection. New ones work.
func (r *Relay) Cut() {
	r.change(func() {
		for link := range r.links {
			r.drop(link)
		}
	})
}

// Silence holds back all traffic, on old connections and new, and closes nothing.
func (r *Relay) Silence() { r.change(func() { r.silent = true }) }

// Heal ends the silence. What was held back arrives late.
func (r *Relay) Heal() { r.change(func() { r.silent = false }) }

// CutAfterCommit lets the next COMMIT through, and closes its connection in place
// of the reply. The channel is closed when that has happened.
func (r *Relay) CutAfterCommit() <-chan struct{} {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.nextCommit == nil {
		r.nextCommit = make(chan struct{})
	}
	return r.nextCommit
}

// Close ends the relay and its connections.
func (r *Relay) Close() {
	_ = r.listener.Close()
	r.change(func() { r.closed = true })
	r.Cut()
	r.pumps.Wait()
}

func (r *Relay) change(apply func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	apply()
	r.changed.Broadcast()
}

// drop needs the mutex.
func (r *Relay) drop(l *link) {
	_, _ = l.client.Close(), l.server.Close()
	delete(r.links, l)
}

func (r *Relay) accept() {
	for {
		client, err := r.listener.Accept()
		if err != nil {
			return
		}
		r.mutex.Lock()
		network, address := r.network, r.address
		r.mutex.Unlock()
		server, err := net.Dial(network, address)
		if err != nil {
			_ = client.Close()
			continue
		}
		l := &link{client: client, server: server}
		r.change(func() {
			r.links[l] = struct{}{}
			if r.closed || r.address != address {
				r.drop(l)
			}
		})
		r.pumps.Go(func() { r.pump(l, client, server) })
		r.pumps.Go(func() { r.pump(l, server, client) })
	}
}

func (r *Relay) pump(l *link, from, to net.Conn) {
	defer r.change(func() { r.drop(l) })
	buffer := make([]byte, 32<<10)
	for {
		count, err := from.Read(buffer)
		// Silence also hides that the other side has closed.
		if !r.admit(l, from == l.client, buffer[:count]) || err != nil {
			return
		}
		if _, err := to.Write(buffer[:count]); err != nil {
			return
		}
	}
}

// admit waits out any silence, then says whether the bytes may pass.
func (r *Relay) admit(l *link, fromClient bool, chunk []byte) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, open := r.links[l]; open && r.silent; _, open = r.links[l] {
		r.changed.Wait()
	}
	switch {
	case !fromClient && l.doomed != nil:
		close(l.doomed)
		return false
	case fromClient && r.nextCommit != nil && bytes.Contains(chunk, commitMessage):
		l.doomed, r.nextCommit = r.nextCommit, nil
	}
	return true
}
