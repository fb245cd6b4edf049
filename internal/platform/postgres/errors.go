package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/lib/pq"
)

func hasCode(err error, prefixes ...string) bool {
	serverError, ok := errors.AsType[*pq.Error](err)
	return ok && slices.ContainsFunc(prefixes, func(prefix string) bool {
		return strings.HasPrefix(string(serverError.Code), prefix)
	})
}

// Violates reports whether err comes from the named constraint or unique index.
func Violates(err error, constraint string) bool {
	serverError, ok := errors.AsType[*pq.Error](err)
	return ok && serverError.Constraint == constraint
}

// LostRace reports a unique violation, deadlock or serialization failure: another
// transaction won, and trying again will see what it wrote.
func LostRace(err error) bool { return hasCode(err, "23505", "40") }

// GaveUpLock reports a wait for a lock that timed out, or was part of a deadlock.
func GaveUpLock(err error) bool { return hasCode(err, "55P03", "40P01") }

// Unavailable reports trouble with the database itself rather than with a statement.
func Unavailable(err error) bool {
	// Connection, read-only, idle time-out, sign-in, no such database, resources, lock time-out, shutdown, system.
	if hasCode(err, "08", "25006", "25P03", "28", "3D", "53", "55", "57", "58") {
		return true
	}
	if _, ok := errors.AsType[net.Error](err); ok {
		return true
	}
	return slices.ContainsFunc(
		[]error{errNotBegun, ErrUnclearCommit, driver.ErrBadConn, sql.ErrConnDone, io.EOF, io.ErrUnexpectedEOF, context.DeadlineExceeded},
		func(target error) bool { return errors.Is(err, target) })
}

// isUnstorable reports a parameter with NUL or broken UTF-8, which no stored ID has.
func isUnstorable(err error) bool { return hasCode(err, "22021") }
