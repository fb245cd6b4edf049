package cluster

import (
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// longestSocketPath is macOS's limit; Linux allows four bytes more.
const longestSocketPath = 103

// Socket is a client's way to the server.
type Socket struct {
	folder string
	port   int
	// shortcut is a temporary folder with a link to the cluster, if its own path will not do.
	shortcut string
}

// Socket must be closed when its URLs are no longer needed.
func (c *Cluster) Socket() (*Socket, error) {
	socket := &Socket{folder: c.Dir, port: c.Port}
	// To a client, a comma separates hosts.
	if len(filepath.Join(c.Dir, c.socketName())) <= longestSocketPath && !strings.Contains(c.Dir, ",") {
		return socket, nil
	}
	// TMPDIR may be too long itself.
	shortcut, err := os.MkdirTemp("/tmp", "hookledger-socket-")
	if err != nil {
		return nil, err
	}
	socket.shortcut, socket.folder = shortcut, filepath.Join(shortcut, "postgres")
	if err := os.Symlink(c.Dir, socket.folder); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return socket, nil
}

// URL names a database, for lib/pq and for PostgreSQL's own tools.
func (s *Socket) URL(database string) string {
	query := url.Values{"host": {s.folder}, "port": {strconv.Itoa(s.port)}, "user": {Superuser}, "sslmode": {"disable"}}
	// libpq does not read a plus as a space.
	return "postgres:///" + database + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// Close removes the shortcut, if there is one.
func (s *Socket) Close() error { return os.RemoveAll(s.shortcut) }

// Listening reports whether a server holds the cluster's socket.
func (c *Cluster) Listening() bool {
	socket, err := c.Socket()
	if err != nil {
		return false
	}
	defer socket.Close()
	conn, err := net.Dial("unix", filepath.Join(socket.folder, c.socketName()))
	if err != nil {
		// A full queue of connections has a server behind it.
		return errors.Is(err, syscall.EAGAIN)
	}
	_ = conn.Close()
	return true
}
