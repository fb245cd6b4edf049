package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/embedded/cluster"
)

// Server is a PostgreSQL of its caller's own, with durable commits and one
// migrated database, on loopback TCP. It ends with the process at the latest.
type Server struct {
	box      *sandbox
	password string
	fragile  bool
}

var privateSettings = []string{"listen_addresses=127.0.0.1", "max_connections=200"}

// StartServer is Private for programs. Settings are PostgreSQL's, as name=value.
func StartServer(ctx context.Context, settings ...string) (*Server, error) {
	return startServer(ctx, false, settings)
}

func startServer(ctx context.Context, fragile bool, settings []string) (*Server, error) {
	return newServer(ctx, Server{password: rand.Text(), fragile: fragile}, slices.Concat(privateSettings, settings), func(server *Server) error {
		if err := server.create(ctx); err != nil {
			return err
		}
		return migrate(ctx, server.URL())
	})
}

// newServer gives a server its folder and port, and removes it again if setUp fails.
func newServer(ctx context.Context, like Server, settings []string, setUp func(*Server) error) (*Server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	box, err := newSandbox()
	if err != nil {
		return nil, err
	}
	box.Port, box.Settings = port, settings
	server := &Server{box: box, password: like.password, fragile: like.fragile}
	if server.fragile {
		err = server.preloadMishaps(ctx)
	}
	if err == nil {
		err = setUp(server)
	}
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	return server, nil
}

func (s *Server) create(ctx context.Context) error {
	if err := s.Start(ctx); err != nil {
		return err
	}
	socket, err := s.box.Socket()
	if err != nil {
		return err
	}
	defer socket.Close()
	return execute(ctx, socket.URL("postgres"), "ALTER ROLE CURRENT_USER PASSWORD '"+s.password+"'")
}

// freePort looks below the range that the system hands out by itself, so that
// no other connection takes the port while the server is stopped.
func freePort() (port int, err error) {
	for range 100 {
		port = 20000 + mathrand.IntN(12000)
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, err
}

// URL stays the same across restarts.
func (s *Server) URL() string {
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/postgres?sslmode=disable", cluster.Superuser, s.password, s.box.Port)
}

// Start returns once the server takes connections again.
func (s *Server) Start(ctx context.Context) error { return s.box.Start(ctx) }

// Stop is a fast shutdown: sessions are ended and a checkpoint is written.
func (s *Server) Stop(ctx context.Context) error { return s.box.Stop(ctx, cluster.Fast) }

// Crash is an immediate shutdown, after which Start has to recover.
func (s *Server) Crash(ctx context.Context) error { return s.box.Stop(ctx, cluster.Immediate) }

// Close stops the server and removes its files.
func (s *Server) Close() error { return s.box.remove() }

// PrivateServer is a Server whose errors fail the test.
type PrivateServer struct {
	t      testing.TB
	server *Server
}

// Private starts a server that the test may stop and start.
func Private(t testing.TB) *PrivateServer {
	t.Helper()
	server, err := StartServer(t.Context())
	require.NoError(t, err, "starting PostgreSQL")
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return &PrivateServer{t, server}
}

// URL stays the same across restarts.
func (p *PrivateServer) URL() string { return p.server.URL() }

// Start returns once the server takes connections again.
func (p *PrivateServer) Start() { p.must(p.server.Start) }

// Stop is a fast shutdown.
func (p *PrivateServer) Stop() { p.must(p.server.Stop) }

// Crash is an immediate shutdown.
func (p *PrivateServer) Crash() { p.must(p.server.Crash) }

func (p *PrivateServer) must(action func(context.Context) error) {
	require.NoError(p.t, action(context.Background()))
}
