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
		return strings.HasPrefix(codeOf(serverError), prefix)
	})
}

// Violates reports whether err comes from the named constraint or unique index.
func Violates(err error, constraint string) bool {
	serverError, ok := errors.AsType[*pq.Error](err)
	return ok && serverError.Constraint == constraint
}

// ErrRowChanged is for a write that finds a row no longer as it was read.
var ErrRowChanged = errors.New("a row changed after it was read")

// LostRace reports a changed row, unique violation, deadlock or serialization failure: another
// transaction won, and trying again will see what it wrote.
func LostRace(err error) bool { return hasCode(err, "23505", "40") || errors.Is(err, ErrRowChanged) }

// GaveUpLock reports a wait for a lock that timed out, or was part of a deadlock.
func GaveUpLock(err error) bool { return hasCode(err, "55P03", "40P01") }

// ReadOnly reports a write that a standby, or a database that was made read-only, refused.
func ReadOnly(err error) bool { return hasCode(err, "25006") }

// OutOfSpace reports a full disk or a used-up quota.
func OutOfSpace(err error) bool { return hasCode(err, "53100") }

// Denied reports a privilege that the role lacks.
func Denied(err error) bool { return hasCode(err, "42501") }

// notConnectedError can be no statement's fault, whatever its cause.
type notConnectedError struct{ error }

func (e notConnectedError) Unwrap() error { return e.error }

// Unavailable reports trouble with the database itself rather than with a statement.
func Unavailable(err error) bool {
	// Connection, read-only, idle time-out, sign-in, no such database, privilege, resources, lock time-out, shutdown, system.
	if hasCode(err, "08", "25006", "25P03", "28", "3D", "42501", "53", "55", "57", "58") {
		return true
	}
	_, unconnected := errors.AsType[notConnectedError](err)
	if _, broken := errors.AsType[net.Error](err); broken || unconnected {
		return true
	}
	return slices.ContainsFunc(
		[]error{errNotBegun, ErrUnclearCommit, driver.ErrBadConn, sql.ErrConnDone, io.EOF, io.ErrUnexpectedEOF, context.DeadlineExceeded},
		func(target error) bool { return errors.Is(err, target) })
}

// isUnstorable reports a parameter with NUL or broken UTF-8, which no stored ID has.
func isUnstorable(err error) bool { return hasCode(err, "22021") }
